//go:build e2e

package e2e

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"kguard/e2e/lab"
)

// Each round starts from the same kubeconfig and an empty trash.
func BenchmarkPruneYes(b *testing.B) {
	const contexts = 50
	side := func(s *lab.Bench, contexts int, wall, cpu *lab.Samples) func() {
		for _, c := range s.LightClusters("many", contexts-2)[:contexts/2] { // beside dev and prod
			c.Destroy()
		}
		s.Guard()
		whole, err := os.ReadFile(s.Path(".kube/config"))
		if err != nil {
			b.Fatal(err)
		}
		return func() {
			s.Write(".kube/config", string(whole))
			timing := s.Time(".", "to undo a removal", "env", "XDG_STATE_HOME="+b.TempDir(), "kguard", "prune", "--yes")
			if removed := strings.Count(timing.Output, "\nremoved "); removed != contexts/2 {
				b.Fatalf("%d of %d clusters were removed, want half", removed, contexts)
			}
			wall.AddTime(timing.Took)
			cpu.AddTime(timing.CPU)
		}
	}
	var small, large, smallCPU, largeCPU lab.Samples
	s := theLab.Bench(b)
	s.Interleave(1, side(s, contexts, &small, &smallCPU), side(theLab.Bench(b), 10*contexts, &large, &largeCPU))
	s.Report(small, "ms")
	s.ReportUnder(5000, large, "tenfold-ms")
	s.Report(largeCPU, "tenfold-cpu-ms")
	s.ReportUnder(mostGrowth, lab.Samples{largeCPU.Median() / smallCPU.Median()}, "cpu-growth")
	s.ReportUnder(mostGrowth, lab.Samples{large.Median() / small.Median()}, "growth")
}

// These are as the AWS CLI writes them, with a CA of the size that EKS gives.
const (
	awsCluster = `- cluster:
    certificate-authority-data: %[2]s
    server: https://%032[1]d.gr7.us-west-2.eks.amazonaws.com
  name: arn:aws:eks:us-west-2:111122223333:cluster/team%[1]d
`
	awsContext = `- context:
    cluster: arn:aws:eks:us-west-2:111122223333:cluster/team%[1]d
    user: arn:aws:eks:us-west-2:111122223333:cluster/team%[1]d
  name: team%[1]d
`
	awsUser = `- name: arn:aws:eks:us-west-2:111122223333:cluster/team%[1]d
  user:
    exec:
      apiVersion: client.authentication.k8s.io/v1beta1
      args:
      - --region
      - us-west-2
      - eks
      - get-token
      - --cluster-name
      - team%[1]d
      - --output
      - json
      command: aws
`
)

func awsKubeconfig(contexts int) string {
	var clusters, names, users []byte
	for i := range contexts {
		clusters = fmt.Appendf(clusters, awsCluster, i, strings.Repeat("LS0t", 369))
		names, users = fmt.Appendf(names, awsContext, i), fmt.Appendf(users, awsUser, i)
	}
	return fmt.Sprintf("apiVersion: v1\nclusters:\n%scontexts:\n%scurrent-context: team0\nkind: Config\nusers:\n%s", clusters, names, users)
}

func BenchmarkInstall(b *testing.B) {
	const contexts = 100
	s := theLab.Bench(b)
	type figures struct{ wall, cpu, peak lab.Samples }
	side := func(contexts int, f *figures) func() {
		unguarded := awsKubeconfig(contexts)
		return func() {
			s.Write("many", unguarded)
			timing := s.Time(".", "guarded", "kguard", "install", "--kubeconfig", "many")
			if guarded := strings.Count(timing.Output, " aws -> "); guarded != contexts {
				b.Fatalf("%d of %d users were guarded", guarded, contexts)
			}
			f.wall.AddTime(timing.Took)
			f.cpu.AddTime(timing.CPU)
			f.peak = append(f.peak, timing.PeakMB)
		}
	}
	var small, large figures
	s.Interleave(1, side(contexts, &small), side(10*contexts, &large))
	s.Report(small.wall, "ms")
	s.Report(large.wall, "tenfold-ms")
	s.Report(large.peak, "tenfold-MB")
	s.ReportUnder(mostGrowth, lab.Samples{large.cpu.Median() / small.cpu.Median()}, "cpu-growth")
	s.ReportUnder(mostGrowth, lab.Samples{large.wall.Median() / small.wall.Median()}, "growth")
	s.ReportUnder(mostGrowth, lab.Samples{large.peak.Median() / small.peak.Median()}, "memory-growth")
}
