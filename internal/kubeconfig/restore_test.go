package kubeconfig

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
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
			removed := must(Remove(paths, nil, "dead", dead, discardEntries))
			for i, words := range strings.Split(tc.now, "|") {
				noError(t, os.WriteFile(paths[i], []byte(brief(words)), 0))
			}
			restored, conflicts, err := Restore(paths, removed)
			if err != nil || names(conflicts) != tc.conflicts || names(slices.Concat(restored, conflicts)) != names(removed) {
				t.Errorf("restored %s, conflicts %s, %v", names(restored), names(conflicts), err)
			}
			wantList(t, paths, tc.after)
		})
	}
}

func TestRestoreComparesUsersUnguarded(t *testing.T) {
	for command, want := range map[string]string{"./login": "", "./other": "context:admin user:admin"} {
		paths := []string{tempKubeconfig(t, deadAndLive, 0o600)}
		removed := must(Remove(paths, nil, "dead", dead, discardEntries))
		noError(t, os.WriteFile(paths[0], []byte("users: [{name: admin, user: {exec: {"+execBeta+", command: "+command+"}}}]"), 0))
		must(Edit(paths[0], guardFile))
		_, conflicts, err := Restore(paths, removed)
		now := must(Load(paths)).merged
		if err != nil || names(conflicts) != want || !IsGuard(now.AuthInfos["admin"].Exec) || (now.Contexts["admin"] == nil) != (want != "") {
			t.Errorf("%s: conflicts %s, %v\n%s", command, names(conflicts), err, onlyFile(t, paths[0]))
		}
	}
}

func TestRestoreCreatesAFileAndTakesTheLaterVersion(t *testing.T) {
	path := filepath.Join(t.TempDir(), "gone", "config")
	_, conflicts, err := Restore(nil, []Entry{
		{path, KindUser, "u", "name: u\nuser: {token: old}\n"},
		{path, KindUser, "u", "name: u\nuser: {token: t}\n"},
	})
	if err != nil || len(conflicts) > 0 || must(os.Stat(path)).Mode() != 0o600 {
		t.Errorf("conflicts %v, %v", conflicts, err)
	}
	wantList(t, []string{path}, "u")
}

func TestRestoreRefusesADamagedEntry(t *testing.T) {
	paths := briefList(t, "v")
	for _, text := range []string{"", "name: u\nuser: {token: s3cret", "name: other\nuser: {token: s3cret}", "s3cret"} {
		_, _, err := Restore(paths, []Entry{{paths[0], KindCluster, "c", "name: c"}, {paths[0], KindUser, "u", text}})
		if err == nil || !strings.Contains(err.Error(), `user "u"`) || strings.Contains(err.Error(), "s3cret") {
			t.Errorf("%q: got %v", text, err)
		}
	}
	wantText(t, paths[0], brief("v"))
}
