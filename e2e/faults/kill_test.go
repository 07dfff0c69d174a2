package faults

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"

	"k8s.io/client-go/tools/clientcmd"
	"k8s.io/client-go/tools/clientcmd/api"

	"kguard/e2e/standin"
	"kguard/e2e/world"
)

// A home is a user's directory with its own DNS and AWS, for tests of faults.
type home struct {
	dir         string
	env         []string
	kubeconfigs []string
	dns         *standin.DNS
	aws         *standin.AWS
}

// newHome has a KUBECONFIG list of files with these contents.
func newHome(t *testing.T, kubeconfigs ...string) home {
	dir, err := filepath.EvalSymlinks(t.TempDir())
	must(t, err)
	dns, err := standin.NewDNS("127.0.0.1:0")
	must(t, err)
	t.Cleanup(dns.Close)
	dns.Set(world.ControlName, world.Loopback)
	aws := standin.NewAWS()
	t.Cleanup(aws.Close)
	must(t, world.WriteProfiles(dir, aws))
	h := home{dir: dir, dns: dns, aws: aws}
	for i, text := range kubeconfigs {
		h.kubeconfigs = append(h.kubeconfigs, filepath.Join(dir, fmt.Sprintf("kubeconfig-%d", i+1)))
		must(t, os.WriteFile(h.kubeconfigs[i], []byte(text), 0o600))
	}
	h.env = append(world.Isolated(dir, dns, aws), "PATH="+os.Getenv("PATH"), "KUBECONFIG="+strings.Join(h.kubeconfigs, ":"),
		"GOGC=off") // these runs are short, and there are many
	return h
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func (h home) command(args ...string) *exec.Cmd {
	cmd := exec.Command("kguard", args...)
	cmd.Dir, cmd.Env = h.dir, h.env
	return cmd
}

// run runs kguard, which must succeed.
func (h home) run(t *testing.T, args ...string) {
	t.Helper()
	if out, err := h.command(args...).CombinedOutput(); err != nil {
		t.Fatalf("kguard %v: %v\n%s", args, err, out)
	}
}

// An outcome is how a run ended. Its code is -1 after a signal.
type outcome struct {
	code           int
	stdout, stderr string
}

// capture sends cmd's output to files, which no process that outlives it can hold up.
func capture(t *testing.T, cmd *exec.Cmd) func(code int) outcome {
	dir := t.TempDir()
	stdout, err := os.Create(filepath.Join(dir, "stdout"))
	must(t, err)
	stderr, err := os.Create(filepath.Join(dir, "stderr"))
	must(t, err)
	cmd.Stdout, cmd.Stderr = stdout, stderr
	return func(code int) outcome {
		must(t, errors.Join(stdout.Close(), stderr.Close()))
		return outcome{code, contents(stdout.Name()), contents(stderr.Name())}
	}
}

// contents is empty for a file that is missing.
func contents(path string) string {
	data, _ := os.ReadFile(path)
	return string(data)
}

// A fault is SIGKILL at one step, or else an error from that step on.
type fault struct {
	errno syscall.Errno
	// only are the steps that it meets, if not all.
	only []string
}

var (
	// A kill before a sync or a change of mode, owner or time leaves what one before the next step does.
	sigkill  = fault{only: []string{"create", "link", "symlink", "write", "truncate", "rename", "unlink"}}
	fullDisk = fault{syscall.ENOSPC, []string{"create", "mkdir", "link", "write", "fsync"}}
	readOnly = fault{errno: syscall.EROFS}
)

// A stepCheck sees what a run has left, and how it ended.
type stepCheck func(*testing.T, outcome)

// atEachStep runs kguard again and again, each time in a home as prepare made it, and strikes one
// step later than before. The check follows each of those runs, and a last one that is left alone.
// Most of a run is spent waiting, so several homes can share the steps.
func (f fault) atEachStep(t *testing.T, homes int, prepare func(*testing.T) (home, stepCheck), args []string) {
	needPtrace(t, f)
	var mu sync.Mutex
	seen := map[string]int{}
	var all sync.WaitGroup
	for first := 1; first <= homes; first++ {
		all.Go(func() {
			t.Run(fmt.Sprint("from-", first), func(t *testing.T) {
				h, check := prepare(t)
				reset := h.save(t)
				for n := first; ; n += homes {
					step, end := f.strike(t, h.command(args...), n)
					t.Run(fmt.Sprint(n, "-", cmp.Or(step, "none")), func(t *testing.T) { check(t, end) })
					if step == "" {
						return
					}
					mu.Lock()
					seen[step]++
					mu.Unlock()
					reset()
				}
			})
		})
	}
	all.Wait()
	t.Logf("struck at %v", seen)
	if seen["create"] == 0 || seen["write"] == 0 {
		t.Error("kguard was not seen to write a file")
	}
}

// save returns a way back to the home as it is now.
func (h home) save(t *testing.T) (reset func()) {
	saved := t.TempDir()
	copyFiles(t, h.dir, saved)
	return func() {
		must(t, os.RemoveAll(h.dir))
		copyFiles(t, saved, h.dir)
	}
}

// copyFiles keeps modes, links and times.
func copyFiles(t *testing.T, from, to string) {
	if out, err := exec.Command("cp", "-a", from+"/.", to).CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, out)
	}
}

// outline is equal for two deaths that left the same kubeconfigs, as many records, and both or
// neither a stray file. Most steps change none of that, so a costly check need not follow each.
func (h home) outline(t *testing.T) string {
	records, err := filepath.Glob(filepath.Join(h.dir, ".local", "state", "kguard", "*.json"))
	must(t, err)
	trash, err := world.TrashIn(h.dir)
	must(t, err)
	files, err := filepath.Glob(filepath.Join(h.dir, "*kubeconfig*"))
	must(t, err)
	outline := fmt.Appendln(nil, len(records), len(trash), len(files) > len(h.kubeconfigs))
	for _, path := range h.kubeconfigs {
		text, err := os.ReadFile(path)
		must(t, err)
		outline = append(outline, text...)
	}
	return string(outline)
}

// unlock removes stale locks, as kguard's message about one says to.
func (h home) unlock(t *testing.T) {
	for _, path := range h.kubeconfigs {
		must(t, os.RemoveAll(path+".lock"))
	}
}

// entries returns what each file of the list holds. Each must parse.
func (h home) entries(t *testing.T) []string {
	t.Helper()
	var all []string
	for _, path := range h.kubeconfigs {
		text, err := world.Entries(path)
		must(t, err)
		all = append(all, text)
	}
	return all
}

func (h home) load(t *testing.T) *api.Config {
	t.Helper()
	config, err := (&clientcmd.ClientConfigLoadingRules{Precedence: h.kubeconfigs}).Load()
	must(t, err)
	return config
}

// names lists the entries of the merged files. The fixtures give no two the same name.
func (h home) names(t *testing.T) []string {
	t.Helper()
	config := h.load(t)
	names := slices.Collect(maps.Keys(config.Contexts))
	names = slices.AppendSeq(slices.AppendSeq(names, maps.Keys(config.Clusters)), maps.Keys(config.AuthInfos))
	slices.Sort(names)
	return names
}

// trash returns all records in the trash. Each must be whole.
func (h home) trash(t *testing.T) (all []byte) {
	t.Helper()
	files, err := world.TrashIn(h.dir)
	must(t, err)
	for _, file := range files {
		record, err := os.ReadFile(file)
		must(t, err)
		if !json.Valid(record) {
			t.Fatalf("%s is torn", file)
		}
		all = append(all, record...)
	}
	return all
}

// A destroyed cluster with entries in both files of a list, where each context needs
// something from the other file, and a cluster that must stay.
const (
	firstFile = `current-context: gone-admin
clusters:
- name: arn:aws:eks:us-west-2:111122223333:cluster/gone
  cluster: {server: "https://0123456789ABCDEF0123456789ABCDEF.gr7.us-west-2.eks.amazonaws.com"}
contexts:
- name: gone-admin
  context: {cluster: "arn:aws:eks:us-west-2:111122223333:cluster/gone", user: admin-user}
users:
- name: viewer-user
  user: {exec: {apiVersion: client.authentication.k8s.io/v1beta1, command: aws, args: [eks, get-token, --cluster-name, gone]}}
`
	secondFile = `current-context: gone-viewer
clusters:
- name: kept-cluster
  cluster: {server: "https://kept.example.test"}
contexts:
- name: gone-viewer
  context: {cluster: "arn:aws:eks:us-west-2:111122223333:cluster/gone", user: viewer-user, namespace: web}
- name: kept-context
  context: {cluster: kept-cluster, user: kept-user}
users:
- name: admin-user
  user: {exec: {apiVersion: client.authentication.k8s.io/v1beta1, command: aws, args: [eks, get-token, --cluster-name, gone]}}
- name: kept-user
  user: {token: kept-token}
`
)

func TestPruneUnderFaults(t *testing.T) {
	t.Parallel()
	untouched := newHome(t, firstFile, secondFile)
	before, names := untouched.entries(t), untouched.names(t)
	var recovered sync.Map // by outline
	check := func(t *testing.T, h home, end outcome) {
		if end.code > 0 && !strings.Contains(end.stderr, syscall.ENOSPC.Error()) {
			t.Errorf("no cause was given: %+v", end)
		}
		left, trash := h.names(t), h.trash(t)
		for _, name := range names {
			if !slices.Contains(left, name) && !bytes.Contains(trash, []byte(name)) {
				t.Fatalf("%s is in neither the kubeconfig nor the trash", name)
			}
		}

		if _, done := recovered.LoadOrStore(h.outline(t), true); done {
			return
		}
		h.unlock(t)
		h.run(t, "prune", "--yes")
		if left := slices.Compact(h.names(t)); !slices.Equal(left, []string{"kept-cluster", "kept-context", "kept-user", "kguard-pruned"}) {
			t.Errorf("a further prune left %v", left)
		}
		if current := h.load(t).CurrentContext; current != "kguard-pruned" {
			t.Errorf("a further prune left %s as the current context", current)
		}

		h.run(t, "restore", "gone-viewer")
		if after := h.entries(t); !slices.Equal(after, before) {
			t.Errorf("restore gave back %v, want %v", h.names(t), names)
		}
	}
	for name, f := range map[string]fault{"killed": sigkill, "full disk": fullDisk} {
		t.Run(name, func(t *testing.T) {
			f.atEachStep(t, 2, func(t *testing.T) (home, stepCheck) {
				h := newHome(t, firstFile, secondFile)
				return h, func(t *testing.T, end outcome) { check(t, h, end) }
			}, []string{"prune", "--yes"})
		})
	}
}
