package check

import (
	"encoding/json"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	_ "github.com/owenrumney/go-sarif/v3/pkg/report/v210/sarif" // its source has the schema
	"github.com/xeipuuv/gojsonschema"
)

// officialSchema returns the OASIS schema, which go-sarif has in a constant that it does not export.
// Its own Validate would judge what its types make of a log, and not the log.
func officialSchema(t *testing.T) *gojsonschema.Schema {
	t.Helper()
	dir, err := exec.Command("go", "list", "-f", "{{.Dir}}", "github.com/owenrumney/go-sarif/v3/pkg/report/v210/sarif").Output()
	if err != nil {
		t.Fatal(err)
	}
	source, err := os.ReadFile(filepath.Join(strings.TrimSpace(string(dir)), "schema.go"))
	if err != nil {
		t.Fatal(err)
	}
	schema, err := gojsonschema.NewSchema(gojsonschema.NewStringLoader(strings.Split(string(source), "`")[1]))
	if err != nil {
		t.Fatal(err)
	}
	return schema
}

func TestSARIF(t *testing.T) {
	schema := officialSchema(t)
	top, err := filepath.EvalSymlinks(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	t.Chdir(top)
	const odd = "a:b, 100% #1?\n"
	home := filepath.Join(top, odd)
	findings := []Finding{
		{Rule: "wrong-cluster", File: "main.tf", Line: 3, Cause: `{0} \[x](y)`, Error: "e", Fix: "f"},
		{Rule: "static-token", Note: true, Cause: "with no place"},
	}
	full := Tree{Strict: true, Roots: []Checked{{Report: Report{Findings: findings}, home: home, runDir: home}, unreadable(home, os.ErrPermission)}}.SARIF()
	clean := Tree{Roots: []Checked{{Complete: true, home: top, runDir: top}}}.SARIF()
	broken := clean
	broken.Version = "2"
	for _, c := range []struct {
		log   SARIF
		valid bool
	}{{full, true}, {clean, true}, {broken, false}} {
		text, err := json.Marshal(c.log)
		if err != nil {
			t.Fatal(err)
		}
		result, err := schema.Validate(gojsonschema.NewBytesLoader(text))
		if err != nil {
			t.Fatal(err)
		}
		if result.Valid() != c.valid {
			t.Errorf("want valid to be %t, got %v for %s", c.valid, result.Errors(), text)
		}
	}
	if full.Runs[0].Invocations[0].Successful || !clean.Runs[0].Invocations[0].Successful {
		t.Error("only a complete check is a successful one")
	}
	first := full.Runs[0].Results[0]
	if uri, err := url.Parse(first.Locations[0].Physical.Artifact.URI); err != nil || uri.Path != odd+"/main.tf" {
		t.Errorf("the path came back as %v, %v", uri, err)
	}
	if want := `{{0}} \\\[x\](y)`; !strings.HasPrefix(first.Message.Text, want) {
		t.Errorf("got %q, want it to start with %q", first.Message.Text, want)
	}
}
