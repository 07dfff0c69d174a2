package terraform

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestKeyTellsStatesApartAndIgnoresCredentials(t *testing.T) {
	type setup struct{ config, env string }
	for _, c := range []struct {
		backend string
		a, b    setup
		same    bool
	}{
		{"http", setup{env: "TF_HTTP_ADDRESS=http://h/dev"}, setup{env: "TF_HTTP_ADDRESS=http://h/prod"}, false},
		{"http", setup{env: "TF_HTTP_ADDRESS=http://h/?state=dev"}, setup{env: "TF_HTTP_ADDRESS=http://h/?state=prod"}, false},
		{"http", setup{config: `"address":"http://me:hunter2@h/dev?token=hunter2"`}, setup{config: `"address":"http://h/dev"`}, true},
		{"http", setup{`"address":"http://h/dev"`, "TF_HTTP_ADDRESS=http://h/prod"}, setup{config: `"address":"http://h/dev"`}, true},
		{"s3", setup{env: "TF_HTTP_ADDRESS=http://h/dev"}, setup{}, true},
		{"pg", setup{env: "PG_CONN_STR=postgres://h/dev"}, setup{env: "PG_CONN_STR=postgres://h/prod"}, false},
		{"pg", setup{env: "PG_CONN_STR=dbname=dev password=hunter2"}, setup{env: "PG_CONN_STR=dbname=dev password=other"}, true},
		{"pg", setup{config: `"conn_str":"dbname=dev"`}, setup{config: `"conn_str":"dbname=prod"`}, false},
		{"cloud", setup{env: "TF_CLOUD_ORGANIZATION=a"}, setup{env: "TF_CLOUD_ORGANIZATION=b"}, false},
		{"remote", setup{config: `"workspaces":{"name":"dev"}`}, setup{config: `"workspaces":{"name":"prod"}`}, false},
	} {
		dir := t.TempDir()
		key := func(s setup) string {
			record := `{"backend":{"type":"` + c.backend + `","config":{` + s.config + `}}}`
			if err := os.WriteFile(filepath.Join(dir, recordFile), []byte(record), 0o600); err != nil {
				t.Fatal(err)
			}
			root, err := OpenRoot(dir, []string{"TF_DATA_DIR=.", s.env})
			if err != nil {
				t.Fatal(err)
			}
			if kept, _ := json.Marshal(root.Selection); strings.Contains(string(kept), "hunter2") {
				t.Errorf("%v: the selection has the password", s)
			}
			return root.ID
		}
		if same := key(c.a) == key(c.b); same != c.same {
			t.Errorf("%s: %v and %v have the same key: %t, want %t", c.backend, c.a, c.b, same, c.same)
		}
	}
}
