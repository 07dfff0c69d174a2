package daemon

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"testing"
	"time"
)

func TestLinkChainNamesEveryLinkOnTheWay(t *testing.T) {
	dir, err := filepath.EvalSymlinks(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	at := func(name string) string { return filepath.Join(dir, name) }
	if err := os.MkdirAll(at("dotfiles/kube"), 0o700); err != nil {
		t.Fatal(err)
	}
	for link, target := range map[string]string{".kube": at("dotfiles/kube"), "dotfiles/kube/config": "../missing/real", "loop": "loop"} {
		if err := os.Symlink(target, at(link)); err != nil {
			t.Fatal(err)
		}
	}
	want := []string{at(".kube"), at("dotfiles/kube/config"), at("dotfiles/missing/real")}
	if got := (fileKinds{}).linkChain(at(".kube/config")); !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
	if got := (fileKinds{}).linkChain(at("loop")); len(got) != maxLinks+1 {
		t.Errorf("a loop gave %d names", len(got))
	}
}

func TestAChangeWithNoEventIsNoticed(t *testing.T) {
	dir, err := filepath.EvalSymlinks(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	kubeconfig, changed, untouched := filepath.Join(dir, "kubeconfig"), newJob(nil), newJob(nil)
	w, err := newWatcher(&journal{}, func() []watched {
		return []watched{{path: kubeconfig, jobs: []*job{changed}}, {path: filepath.Join(dir, "terraform.tfstate"), jobs: []*job{untouched}}}
	})
	if err != nil {
		t.Fatal(err)
	}
	// That is as much as kqueue says of a file that comes after a protected entry.
	w.lossy = true
	if err := errors.Join(w.events.Remove(dir), os.WriteFile(kubeconfig, nil, 0o600)); err != nil {
		t.Fatal(err)
	}
	ctx, cancel := context.WithTimeout(t.Context(), 30*time.Second)
	var loop sync.WaitGroup
	loop.Go(func() { w.loop(ctx) })
	select {
	case <-changed.woken:
	case <-ctx.Done():
		t.Error("the change went unnoticed")
	}
	cancel()
	loop.Wait()
	if again := w.unreported(); len(untouched.woken) > 0 || len(again) > 0 {
		t.Errorf("another file's job was woken %d times, and %q would be reported again", len(untouched.woken), again)
	}
}
