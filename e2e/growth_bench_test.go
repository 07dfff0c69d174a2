//go:build e2e

package e2e

import (
	"bytes"
	"crypto/rand"
	"encoding/base64"
	"encoding/pem"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"kguard/e2e/lab"
)

// mostGrowth is the limit at ten times the size. Linear is 10, and a quadratic step would give far more.
const mostGrowth = 12

// A fleet is many clusters of one resource type. attributes takes a cluster's number and its CA.
type fleet struct{ name, kind, attributes string }

var (
	eksFleet = fleet{"eks", "aws_eks_cluster", `"name":"fleet%[1]d","arn":"arn:aws:eks:us-west-2:111122223333:cluster/fleet%[1]d",
"endpoint":"https://F%031[1]d.gr7.us-west-2.eks.amazonaws.com","certificate_authority":[{"data":%[2]q}]`}
	gkeFleet = fleet{"gke", "google_container_cluster", `"name":"fleet%[1]d","endpoint":"fleet%[1]d.example",
"master_auth":[{"cluster_ca_certificate":%[2]q}]`}
)

// resource returns these clusters as a state has them. Each has a CA of its own, of a real one's size.
func (f fleet) resource(first, count int) string {
	instances := make([]string, count)
	for i := range instances {
		der := make([]byte, 780)
		rand.Read(der)
		ca := base64.StdEncoding.EncodeToString(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: der}))
		instances[i] = fmt.Sprintf(`{"index_key":%d,"attributes":{%s}}`, i, fmt.Sprintf(f.attributes, first+i, ca))
	}
	return fmt.Sprintf(`{"mode":"managed","type":%q,"name":"fleet","instances":[%s]}`, f.kind, strings.Join(instances, ","))
}

func readFile(b *testing.B, path string) string {
	b.Helper()
	data, err := os.ReadFile(path)
	if err != nil {
		b.Fatal(err)
	}
	return string(data)
}

// cost is what one kind of call takes at one size.
type cost struct{ cpu, peak lab.Samples }

func (c *cost) add(call lab.Timing) {
	c.cpu.AddTime(call.CPU)
	c.peak = append(c.peak, call.PeakMB)
}

// A root has 200 or 2,000 clusters in its code and its state, and after them dev. A first call is one after both have changed.
func BenchmarkGrowthOfState(b *testing.B) {
	calls := []string{"first", "repeat", "refusal", "status"}
	for _, f := range []fleet{eksFleet, gkeFleet} {
		b.Run(f.name, func(b *testing.B) {
			s := theLab.Bench(b)
			s.Guard()
			s.Setenv("KUBERNETES_EXEC_INFO", s.Dev.ExecInfo())
			token := issue(s, wrappedToken)
			refused := append([]string{"env", "KUBERNETES_EXEC_INFO=" + s.Prod.ExecInfo(), "sh", "-c", `! "$@"`, "sh"}, wrappedToken...)
			side := func(count int, costs []cost) func() {
				dir := fmt.Sprint("fleet", count)
				root := s.Root(dir).Manages(s.Dev)
				const list = `"resources": [`
				root.Write("terraform.tfstate", strings.Replace(readFile(b, s.Path(dir+"/terraform.tfstate")), list, list+f.resource(0, count)+",", 1))
				code := fmt.Sprintf("resource %q \"fleet\" {\n  count = %d\n  name  = \"fleet${count.index}\"\n}\n", f.kind, count)
				return func() {
					root.Write("fleet.tf", code)
					root.RenewState()
					time.Sleep(30 * time.Millisecond) // a file that is younger than a tick of the clock is read again
					s.Setenv("KGUARD_TF_DIR", s.Path(dir))
					costs[0].add(s.Time(".", token, wrappedToken...))
					costs[1].add(s.Time(".", token, wrappedToken...))
					costs[2].add(s.Time(".", "kguard: refused", refused...))
					costs[3].add(s.Time(dir, "this root manages", "kguard", "status", "-o", "json"))
				}
			}
			small, large := make([]cost, len(calls)), make([]cost, len(calls))
			s.Interleave(3, side(200, small), side(2000, large))
			for i, call := range calls {
				s.Report(large[i].cpu, call+"-cpu-ms")
				s.ReportUnder(mostGrowth, lab.Samples{large[i].cpu.Median() / small[i].cpu.Median()}, call+"-growth")
				s.ReportUnder(mostGrowth, lab.Samples{large[i].peak.Median() / small[i].peak.Median()}, call+"-MB-growth")
			}
		})
	}
}

// oneClusterState is a version of the state of the root with this number.
func oneClusterState(root, serial int) string {
	return fmt.Sprintf(`{"version":4,"serial":%d,"lineage":"root%d","resources":[%s]}`, serial, root, eksFleet.resource(root, 1))
}

// knowRoots makes roots of one cluster each, below dir, and their records in stateHome.
// The records are bare, so a daemon starts by reading each state into its own.
func knowRoots(s *lab.Bench, dir, stateHome string, count int) {
	for i := range count {
		root := fmt.Sprintf("%s/root%d", dir, i)
		s.Write(root+"/terraform.tfstate", oneClusterState(i, 1))
		s.Write(rootRecord(stateHome, i), fmt.Sprintf(`{"version":1,"record":{"home":%[1]q,"dir":%[1]q,"workspace":"default","state_file":%[2]q}}`,
			s.Path(root), s.Path(root+"/terraform.tfstate")))
	}
}

func rootRecord(stateHome string, root int) string {
	return filepath.Join(stateHome, "kguard/roots", fmt.Sprintf("%04d.json", root))
}

// awaitRecorded waits until the daemon has recorded that version of a root's state, and has come to rest.
func awaitRecorded(s *lab.Bench, daemon *lab.Daemon, stateHome string, root, serial int) {
	daemon.Until("it recorded the state", func() bool {
		record, _ := os.ReadFile(s.Path(rootRecord(stateHome, root)))
		return bytes.Contains(record, fmt.Appendf(nil, `"serial":%d,`, serial))
	})
	daemon.Until("it came to rest", func() bool {
		before := daemon.CPUTime()
		time.Sleep(250 * time.Millisecond)
		return daemon.CPUTime()-before < time.Millisecond
	})
}

// Two daemons know 100 and 1,000 roots, and one state of each changes.
func BenchmarkGrowthOfRoots(b *testing.B) {
	s := theLab.Bench(b)
	s.Guard()
	side := func(count int, c *cost) func() {
		dir, stateHome, serial := fmt.Sprint("roots", count), fmt.Sprint("state", count), 1
		knowRoots(s, dir, stateHome, count)
		daemon := s.Daemon("XDG_STATE_HOME=" + s.Path(stateHome))
		awaitRecorded(s, daemon, stateHome, count-1, serial)
		return func() {
			serial++
			before := daemon.CPUTime()
			s.Write(dir+"/root0/terraform.tfstate", oneClusterState(0, serial))
			awaitRecorded(s, daemon, stateHome, 0, serial)
			resident, _ := daemon.Memory()
			c.add(lab.Timing{CPU: daemon.CPUTime() - before, PeakMB: resident})
		}
	}
	var small, large cost
	s.Interleave(5, side(100, &small), side(1000, &large))
	s.Report(small.cpu, "cpu-ms")
	s.Report(large.cpu, "tenfold-cpu-ms")
	s.ReportUnder(mostGrowth, lab.Samples{large.cpu.Median() / small.cpu.Median()}, "growth")
	s.ReportUnder(mostGrowth, lab.Samples{large.peak.Median() / small.peak.Median()}, "MB-growth")
}
