package kubeconfig

import (
	"os"
	"strings"
	"testing"

	"kguard/e2e/sample"
)

func TestSwitchWritesTheFirstFileThatExists(t *testing.T) {
	paths := sample.ListOf(t, sample.Personal, sample.Team)
	sample.NoError(t, Switch(paths, "prod"))
	if err := Switch(paths, "absent"); err == nil {
		t.Error("switched to a context that no file defines")
	}
	sample.WantText(t, paths[1], sample.Personal)

	sample.NoError(t, Switch(paths, "on"))
	sample.WantText(t, paths[1], sample.Personal+"current-context: \"on\"\n")
	sample.WantText(t, paths[2], sample.Team)
	if _, err := os.Stat(paths[0]); err == nil || sample.Must(Load(paths)).merged.CurrentContext != "on" {
		t.Error("the missing file was made, or the switch is not in force")
	}

	sample.NoError(t, Switch(paths[2:], "on"))
	sample.WantComments(t, paths[2], sample.Team)
	if got := sample.OnlyFile(t, paths[2]); !strings.Contains(got, `current-context: "on" # careful`) {
		t.Errorf("got\n%s", got)
	}
}
