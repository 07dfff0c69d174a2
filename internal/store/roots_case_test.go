package store

import (
	"os"
	"path/filepath"
	"testing"

	"kguard/internal/cluster"
	"kguard/internal/terraform"
)

func TestARecordUnderAnotherCaseIsFoundOnlyWhereThatIsIgnored(t *testing.T) {
	for _, ignored := range []bool{true, false} {
		s, top := Store{dir: t.TempDir()}, t.TempDir()
		err := os.Mkdir(filepath.Join(top, "Infra"), 0o700)
		if other := filepath.Join(top, "infra"); err == nil && ignored {
			err = os.Symlink("Infra", other)
		} else if err == nil {
			err = os.Mkdir(other, 0o700)
		}
		if os.IsExist(err) {
			t.Skip("this file system cannot hold names that differ only in case")
		} else if err != nil {
			t.Fatal(err)
		}
		open := func(name, workspace string) *terraform.Root {
			root, err := terraform.OpenRoot(filepath.Join(top, name), []string{"TF_WORKSPACE=" + workspace})
			if err != nil {
				t.Fatal(err)
			}
			return root
		}
		if err := s.UpdateRoot(open("infra", "dev"), func(r *RootRecord) { r.Remembered = []cluster.Memory{{}} }); err != nil {
			t.Fatal(err)
		}
		if record, _ := s.RecordOf(open("Infra", "prod")); record.Home != "" {
			t.Errorf("another workspace got %+v", record)
		}
		root := open("Infra", "dev")
		if record, err := s.RecordOf(root); err != nil || (len(record.Remembered) == 1) != ignored {
			t.Errorf("case ignored: %t; got %+v, %v", ignored, record, err)
		}
		if all := s.Roots(); len(all) != 1 || (all[0].Key == root.ID) != ignored {
			t.Errorf("case ignored: %t; the records are %+v", ignored, all)
		}
	}
}
