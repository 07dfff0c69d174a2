package guard

import (
	"reflect"
	"testing"

	"kguard/e2e/sample"
	"kguard/internal/kubeconfig"
)

func TestGuardUserGuardsThatUserAlone(t *testing.T) {
	paths := sample.ListOf(t, sample.Personal, sample.Team, sample.Team)
	if _, err := (Installer{Kguard: guardPath}).InstallUser(paths, "absent"); err == nil {
		t.Error("guarded a user that no file defines")
	}
	before := merged(paths).AuthInfos
	for _, want := range []Action{Guarded, Unchanged} {
		if got := sample.Must(Installer{Kguard: guardPath}.InstallUser(paths, "dev")); got.Action != want {
			t.Errorf("got %+v, want %s", got, want)
		}
	}
	if after := merged(paths).AuthInfos; !kubeconfig.IsGuard(after["dev"]) || !reflect.DeepEqual(after["prod"], before["prod"]) {
		t.Errorf("got\n%s", sample.OnlyFile(t, paths[2]))
	}
	sample.WantComments(t, paths[2], sample.Team)
	sample.WantText(t, paths[1], sample.Personal)
	sample.WantText(t, paths[3], sample.Team)
}
