//go:build e2e

package e2e

import (
	"bytes"
	"fmt"
	"os"
	"regexp"
	"testing"
	"time"

	"kguard/e2e/lab"
)

// A real destroy sits through the aws provider's wait of about 70 s. Here the cluster
// ends at once, and then a run of Terraform takes it out of the state.
func BenchmarkPrunedAfterDestroy(b *testing.B) {
	var s *lab.Bench
	var times lab.Samples
	for b.Loop() {
		s = theLab.Bench(b)
		doomed := s.LightCluster("doomed")
		s.Guard()
		daemon := s.Daemon()
		root := s.Root(doomed.Name).Manages(doomed)
		// A request for a token makes the root known.
		root.Run("KGUARD_TF_DIR=.", "KUBERNETES_EXEC_INFO="+doomed.ExecInfo(),
			"kguard", "token", "--", "aws", "eks", "get-token", "--cluster-name", doomed.Name).Succeeds()

		doomed.Destroy()
		run := root.Start("terraform", "state", "rm", "aws_eks_cluster.this")
		run.Until("the state lost the cluster", func() bool {
			state, err := os.ReadFile(s.Path(doomed.Name + "/terraform.tfstate"))
			return err == nil && len(state) > 0 && !bytes.Contains(state, []byte(doomed.ARN()))
		})
		changed := time.Now()
		if !s.Kubeconfig().Has(doomed.Name) {
			b.Fatal("pruned before the state changed, so there is nothing to time")
		}
		daemon.AwaitPruned(doomed)
		times.AddTime(time.Since(changed))
		run.Wait().Succeeds()
		daemon.Stop()
	}
	s.ReportUnder(2000, times, "ms")
}

func BenchmarkGuardedAfterRewrite(b *testing.B) {
	s := theLab.Bench(b)
	s.Guard()
	daemon := s.Daemon()
	var times lab.Samples
	for b.Loop() {
		alias := fmt.Sprint("alias", len(times))
		rewrite := s.Start("aws", "eks", "update-kubeconfig", "--name", "dev", "--alias", alias)
		rewrite.Until("the kubeconfig had "+alias, func() bool { return s.Kubeconfig().Has(alias) })
		changed := time.Now()
		daemon.AwaitGuarded()
		times.AddTime(time.Since(changed))
		rewrite.Wait().Succeeds()
	}
	daemon.Stop()
	daemon.HasLogged(len(times), "guarded")
	s.ReportUnder(2000, times, "ms")
}

// The daemon knows 1,000 roots, and has swept 50 contexts and pruned one of them.
func BenchmarkIdleDaemon(b *testing.B) {
	const (
		roots, contexts = 1000, 50
		stateHome       = ".local/state"
		// window takes in one of the daemon's looks for runs.
		window = 16 * time.Second
	)
	s := theLab.Bench(b)
	gone := s.LightClusters("swept", contexts-2)[0] // beside dev and prod
	s.Guard()
	knowRoots(s, "roots", stateHome, roots)
	gone.Destroy()
	daemon := s.Daemon()
	daemon.AwaitLog("pruned")
	awaitRecorded(s, daemon, stateHome, roots-1, 1)
	began, started := time.Now(), daemon.CPUTime()
	for b.Loop() {
		time.Sleep(time.Until(began.Add(window)))
	}
	s.ReportUnder(0.1, lab.Samples{100 * (daemon.CPUTime() - started).Seconds() / time.Since(began).Seconds()}, "%CPU")
	s.Report(lab.Samples{1000 * started.Seconds()}, "start-CPU-ms")
	resident, peak := daemon.Memory()
	s.ReportUnder(60, lab.Samples{resident}, "MB")
	s.Report(lab.Samples{peak}, "peak-MB")
}

// All clusters but dev and prod are gone, and each answer comes late.
func BenchmarkPruneDryRun(b *testing.B) {
	const contexts, gone = 500, 498
	removal := regexp.MustCompile(`(?m)^\S+ +\S+ +remove\b`)
	keeping := regexp.MustCompile(`(?m)^\S+ +\S+ +keep\b`)
	s := theLab.Bench(b)
	for _, c := range s.LightClusters("many", gone) {
		c.Destroy()
	}
	s.Guard()
	s.Delay(100 * time.Millisecond)
	var times lab.Samples
	for b.Loop() {
		r := s.Run("kguard", "prune", "--dry-run").Succeeds()
		times.AddTime(r.Took)
		removed := len(removal.FindAllString(r.Output(), -1))
		kept := len(keeping.FindAllString(r.Output(), -1))
		if removed != gone || kept != contexts-gone {
			b.Fatalf("%d to remove and %d to keep, want %d and %d", removed, kept, gone, contexts-gone)
		}
	}
	s.ReportUnder(5000, times, "ms")
}
