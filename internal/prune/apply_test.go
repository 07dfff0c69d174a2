package prune

import (
	"errors"
	"os"
	"strings"
	"testing"

	"kguard/e2e/sample"
	"kguard/internal/cluster"
	"kguard/internal/kubeconfig"
	"kguard/internal/kubeconfig/guard"
	"kguard/internal/store"
)

func prunerOf(t *testing.T, list string) Pruner {
	for _, name := range []string{"HOME", "XDG_STATE_HOME"} {
		t.Setenv(name, t.TempDir())
	}
	for _, name := range []string{"KUBECONFIG", "KUBE_CONFIG_PATH", "KUBE_CONFIG_PATHS"} {
		t.Setenv(name, "")
	}
	return Pruner{Paths: briefList(t, list), Store: store.Open(), Kguard: guardPath, Unattended: true}
}

func TestClustersThatShareAUserAreRestoredOneByOne(t *testing.T) {
	for context, want := range map[string]string{"a": "x=x a=x/u u *a", "b": "q=q b=q/u u *pruned-a"} {
		p := prunerOf(t, "x=x q=q a=x/u b=q/u u *a")
		sample.Must(kubeconfig.Edit(p.Paths[0], func(d *kubeconfig.Document) error {
			guard.Installer{Kguard: guardPath, All: true}.Install(d)
			return nil
		}))
		for _, o := range p.Apply([]Finding{findingOf("x", Remove), findingOf("q", Remove)}) {
			if o.Err != nil || !strings.Contains(names(o.Removed), "user:u user:u"+kubeconfig.HolderInfix) {
				t.Errorf("%s: removed %s, %v", o.Name, names(o.Removed), o.Err)
			}
		}
		wantList(t, p.Paths, "*pruned-a")

		if _, conflicts, err := Restore(p.Store, p.Paths, context); err != nil || len(conflicts) > 0 {
			t.Fatalf("conflicts %s, %v", names(conflicts), err)
		}
		sample.Must(kubeconfig.Edit(p.Paths[0], func(d *kubeconfig.Document) error {
			guard.Custody{}.Uninstall(d)
			return nil
		}))
		wantList(t, p.Paths, strings.TrimSuffix(want, "*pruned-a"))
	}
}

func TestOthersGoOnWithoutAClusterThatCannot(t *testing.T) {
	const locked = "z=z c=z/u"
	p := prunerOf(t, "x=x a=x/u u v q=q b=q/v changed=new d=changed/u spared=spared moved=moved |"+locked)
	sample.NoError(t, os.Chmod(p.Paths[1], 0o400))
	sample.NoError(t, p.Store.Spare(cluster.Cluster{Server: "https://spared"}))
	moved := findingOf("moved", Refresh)
	moved.Signs.Successor.Server = "https://there"

	got := p.Apply([]Finding{
		findingOf("changed", Remove), findingOf("spared", Remove), findingOf("z", Remove), findingOf("x", Remove), findingOf("q", Remove), moved,
	})
	for i, want := range []string{ErrChanged.Error(), ErrSpared.Error(), "read-only"} {
		if o := got[i]; o.Err == nil || !strings.Contains(o.Err.Error(), want) || len(o.Removed) > 0 {
			t.Errorf("%s: removed %s, %v", o.Name, names(o.Removed), o.Err)
		}
	}
	sample.NoError(t, errors.Join(got[3].Err, got[4].Err, got[5].Err))
	wantList(t, p.Paths, "u changed=new d=changed/u spared=spared moved=there |"+locked)
	if trash := sample.Must(p.Store.Trash()); len(trash) != 2 {
		t.Errorf("%d records in the trash, want those of x and q", len(trash))
	}
}

func TestAClusterThatChangesHalfWayGetsItsSharedUserBack(t *testing.T) {
	paths := briefList(t, "x=x q=q | a=x/u b=q/u u *b")
	b := batchOf(paths, nil, "x", "q")
	editNext(b)
	wantList(t, paths, "x=x q=q | *pruned-b")

	sample.NoError(t, os.WriteFile(paths[0], []byte(brief("x=x q=new")), 0))
	b.run()
	if x, q := b.items[0], b.items[1]; x.Err != nil || !errors.Is(q.Err, ErrChanged) {
		t.Errorf("x: %v; q: %v", x.Err, q.Err)
	}
	wantList(t, paths, "q=new | b=q/u u *b")
}

func TestEachFileIsWrittenOnce(t *testing.T) {
	paths := briefList(t, "w=w x=x a=w/t b=x/u t u *a | q=q z=z c=q/v d=z/v v *c")
	b := batchOf(paths, nil, "w", "x", "q", "z")
	for range paths {
		editNext(b)
	}
	wantList(t, paths, "*pruned-a | *pruned-c")
}
