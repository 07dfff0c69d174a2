//go:build e2e

package e2e

import (
	"fmt"
	"regexp"
	"strings"
	"testing"

	"kguard/e2e/lab"
)

// stopsAtApply returns a terraform that ends at once when it is to apply, so that the gate's own time is all that is left.
func stopsAtApply(s *lab.Bench) string {
	program := strings.TrimSpace(s.Run("sh", "-c", "command -v terraform").Succeeds().Output())
	return s.Script("quick/terraform", `[ "$1" != apply ] || exec echo started`+"\nexec "+program+` "$@"`)
}

// copyNote gives a root that has applied note this many objects. The provider would take minutes to create them,
// so they are copies in code and state, which all stand for the one object.
func copyNote(root *lab.Stack, count int) {
	state := root.Run("cat", "terraform.tfstate").Succeeds().Output()
	first := regexp.MustCompile(`(?s)\n    \{\n      "mode": "managed",\n      "type": "kubernetes_config_map_v1".*?\n    \}`).FindString(state)
	code, stored := []string{}, []string{first}
	for i := 1; i < count; i++ {
		name := fmt.Sprintf(`"note-%d"`, i)
		code = append(code, strings.Replace(note, `"note"`, name, 1))
		stored = append(stored, strings.Replace(first, `"note"`, name, 1))
	}
	root.Write("copies.tf", code...)
	root.Write("terraform.tfstate", strings.Replace(state, first, strings.Join(stored, ","), 1))
	root.Terraform("state", "list").Succeeds().Says(fmt.Sprint("note-", count-1))
}

// times are those of one command.
type times struct{ wall, cpu lab.Samples }

func (all *times) of(s *lab.Bench, text string, command ...string) func() {
	s.Time("app", text, command...) // the first fills the caches
	return func() {
		timing := s.Time("app", text, command...)
		all.wall.AddTime(timing.Took)
		all.cpu.AddTime(timing.CPU)
	}
}

// gateAgainstPlan reports what the gate costs before a write, and returns that in plans of one object.
func gateAgainstPlan(s *lab.Bench, rounds int) lab.Samples {
	var gate, plan times
	s.Interleave(rounds,
		gate.of(s, preflightLine, "kguard", "exec", "--", stopsAtApply(s), "apply", "-auto-approve"),
		plan.of(s, "No changes", "terraform", "plan", "-no-color", "-target="+noteAddress))
	s.Report(gate.wall, "gate-ms")
	s.Report(plan.wall, "plan-ms")
	s.Report(lab.Samples{gate.cpu.Median() / plan.cpu.Median()}, "cpu-times")
	return lab.Samples{gate.wall.Median() / plan.wall.Median()}
}

func BenchmarkGateBeforeAWrite(b *testing.B) {
	for _, objects := range []int{30, 3000} {
		b.Run(fmt.Sprint(objects, "-objects"), func(b *testing.B) {
			s := theLab.Bench(b)
			s.Guard()
			s.Use(s.Dev)
			root := s.Root("app", currentContext, note)
			root.Apply().Succeeds()
			copyNote(root, objects)
			s.ReportUnder(1.3, gateAgainstPlan(s, 5), "times")
		})
	}
}

// Most of this is the aws provider's start, so it has no limit.
func BenchmarkGateWithTheAWSProvider(b *testing.B) {
	s := theLab.Bench(b)
	s.Setenv("TF_VAR_env", "dev")
	s.Root("app", envVariable, fromDataSource, withToken, note).Apply().Succeeds()
	s.Report(gateAgainstPlan(s, 1), "times")
}

func BenchmarkGateWithNoKubernetes(b *testing.B) {
	s := theLab.Bench(b)
	s.Guard()
	root := s.Root("app", `resource "terraform_data" "only" {}`)
	root.Write(".terraform.lock.hcl", "")
	root.Apply().Succeeds()
	root.OnS3()
	apply := []string{stopsAtApply(s), "apply", "-auto-approve"}

	var gated, plain times
	s.Interleave(30, gated.of(s, "started", append([]string{"kguard", "exec", "--"}, apply...)...), plain.of(s, "started", apply...))
	s.Report(lab.Samples{gated.cpu.Median() - plain.cpu.Median()}, "added-cpu-ms")
	s.ReportUnder(30, lab.Samples{gated.wall.Median() - plain.wall.Median()}, "added-ms")
}

func BenchmarkShim(b *testing.B) {
	s := theLab.Bench(b)
	s.Write("app/main.tf", "")
	shims := strings.TrimSpace(s.Run("kguard", "shims").Succeeds().Output())
	path := "PATH=" + strings.TrimSpace(s.Run("printenv", "PATH").Succeeds().Output())

	var shimmed, plain times
	s.Interleave(30,
		shimmed.of(s, "Terraform v", "env", strings.Replace(path, "=", "="+shims+":", 1), "terraform", "version"),
		plain.of(s, "Terraform v", "env", path, "terraform", "version"))
	s.ReportUnder(15, lab.Samples{shimmed.wall.Median() - plain.wall.Median()}, "added-ms")
}
