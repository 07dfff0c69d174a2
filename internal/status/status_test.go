package status_test

import (
	"encoding/base64"
	"fmt"
	"os"
	"slices"
	"testing"

	"kguard/config"
	"kguard/e2e/standin"
	"kguard/e2e/world"
	"kguard/internal/evidence"
	"kguard/internal/process"
	"kguard/internal/status"
	"kguard/internal/store"
)

func TestMain(m *testing.M) { world.Main(m, nil) }

func gather(t *testing.T) status.Report {
	t.Helper()
	settings, err := config.Load()
	must(t, err)
	setup := evidence.Setup{Settings: settings, Store: store.Open()}
	report, _, err := status.Judge(evidence.InDir(t.Context(), setup, ".", evidence.AtRest))
	must(t, err)
	report.Contexts = status.Contexts(t.Context(), setup)
	return report
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// A row is what the tests compare of a context.
type row struct {
	name             string
	current, guarded bool
	endpoint, eks    string
}

func rows(t *testing.T, report status.Report) (all []row) {
	for _, c := range report.Contexts {
		if c.Guarded != (c.Unguarded == "") {
			t.Errorf("%s is guarded: %t, with the reason %q", c.Name, c.Guarded, c.Unguarded)
		}
		all = append(all, row{c.Name, c.Current, c.Guarded, string(c.Endpoint), string(c.EKS)})
	}
	return all
}

const contexts = `current-context: dev
clusters:
- {name: dev, cluster: {server: %[1]q, certificate-authority-data: %[2]s}}
- {name: rotated, cluster: {server: %[1]q, certificate-authority-data: %[3]s}}
- {name: "arn:aws:eks:us-west-2:111122223333:cluster/gone", cluster: {server: "https://%[4]s"}}
- {name: teleport, cluster: {server: "https://teleport.example.test", proxy-url: "http://127.0.0.1:1"}}
contexts:
- {name: dev, context: {cluster: dev, user: guarded}}
- {name: gone, context: {cluster: "arn:aws:eks:us-west-2:111122223333:cluster/gone", user: plain}}
- {name: rotated, context: {cluster: rotated, user: robot}}
- {name: tsh-a, context: {cluster: teleport, user: tsh-a}}
- {name: tsh-b, context: {cluster: teleport, user: tsh-b}}
users:
- name: guarded
  user: {exec: {apiVersion: %[5]s, provideClusterInfo: true, command: kguard, args: [token, --, aws, eks, get-token, --cluster-name, dev]}}
- name: plain
  user: {exec: {apiVersion: %[5]s, command: aws, args: [--region, us-west-2, eks, get-token, --cluster-name, gone]}}
- name: robot
  user: {token: robot-token}
- name: tsh-a
  user: {exec: {apiVersion: %[5]s, command: tsh, args: [kube, credentials, --kube-cluster=a]}}
- name: tsh-b
  user: {exec: {apiVersion: %[5]s, command: tsh, args: [kube, credentials, --kube-cluster=b]}}
`

func TestTableOfContexts(t *testing.T) {
	dev, err := standin.NewAPIServer(world.Enter(t, nil), world.Region, world.TokenFor("dev"))
	must(t, err)
	t.Cleanup(dev.Close)
	otherCA, err := standin.NewCA()
	must(t, err)
	encode := base64.StdEncoding.EncodeToString
	must(t, os.Mkdir(".kube", 0o700))
	must(t, os.WriteFile(".kube/config", fmt.Appendf(nil, contexts,
		dev.URL, encode(dev.CA.PEM), encode(otherCA.PEM), standin.EKSHostname(world.Region), "client.authentication.k8s.io/v1beta1"), 0o600))

	want := []row{
		{name: "dev", current: true, guarded: true, endpoint: "alive"},
		{name: "gone", endpoint: "no-such-host", eks: "destroyed"},
		{name: "rotated", endpoint: "untrusted"},
		{name: "tsh-a", endpoint: "proxied"},
		{name: "tsh-b", endpoint: "proxied"},
	}
	if got := rows(t, gather(t)); !slices.Equal(got, want) {
		t.Errorf("got\n%+v\nwant\n%+v", got, want)
	}

	// A plugin that only warns guards nothing.
	t.Setenv("KGUARD_MODE", "warn")
	want[0].guarded = false
	if got := rows(t, gather(t)); !slices.Equal(got, want) {
		t.Errorf("in warn mode, got\n%+v\nwant\n%+v", got, want)
	}

	if asked := dev.Requests(); len(asked) > 0 {
		t.Errorf("status went beyond a handshake: %v", asked)
	}
}

func TestDaemonRow(t *testing.T) {
	self, err := process.Find(os.Getpid())
	must(t, err)
	for name, c := range map[string]struct {
		process string
		running bool
	}{
		"running": {self.ID(), true},
		"ended, and its process ID was used again": {self.ID() + "0", false},
	} {
		t.Run(name, func(t *testing.T) {
			world.Enter(t, nil)
			must(t, store.Open().UpdateDaemon(func(d *store.Daemon) {
				d.PID, d.Process = self.PID, c.process
				d.Last = &store.Change{Action: "pruned", Subject: "dev"}
				d.Warnings, d.Problems = []store.Warning{{Context: "prod"}}, []string{"the kubeconfig is locked"}
			}))
			got := gather(t).Daemon
			if got.Running != c.running || (got.PID == self.PID) != c.running || got.Last == nil || got.Last.Subject != "dev" {
				t.Errorf("got %+v", got)
			}
			if (len(got.Warnings) == 1) != c.running || (len(got.Problems) == 1) != c.running {
				t.Errorf("only a daemon that runs has warnings and problems, but got %+v", got)
			}
		})
	}
}

func TestDamagedDaemonRecordSaysNothing(t *testing.T) {
	world.Enter(t, map[string]string{".local/state/kguard/daemon.json": `{"version":1,"record":{"pid":`})
	if got := gather(t).Daemon; got.Running || got.Last != nil || got.Warnings == nil || got.Problems == nil {
		t.Errorf("got %#v, want no daemon, and lists that are empty in JSON", got)
	}
}
