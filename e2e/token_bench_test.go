//go:build e2e

package e2e

import (
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"kguard/e2e/lab"
)

const (
	anyToken   = "k8s-aws-v1."
	largeState = 50_000_000
)

var (
	eksToken = regexp.MustCompile(regexp.QuoteMeta(anyToken) + `[\w-]+`)

	awsToken     = []string{"aws", "--region", "us-west-2", "eks", "get-token", "--cluster-name", "dev", "--output", "json"}
	wrappedToken = append([]string{"kguard", "token", "--"}, awsToken...)
	nativeToken  = []string{"kguard", "token", "--cluster-name", "dev", "--region", "us-west-2"}
)

// judgedBench is a guarded machine whose commands are bound to a root that manages dev.
func judgedBench(b *testing.B) *lab.Bench {
	s := theLab.Bench(b)
	s.Guard()
	s.Root("small").Manages(s.Dev)
	bindTo(s, "small")
	return s
}

// bindTo makes the root the intent and dev the target, and shows that a request for prod is refused.
func bindTo(s *lab.Bench, root string) {
	s.Setenv("KGUARD_TF_DIR", s.Path(root))
	s.Run("kubectl", "--context", "prod", "get", "ns").Refused("wrong-cluster")
	s.Setenv("KUBERNETES_EXEC_INFO", s.Dev.ExecInfo())
}

// issue returns the token that the command gives.
func issue(s *lab.Bench, command []string) string {
	return eksToken.FindString(s.Time(".", anyToken, command...).Output)
}

// reportSpeedup fails the benchmark unless kguard is at least so many times faster than its peer.
func reportSpeedup(b *testing.B, s *lab.Bench, least float64, kguard, peer lab.Samples) {
	b.Helper()
	speedup := peer.Median() / kguard.Median()
	s.Report(kguard, "kguard-ms")
	s.Report(peer, "peer-ms")
	s.Report(lab.Samples{speedup}, "times-faster")
	if speedup < least {
		b.Errorf("%.4g times faster is not the least of %g", speedup, least)
	}
}

// A token holds the second of its signing, so one that stays the same came from the cache.
func BenchmarkTokenCached(b *testing.B) {
	s := judgedBench(b)
	token := issue(s, wrappedToken)
	var kguard, aws lab.Samples
	s.Interleave(7, func() {
		for range 10 {
			kguard.AddTime(s.Time(".", token, wrappedToken...).Took)
		}
	}, func() {
		aws.AddTime(s.Time(".", anyToken, awsToken...).Took)
	})
	reportSpeedup(b, s, 35, kguard, aws)
}

// Each caller has a shell of its own for a parent, and all wait for one run of the AWS CLI.
func BenchmarkTokenColdCallers(b *testing.B) {
	s := judgedBench(b)
	issue(s, wrappedToken)
	callers := func(count int, times *lab.Samples) func() {
		script := fmt.Sprintf("for n in $(seq %d); do (%s; true) & done; wait", count, strings.Join(wrappedToken, " "))
		return func() {
			if err := os.RemoveAll(s.Path("run/kguard/tokens")); err != nil {
				b.Fatal(err)
			}
			call := s.Time(".", anyToken, "sh", "-c", script)
			if tokens := eksToken.FindAllString(call.Output, -1); len(tokens) != count || len(slices.Compact(tokens)) != 1 {
				b.Fatalf("%d callers did not all get one token", count)
			}
			times.AddTime(call.Took)
		}
	}
	var one, fifty lab.Samples
	s.Interleave(3, callers(1, &one), callers(50, &fifty))
	s.Report(one, "one-ms")
	s.ReportUnder(2, lab.Samples{fifty.Median() / one.Median()}, "times")
}

func BenchmarkTokenNative(b *testing.B) {
	s := judgedBench(b)
	peerToken := []string{s.Authenticator(), "token", "--cluster-id", "dev", "--region", "us-west-2"}
	cache := s.Path("run/kguard/tokens")
	issue(s, nativeToken)
	var kguard, authenticator lab.Samples
	s.Interleave(60, func() {
		if entries, err := os.ReadDir(cache); len(entries) == 0 {
			b.Fatalf("the last token is not in %s, so emptying that may leave it cached: %v", cache, err)
		}
		if err := os.RemoveAll(cache); err != nil {
			b.Fatal(err)
		}
		kguard.AddTime(s.Time(".", anyToken, nativeToken...).Took)
	}, func() {
		authenticator.AddTime(s.Time(".", anyToken, peerToken...).Took)
	})
	reportSpeedup(b, s, 1.2, kguard, authenticator)
}

// The static token is an EKS token too, so the server does the same work for both.
func addStaticContext(s *lab.Bench) {
	s.KubectlConfig("set-credentials", "static", "--token", issue(s, awsToken))
	s.KubectlConfig("set-context", "static", "--cluster", s.Dev.ARN(), "--user", "static")
}

// listing returns a side that times kubectl get ns in a directory, with these values of KGUARD_TF_DIR and KGUARD_PROTECTED.
func listing(s *lab.Bench, times *lab.Samples, context, dir, root, protected string) func() {
	list := func() lab.Timing {
		s.Setenv("KGUARD_TF_DIR", root)
		s.Setenv("KGUARD_PROTECTED", protected)
		return s.Time(dir, "kube-system", "kubectl", "--context", context, "get", "ns")
	}
	list() // fills kubectl's cache of discovery, and kguard's
	return func() { times.AddTime(list().Took) }
}

func BenchmarkTokenKubectl(b *testing.B) {
	s := judgedBench(b)
	addStaticContext(s)
	s.Setenv("KGUARD_TF_DIR", "")
	dir := s.Dir("bound")
	dir.Run("kguard", "pin", "--bind", "all", "dev").Succeeds()
	dir.Run("kubectl", "--context", "prod", "get", "ns").Refused("wrong-cluster")
	s.Run("KGUARD_PROTECTED=dev", "kubectl", "--context", "dev", "create", "configmap", "barred").Refused("protected")
	var static, judged, bound, protected lab.Samples
	s.Interleave(30, listing(s, &static, "static", ".", "", ""), listing(s, &judged, "dev", ".", "small", ""),
		listing(s, &bound, "dev", "bound", "", ""), listing(s, &protected, "dev", ".", "", "dev"))
	s.Report(static, "static-ms")
	for unit, guarded := range map[string]lab.Samples{"times": judged, "bound-times": bound, "protected-times": protected} {
		s.ReportUnder(1.25, lab.Samples{guarded.Median() / static.Median()}, unit)
	}
}

func BenchmarkTokenKubectlSlowResolver(b *testing.B) {
	s := judgedBench(b)
	addStaticContext(s)
	s.Delay(200 * time.Millisecond)
	var static, guarded lab.Samples
	s.Interleave(5, listing(s, &static, "static", ".", "", ""), listing(s, &guarded, "dev", ".", "small", ""))
	s.Report(static, "static-ms")
	s.ReportUnder(1.25, lab.Samples{guarded.Median() / static.Median()}, "times")
}

// The token is cached, so that neither the time nor the memory is the AWS CLI's.
func BenchmarkTokenLargeState(b *testing.B) {
	s := theLab.Bench(b)
	s.Guard()
	root := s.Root("large").Manages(s.Dev).GrowState(largeState)
	bindTo(s, "large")
	token := issue(s, wrappedToken)
	var times, peaks lab.Samples
	s.Interleave(5, func() {
		root.RenewState()
		call := s.Time(".", token, wrappedToken...)
		times.AddTime(call.Took)
		peaks = append(peaks, call.PeakMB)
	})
	s.ReportUnder(1000, times, "ms")
	s.ReportUnder(250, lab.Samples{slices.Max(peaks)}, "peak-MB")
}

func BenchmarkTokenStatusShort(b *testing.B) {
	const contexts = 500
	s := theLab.Bench(b)
	s.AddBareContexts(contexts - 2) // beside dev and prod
	s.Guard()
	s.Root("infra").Manages(s.Dev)
	verdicts := map[*lab.Cluster]string{s.Dev: "ok", s.Prod: "wrong-cluster"}
	var changed, intended, refused lab.Samples
	switchTo := func(c *lab.Cluster, repeats *lab.Samples) {
		prompt := func(times *lab.Samples) {
			times.AddTime(s.Time("infra", fmt.Sprintln(c.Name, verdicts[c]), "kguard", "status", "--short").Took)
		}
		s.Use(c)
		prompt(&changed)
		for range 10 {
			prompt(repeats)
		}
	}
	// One side, because switching to the current context would change nothing.
	s.Interleave(3, func() {
		switchTo(s.Prod, &refused)
		switchTo(s.Dev, &intended)
	})
	s.Report(changed, "changed-ms")
	s.ReportUnder(30, intended, "intended-ms")
	s.ReportUnder(30, refused, "refused-ms")
}
