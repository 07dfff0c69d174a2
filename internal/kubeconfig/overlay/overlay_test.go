package overlay

import (
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"k8s.io/client-go/tools/clientcmd"
	"k8s.io/client-go/tools/clientcmd/api"

	"kguard/e2e/sample"
	"kguard/internal/process"
	"kguard/internal/store"
)

const (
	steeredARN  = "arn:aws:eks:us-west-2:111122223333:cluster/dev"
	steeredHome = `current-context: tunnel # mine
clusters:
- name: ` + steeredARN + `
  cluster: {server: "https://ab.gr7.us-west-2.eks.amazonaws.com", certificate-authority-data: Y2E=}
- name: arn:aws:eks:us-west-2:111122223333:cluster/tunnel
  cluster: {server: "https://127.0.0.1:8443", certificate-authority-data: Y2E=}
contexts:
- name: dev
  context: {cluster: "` + steeredARN + `"}
- name: tunnel
  context: {cluster: "arn:aws:eks:us-west-2:111122223333:cluster/tunnel"}
`
)

func steeredToDev(t *testing.T) (all Dir, l Overlay, home string) {
	t.Setenv("XDG_RUNTIME_DIR", t.TempDir())
	t.Setenv("XDG_STATE_HOME", t.TempDir())
	all, home = Dir(t.TempDir()), sample.Save(t, steeredHome, 0o600)
	l = sample.Must(all.New(sample.Must(process.Find(os.Getpid())), "dev", []string{home}))
	return all, l, home
}

// writeAsATool changes an overlay in place.
func writeAsATool(t *testing.T, l Overlay, change func(*api.Config)) {
	config := sample.Must(clientcmd.LoadFromFile(l.Kubeconfig()))
	change(config)
	sample.NoError(t, clientcmd.WriteToFile(*config, l.Kubeconfig()))
}

func TestOverlaysCopiesNeverComeHome(t *testing.T) {
	all, l, home := steeredToDev(t)
	paths := []string{l.Kubeconfig(), home}
	if own := all.Own(paths); !slices.Equal(own, []string{home}) {
		t.Errorf("the user's own files are %q", own)
	}
	writeAsATool(t, l, func(c *api.Config) {
		if c.CurrentContext != "dev" || len(c.Clusters) != 1 || c.Clusters[steeredARN] == nil {
			t.Errorf("the overlay has %q and %v", c.CurrentContext, c.Clusters)
		}
	})
	recreated := strings.Replace(steeredHome, "ab.gr7", "cd.gr7", 1)
	sample.NoError(t, os.WriteFile(home, []byte(recreated), 0o600))

	sample.NoError(t, all.Collect(store.Open(), "kguard"))
	sample.NoError(t, all.Empty(store.Open(), "kguard", paths))
	sample.WantText(t, home, recreated)
	if c := sample.Must(clientcmd.LoadFromFile(l.Kubeconfig())); c.CurrentContext != "dev" || len(c.Clusters) != 0 {
		t.Errorf("the emptied overlay has %q and %v", c.CurrentContext, c.Clusters)
	}
}

func TestWhatAToolWritesToAnOverlayComesHome(t *testing.T) {
	all, l, home := steeredToDev(t)
	writeAsATool(t, l, func(c *api.Config) {
		c.Clusters[steeredARN].Server = "https://moved"
		c.CurrentContext, c.Contexts["fresh"] = "fresh", &api.Context{Cluster: steeredARN}
	})

	sample.NoError(t, os.WriteFile(home, []byte("{"), 0o600))
	if all.Collect(store.Open(), "kguard") == nil {
		t.Error("entries were moved to a file that does not parse")
	}
	sample.NoError(t, os.WriteFile(home, []byte(steeredHome), 0o600))
	sample.NoError(t, all.Collect(store.Open(), "kguard"))

	if c := sample.Must(clientcmd.LoadFromFile(home)); c.CurrentContext != "tunnel" || len(c.Contexts) != 3 || c.Clusters[steeredARN].Server != "https://moved" {
		t.Errorf("the user's file has %q, %v and %v", c.CurrentContext, c.Contexts, c.Clusters)
	}
	if c := sample.Must(clientcmd.LoadFromFile(l.Kubeconfig())); c.CurrentContext != "fresh" || len(c.Contexts)+len(c.Clusters) != 0 {
		t.Errorf("the overlay has %q, %v and %v", c.CurrentContext, c.Contexts, c.Clusters)
	}
}

func TestAnOverlayGoesOnceItIsOldAndItsOwnerHasEnded(t *testing.T) {
	all, owned, home := steeredToDev(t)
	recent := sample.Must(all.New(process.Process{}, "dev", []string{home}))
	old := sample.Must(all.New(process.Process{}, "dev", []string{home}))
	for _, l := range []Overlay{owned, old} {
		sample.NoError(t, os.Chtimes(string(l), time.Time{}, time.Now().Add(-2*lifetime)))
	}
	sample.NoError(t, all.Collect(store.Open(), "kguard"))
	for l, stays := range map[Overlay]bool{owned: true, recent: true, old: false} {
		if _, err := os.Stat(l.Kubeconfig()); (err == nil) != stays {
			t.Errorf("%s: want it kept: %v, got %v", l, stays, err)
		}
	}
}

func TestOverlaysDoNotPileUp(t *testing.T) {
	all, switched, home := steeredToDev(t)
	writeAsATool(t, switched, func(c *api.Config) { c.CurrentContext = "tunnel" })
	var given []Overlay
	for range 3 * maxAlike {
		given = append(given, sample.Must(all.New(sample.Must(process.Find(os.Getpid())), "dev", []string{home})))
	}
	if slices.Contains(given, switched) {
		t.Error("an overlay that was switched to another context was handed out again")
	}
	if distinct := slices.Compact(slices.Sorted(slices.Values(given[:maxAlike]))); len(distinct) != maxAlike {
		t.Errorf("the first %d commands got %d overlays", maxAlike, len(distinct))
	}
	if got := len(all.all()); got != maxAlike+1 {
		t.Errorf("there are %d overlays", got)
	}
}
