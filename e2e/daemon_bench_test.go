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

// The daemon knows one root, and has swept the contexts and pruned one of them.
func BenchmarkIdleDaemon(b *testing.B) {
	const window = 15 * time.Second
	for _, contexts := range []int{3, 50} {
		b.Run(fmt.Sprint("contexts=", contexts), func(b *testing.B) {
			s := theLab.Bench(b)
			gone := s.LightClusters("swept", contexts-2)[0]
			s.Guard()
			s.Root("infra", onCreate("kubectl get configmaps")).Manages(s.Dev).Apply().Succeeds()
			gone.Destroy()
			daemon := s.Daemon()
			daemon.AwaitLog("pruned")
			time.Sleep(2 * time.Second) // the rest of the sweep is not idleness
			began, swept := time.Now(), daemon.CPUTime()

			var resident, peak lab.Samples
			for b.Loop() {
				time.Sleep(window)
				now, highest := daemon.Memory()
				resident, peak = append(resident, now), append(peak, highest)
			}
			// One figure for the whole time: a median would hide work that comes now and then.
			s.ReportUnder(0.1, lab.Samples{100 * (daemon.CPUTime() - swept).Seconds() / time.Since(began).Seconds()}, "%CPU")
			s.Report(lab.Samples{1000 * swept.Seconds()}, "sweep-CPU-ms")
			s.ReportUnder(40, resident, "MB")
			s.Report(peak, "peak-MB")
		})
	}
}

func BenchmarkPruneDryRun(b *testing.B) {
	const contexts = 500
	removal := regexp.MustCompile(`(?m)^\S+ +\S+ +remove\b`)
	keeping := regexp.MustCompile(`(?m)^\S+ +\S+ +keep\b`)
	for _, gone := range []int{0, 250, 498} {
		b.Run(fmt.Sprint("gone=", gone), func(b *testing.B) {
			s := theLab.Bench(b)
			for _, c := range s.LightClusters("many", contexts-2)[:gone] { // beside dev and prod
				c.Destroy()
			}
			s.Guard()
			s.Delay(100 * time.Millisecond)

			var times lab.Samples
			for b.Loop() {
				r := s.Run("kguard", "prune", "--dry-run").Succeeds()
				times.AddTime(r.Took)
				removed, kept := len(removal.FindAllString(r.Output(), -1)), len(keeping.FindAllString(r.Output(), -1))
				if removed != gone || kept != contexts-gone {
					b.Fatalf("%d to remove and %d to keep, want %d and %d", removed, kept, gone, contexts-gone)
				}
			}
			s.ReportUnder(5000, times, "ms")
		})
	}
}
