package faults

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"k8s.io/client-go/tools/clientcmd"
	"k8s.io/client-go/tools/clientcmd/api"

	"kguard/e2e/standin"
	"kguard/e2e/world"
)

const (
	devHost  = "dddddddddddddddddddddddddddddddd.gr7.us-west-2.eks.amazonaws.com"
	prodHost = "eeeeeeeeeeeeeeeeeeeeeeeeeeeeeeee.gr7.us-west-2.eks.amazonaws.com"

	prodFile = `# mine
current-context: prod
clusters:
- name: arn:aws:eks:us-west-2:111122223333:cluster/prod
  cluster: {server: "https://` + prodHost + `"}
contexts:
- name: prod
  context: {cluster: "arn:aws:eks:us-west-2:111122223333:cluster/prod", user: prod}
users:
- name: prod
  user: {exec: {apiVersion: client.authentication.k8s.io/v1beta1, command: aws, args: [--region, us-west-2, eks, get-token, --cluster-name, prod]}}
- name: robot
  user: {token: kept-token}
`
	certificateFile = `current-context: prod
clusters:
- name: prod
  cluster: {server: "https://` + prodHost + `"}
contexts:
- name: prod
  context: {cluster: prod, user: prod}
users:
- name: prod
  user: {client-certificate-data: Y2VydGlmaWNhdGU=, client-key-data: Zmlyc3Qta2V5}
- name: robot
  user: {token: kept-token}
`
	// firstKey is the key of the fixtures' certificates.
	firstKey, secondKey = "first-key", "second-key"

	devState = `{"version":4,"serial":1,"lineage":"l","resources":[{"mode":"managed","type":"aws_eks_cluster","name":"dev","instances":[{"attributes":
{"name":"dev","arn":"arn:aws:eks:us-west-2:111122223333:cluster/dev","endpoint":"https://` + devHost + `","certificate_authority":[{"data":%q}]}}]}]}`
)

var (
	installAll = []string{"install", "--all"}
	pruneProd  = []string{"prune", "--yes", "prod"}
	devToken   = []string{"token", "--server", "https://" + devHost, "--cluster-name", "dev", "--region", world.Region}
	prodToken  = []string{"token", "--server", "https://" + prodHost, "--cluster-name", "prod", "--region", world.Region}
)

// newRootHome is also a root that manages dev, and is the intent. Its kubeconfig has only prod.
func newRootHome(t *testing.T) home {
	h := newHome(t, prodFile)
	h.dns.Set(devHost, world.Loopback)
	h.dns.Set(prodHost, world.Loopback)
	ca, err := standin.NewCA()
	must(t, err)
	h.write(t, "main.tf", `resource "aws_eks_cluster" "dev" { name = "dev" }`)
	h.write(t, "terraform.tfstate", fmt.Sprintf(devState, base64.StdEncoding.EncodeToString(ca.PEM)))
	h.write(t, "bin/systemctl", "#!/bin/sh\n")
	h.env = append(h.env, "KGUARD_TF_DIR="+h.dir, "WORK="+h.dir, "PATH="+h.path("bin")+":"+os.Getenv("PATH"))
	return h
}

func (h home) path(name string) string { return filepath.Join(h.dir, name) }

// write makes a file that can be run.
func (h home) write(t *testing.T, name, text string) {
	must(t, os.MkdirAll(filepath.Dir(h.path(name)), 0o700))
	// While another test forks, its child would hold the file open, and it could not be run.
	syscall.ForkLock.RLock()
	defer syscall.ForkLock.RUnlock()
	must(t, os.WriteFile(h.path(name), []byte(text), 0o700))
}

// files returns the text of every file by its path. Each record among them must be whole.
func (h home) files(t *testing.T) map[string]string {
	files := map[string]string{}
	must(t, filepath.WalkDir(h.dir, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Type().IsRegular() {
			if files[path] = contents(path); isRecord(path) && !json.Valid([]byte(files[path])) {
				t.Errorf("%s is torn", path)
			}
		}
		return err
	}))
	return files
}

func isRecord(path string) bool { return strings.HasSuffix(path, ".json") }

// isUsers reports whether a file is the user's own, and none of kguard's records or caches.
func isUsers(path string) bool { return !strings.Contains(path, "/kguard/") }

// A writer is a command that writes files.
type writer struct {
	args []string
	// kubeconfig replaces prodFile.
	kubeconfig string
	// first is run beforehand, in order.
	first [][]string
	// rewrite has a tool give the user prod another certificate after that.
	rewrite bool
	// code is what a whole run exits with.
	code int
}

// writers has one case for each way of writing. Those with a pair, a user and the holder of its key, have the most to lose.
var writers = map[string]writer{
	"install": {args: []string{"install"}},
	"use":     {args: []string{"use"}},
	"pin":     {args: []string{"pin", "--add", "prod"}, first: [][]string{{"pin", "https://" + devHost}}},
	"service": {args: []string{"service", "install"}},
	"token":   {args: devToken},
	"refusal": {args: prodToken, code: 10},

	"guard a rewritten pair": {args: installAll, kubeconfig: certificateFile, first: [][]string{installAll}, rewrite: true},
	"uninstall a pair":       {args: []string{"uninstall"}, kubeconfig: certificateFile, first: [][]string{installAll}},
	"restore a pair":         {args: []string{"restore", "prod"}, kubeconfig: certificateFile, first: [][]string{installAll, pruneProd}},
}

// prepare returns a home for the writer, and the check of what it leaves there under a fault.
// recovered has the outlines from which another run has been seen to recover.
func (w writer) prepare(t *testing.T, f fault, recovered *sync.Map) (home, stepCheck) {
	h := newRootHome(t)
	if w.kubeconfig != "" {
		must(t, os.WriteFile(h.kubeconfigs[0], []byte(w.kubeconfig), 0o600))
	}
	for _, args := range w.first {
		if args[0] == "prune" {
			h.dns.Remove(prodHost)
		}
		h.run(t, args...)
	}
	key := firstKey
	if w.rewrite {
		key = secondKey
		config, err := clientcmd.LoadFromFile(h.kubeconfigs[0])
		must(t, err)
		config.AuthInfos["prod"] = &api.AuthInfo{ClientCertificateData: []byte("certificate"), ClientKeyData: []byte(key)}
		must(t, clientcmd.WriteToFile(*config, h.kubeconfigs[0]))
	}
	before, reset := h.files(t), h.save(t)
	w.checkEnd(t, start(t, h.command(w.args...)).wait(t))
	after, lastEntries := h.files(t), h.entries(t)
	if maps.Equal(before, after) {
		t.Fatal("a whole run changes nothing")
	}
	if w.kubeconfig != "" {
		if keys := h.keys(t); !slices.Equal(keys, []string{key}) {
			t.Fatalf("a whole run leaves the keys %q, want only %q", keys, key)
		}
	}
	reset()

	return h, func(t *testing.T, end outcome) {
		now, done := h.files(t), true
		if w.kubeconfig != "" {
			h.checkKeyIsKept(t, "prod", key)
		}
		var outline []bool
		for _, path := range slices.Sorted(maps.Keys(after)) {
			old, latest := now[path] == before[path], now[path] == after[path]
			// use adds the entries, and then switches.
			halfway := path == h.kubeconfigs[0] && slices.Equal(h.entries(t), lastEntries)
			if isUsers(path) && !old && !latest && !halfway {
				t.Fatalf("%s is neither old nor new:\n%s", path, now[path])
			}
			if isUsers(path) || isRecord(path) {
				done, outline = done && (latest || !isUsers(path)), append(outline, old, latest && isUsers(path))
			}
		}
		switch {
		case end.code < 0 && f.errno == 0:
		case end.code == 1 && f.errno != 0 && w.args[0] != "token":
			if !strings.Contains(end.stderr, f.errno.Error()) || !strings.Contains(end.stderr, h.dir) {
				t.Errorf("the error lacks the file or the cause: %s", end.stderr)
			}
		case !done:
			t.Errorf("the work is not done, after %+v", end)
		default:
			w.checkEnd(t, end)
		}
		strays := straysIn(now, after)
		if f.errno != 0 && (len(strays) > 0 || exists(h.kubeconfigs[0]+".lock")) {
			t.Errorf("it left a lock, or %v", strays)
		}
		if _, seen := recovered.LoadOrStore(fmt.Sprint(outline, len(strays)), true); !seen {
			w.checkRecovery(t, h, strays, after)
		}
	}
}

func (w writer) checkEnd(t *testing.T, end outcome) {
	t.Helper()
	if end.code != w.code || strings.Contains(end.stdout, nativeToken) != slices.Equal(w.args, devToken) {
		t.Errorf("%+v, want exit code %d, and a token only for dev", end, w.code)
	}
}

// checkRecovery runs the writer again, as if an hour later.
func (w writer) checkRecovery(t *testing.T, h home, strays []string, want map[string]string) {
	h.unlock(t)
	for _, path := range strays {
		must(t, os.Chtimes(path, time.Time{}, time.Now().Add(-time.Hour)))
	}
	w.checkEnd(t, start(t, h.command(w.args...)).wait(t))
	now := h.files(t)
	for path, text := range want {
		if isUsers(path) && now[path] != text || isRecord(path) && now[path] == "" {
			t.Errorf("a further run left %s as:\n%s", path, now[path])
		}
	}
	if len(straysIn(now, want)) > 0 && w.args[0] == "use" {
		h.run(t, "install") // use had nothing left to edit, and any edit tidies up
		must(t, os.RemoveAll(h.path(recordsDir)))
	}
	if strays := straysIn(h.files(t), want); len(strays) > 0 {
		t.Errorf("a further run left %v", strays)
	}
}

// straysIn returns the files that no whole run leaves, and that could hold a credential or a record.
func straysIn(files, whole map[string]string) (strays []string) {
	for path, text := range files {
		// Whether a whole run caches a root's configuration depends on how many milliseconds old its files are.
		cached := filepath.Base(filepath.Dir(path)) == "configurations" && !strings.HasPrefix(filepath.Base(path), ".")
		if _, known := whole[path]; !known && !cached && (strings.Contains(text, "kept-token") || !isUsers(path)) {
			strays = append(strays, path)
		}
	}
	return strays
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}

func TestWritesUnderFaults(t *testing.T) {
	t.Parallel()
	for name, w := range writers {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			var recovered sync.Map
			for name, f := range map[string]fault{"killed": sigkill, "full disk": fullDisk} {
				t.Run(name, func(t *testing.T) {
					f.atEachStep(t, 1, func(t *testing.T) (home, stepCheck) { return w.prepare(t, f, &recovered) }, w.args)
				})
			}
			// Modes would not hold root back.
			t.Run("read-only", func(t *testing.T) {
				needPtrace(t, readOnly)
				h, check := w.prepare(t, readOnly, &recovered)
				before := h.files(t)
				step, end := readOnly.strike(t, h.command(w.args...), 1)
				if step == "" || !maps.Equal(h.files(t), before) {
					t.Error("the home was not read-only")
				}
				check(t, end)
			})
		})
	}
}
