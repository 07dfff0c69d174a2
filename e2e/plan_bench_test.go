//go:build e2e

package e2e

import (
	"testing"

	"kguard/e2e/lab"
)

// The root has one object and no other provider, so that its plan is as short as one can be.
func BenchmarkPlanOnS3(b *testing.B) {
	s := theLab.Bench(b)
	s.Guard()
	addStaticContext(s)
	s.Use(s.Dev)
	s.Root("addons", currentContext, note).OnS3().Apply().Succeeds()
	plan := func(context string, times *lab.Samples) func() {
		run := func() lab.Timing {
			s.Setenv("KUBE_CTX", context)
			return s.Time("addons", "No changes", "terraform", "plan", "-no-color")
		}
		run()
		return func() { times.AddTime(run().Took) }
	}
	var guarded, static lab.Samples
	s.Interleave(11, plan("dev", &guarded), plan("static", &static))
	s.Report(static, "static-ms")
	s.ReportUnder(1.10, lab.Samples{guarded.Median() / static.Median()}, "times")
}
