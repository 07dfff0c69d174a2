package kubeconfig

import (
	"reflect"
	"testing"
)

func TestGuardUserGuardsThatUserAlone(t *testing.T) {
	paths := listOf(t, personal, team, team)
	if _, err := GuardUser(paths, "absent", guardPath); err == nil {
		t.Error("guarded a user that no file defines")
	}
	before := must(Load(paths)).merged.AuthInfos
	for _, want := range []Action{Guarded, Unchanged} {
		if got := must(GuardUser(paths, "dev", guardPath)); got.Action != want {
			t.Errorf("got %+v, want %s", got, want)
		}
	}
	if after := must(Load(paths)).merged.AuthInfos; !IsGuard(after["dev"].Exec) || !reflect.DeepEqual(after["prod"], before["prod"]) {
		t.Errorf("got\n%s", onlyFile(t, paths[2]))
	}
	wantComments(t, paths[2], team)
	wantText(t, paths[1], personal)
	wantText(t, paths[3], team)
}
