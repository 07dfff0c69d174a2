package prune

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"kguard/e2e/sample"
	"kguard/internal/kubeconfig"
	"kguard/internal/kubeconfig/guard"
)

func TestRestore(t *testing.T) {
	const all = "dead=dead a=dead/u u"
	for name, tc := range map[string]struct{ now, after, conflicts string }{
		"beside newer entries":     {"live=live b=live/v v *b |", all + " live=live b=live/v v *b |", ""},
		"the same in another file": {"| dead=dead u", "a=dead/u | dead=dead u", ""},
		"a newer cluster":          {"dead=new |", "dead=new u |", "cluster:dead context:a"},
		"one in a later file":      {"| dead=new", "u | dead=new", "cluster:dead context:a"},
		"a newer context":          {"a=live/v |", "dead=dead a=live/v u |", "context:a"},
	} {
		t.Run(name, func(t *testing.T) {
			paths := briefList(t, all+"|")
			removed := sample.Must(remove(paths, nil, "dead", dead, discardEntries))
			for i, words := range strings.Split(tc.now, "|") {
				sample.NoError(t, os.WriteFile(paths[i], []byte(brief(words)), 0))
			}
			restored, conflicts, err := putBack(paths, removed)
			if err != nil || names(conflicts) != tc.conflicts || names(slices.Concat(restored, conflicts)) != names(removed) {
				t.Errorf("restored %s, conflicts %s, %v", names(restored), names(conflicts), err)
			}
			wantList(t, paths, tc.after)
		})
	}
}

func TestRestoreComparesUsersUnguarded(t *testing.T) {
	for command, want := range map[string]string{"./login": "", "./other": "context:admin user:admin"} {
		paths := []string{sample.Save(t, deadAndLive, 0o600)}
		removed := sample.Must(remove(paths, nil, "dead", dead, discardEntries))
		sample.NoError(t, os.WriteFile(paths[0], []byte("users: [{name: admin, user: {exec: {"+sample.ExecBeta+", command: "+command+"}}}]"), 0))
		sample.Must(kubeconfig.Edit(paths[0], func(d *kubeconfig.Document) error {
			guard.Installer{Kguard: guardPath}.Install(d)
			return nil
		}))
		_, conflicts, err := putBack(paths, removed)
		now := meaning(sample.OnlyFile(t, paths[0]))
		if err != nil || names(conflicts) != want || !kubeconfig.IsGuard(now.AuthInfos["admin"]) || (now.Contexts["admin"] == nil) != (want != "") {
			t.Errorf("%s: conflicts %s, %v\n%s", command, names(conflicts), err, sample.OnlyFile(t, paths[0]))
		}
	}
}

func TestRestoreCreatesAFileAndTakesTheLaterVersion(t *testing.T) {
	path := filepath.Join(t.TempDir(), "gone", "config")
	_, conflicts, err := putBack(nil, []kubeconfig.Entry{
		{File: path, Kind: kubeconfig.KindUser, Name: "u", YAML: "name: u\nuser: {token: old}\n"},
		{File: path, Kind: kubeconfig.KindUser, Name: "u", YAML: "name: u\nuser: {token: t}\n"},
	})
	if err != nil || len(conflicts) > 0 || sample.Must(os.Stat(path)).Mode() != 0o600 {
		t.Errorf("conflicts %v, %v", conflicts, err)
	}
	wantList(t, []string{path}, "u")
}

func TestRestoreRefusesADamagedEntry(t *testing.T) {
	paths := briefList(t, "v")
	for _, text := range []string{"", "name: u\nuser: {token: s3cret", "name: other\nuser: {token: s3cret}", "s3cret"} {
		_, _, err := putBack(paths, []kubeconfig.Entry{{File: paths[0], Kind: kubeconfig.KindCluster, Name: "c", YAML: "name: c"}, {File: paths[0], Kind: kubeconfig.KindUser, Name: "u", YAML: text}})
		if err == nil || !strings.Contains(err.Error(), `user "u"`) || strings.Contains(err.Error(), "s3cret") {
			t.Errorf("%q: got %v", text, err)
		}
	}
	sample.WantText(t, paths[0], brief("v"))
}
