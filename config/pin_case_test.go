package config

import (
	"os"
	"path/filepath"
	"testing"
)

func TestAPinMatchesAnotherCaseOnlyWhereThatIsIgnored(t *testing.T) {
	for _, ignored := range []bool{true, false} {
		top := t.TempDir()
		root, other := filepath.Join(top, "Infra"), filepath.Join(top, "infra")
		err := os.Mkdir(root, 0o700)
		if err == nil && ignored {
			err = os.Symlink("Infra", other)
		} else if err == nil {
			err = os.Mkdir(other, 0o700)
		}
		if os.IsExist(err) {
			t.Skip("this file system cannot hold names that differ only in case")
		} else if err != nil {
			t.Fatal(err)
		}
		pin := Pin{Path: "infra", Workspace: "default", File: filepath.Join(top, pinsName)}
		if pin.IsOnlyFor(Place{Dir: root, Workspace: "default"}) != ignored {
			t.Errorf("case ignored: %t, but not by IsOnlyFor", ignored)
		}
		for _, pin.Path = range []string{"infra", "inf*"} {
			if pin.Lists(root) != ignored || !pin.Lists(other) {
				t.Errorf("case ignored: %t; %s lists Infra: %t, and infra: %t", ignored, pin.Path, pin.Lists(root), pin.Lists(other))
			}
		}
	}
}
