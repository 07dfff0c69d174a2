package store

import (
	"os"
	"path/filepath"
	"testing"

	"kguard/internal/cluster"
	"kguard/internal/terraform"
)

func TestASharedRecordGoesToTheStateOfItsLineage(t *testing.T) {
	s, dir := Store{dir: t.TempDir()}, t.TempDir()
	if err := os.WriteFile(filepath.Join(dir, "terraform.tfstate"), []byte(`{"backend":{"type":"http"}}`), 0o600); err != nil {
		t.Fatal(err)
	}
	open := func(address string) *terraform.Root {
		root, err := terraform.OpenRoot(dir, []string{"TF_DATA_DIR=.", "TF_HTTP_ADDRESS=" + address})
		if err != nil {
			t.Fatal(err)
		}
		return root
	}
	state := terraform.State{Lineage: "dev", Serial: 1}
	if err := s.UpdateRoot(open(""), func(r *RootRecord) { r.State, r.Remembered = state, []cluster.Memory{{}} }); err != nil {
		t.Fatal(err)
	}

	for _, other := range []terraform.State{{}, {Lineage: "prod", Serial: 1}} {
		if _, ok := s.Inherit(open("http://h/prod"), other); ok {
			t.Errorf("the state of lineage %q got the record of dev", other.Lineage)
		}
	}
	dev := open("http://h/dev")
	if record, ok := s.Inherit(dev, state); !ok || len(record.Remembered) != 1 {
		t.Errorf("dev got %+v, want its memory", record)
	}
	if all := s.Roots(); len(all) != 1 || all[0].Key != dev.ID || len(all[0].Remembered) != 1 {
		t.Errorf("the records are %+v, want one, under dev's key", all)
	}
}
