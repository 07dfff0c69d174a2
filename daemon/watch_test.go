package daemon

import (
	"os"
	"path/filepath"
	"slices"
	"testing"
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
	if got := linkChain(at(".kube/config")); !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
	if got := linkChain(at("loop")); len(got) != maxLinks+1 {
		t.Errorf("a loop gave %d names", len(got))
	}
}
