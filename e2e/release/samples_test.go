package release

import (
	"crypto/sha256"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"time"

	"github.com/rogpeppe/go-internal/testscript"
	"github.com/rogpeppe/go-internal/txtar"
)

// releasedKey names a root's record as 0d605d0 did. It is a copy, so that a change
// of the product's formula fails here unless the old records are still found.
func releasedKey(home, backend, workspace, location string) string {
	sum := sha256.Sum256(fmt.Appendf(nil, "%q %q %q%s", home, backend, workspace, location))
	return fmt.Sprintf("%x", sum[:12])
}

// A blank is a placeholder in the samples, and what it stands for in one script.
type blank struct{ name, value string }

func blanks(ts *testscript.TestScript) []blank {
	work := ts.Getenv("WORK")
	terraform, err := exec.LookPath("terraform")
	ts.Check(err)
	all := []blank{
		{"@TERRAFORM@", terraform},
		{"@BINARY@", ts.Getenv("BINARY")},
		{"@WORK@", work},
		{"@pulled_KEY@", releasedKey(filepath.Join(work, "pulled"), "s3", "default", ` bucket="states" key="root"`)},
	}
	for _, root := range []string{"first", "pinned", "proved"} {
		all = append(all, blank{"@" + root + "_KEY@", releasedKey(filepath.Join(work, root), "local", "default", "")})
	}
	for _, id := range []string{"dev", "prod", "gone", "spared"} {
		all = append(all, blank{"@" + id + "_URL@", ts.Getenv(id + "_URL")}, blank{"@" + id + "_CA@", ts.Getenv(id + "_CA")})
	}
	return all
}

// Records expire, so their times are blanks too: one for the past, and one for the end of an unlock.
const (
	timeBlank  = "@TIME@"
	laterBlank = "@LATER@"
)

func blankOfTime(text string) string {
	if at, err := time.Parse(time.RFC3339, text); err == nil && at.After(time.Now()) {
		return laterBlank
	}
	return timeBlank
}

var timestamp = regexp.MustCompile(`\d{4}-\d\d-\d\dT[\d:.]+(Z|[+-]\d\d:\d\d)`)

// pack collects the files at and below the paths, with blanks for all that differs between runs.
func pack(ts *testscript.TestScript, paths []string) *txtar.Archive {
	blankOut := func(text string) string {
		for _, b := range blanks(ts) {
			text = strings.ReplaceAll(text, b.value, b.name)
		}
		return timestamp.ReplaceAllStringFunc(text, blankOfTime)
	}
	samples := &txtar.Archive{Comment: []byte("A home as testdata/record.txtar left it. Do not edit it.\n")}
	for _, top := range paths {
		ts.Check(fs.WalkDir(os.DirFS(ts.Getenv("WORK")), top, func(path string, entry fs.DirEntry, err error) error {
			if err == nil && !entry.IsDir() {
				samples.Files = append(samples.Files, txtar.File{Name: blankOut(path), Data: []byte(blankOut(ts.ReadFile(path)))})
			}
			return err
		}))
	}
	return samples
}

// unpack writes the samples into the script's home, with its paths and clusters, as if made an hour ago.
func unpack(ts *testscript.TestScript, samples *txtar.Archive) {
	now := time.Now().UTC()
	pairs := []string{
		timeBlank, now.Add(-time.Hour).Format(time.RFC3339Nano),
		laterBlank, now.Add(time.Hour).Format(time.RFC3339Nano),
	}
	for _, b := range blanks(ts) {
		if b.value == "" {
			ts.Fatalf("the script has nothing to put for %s", b.name)
		}
		pairs = append(pairs, b.name, b.value)
	}
	fill := strings.NewReplacer(pairs...)
	for _, file := range samples.Files {
		path := filepath.Join(ts.Getenv("WORK"), fill.Replace(file.Name))
		ts.Check(os.MkdirAll(filepath.Dir(path), 0o700))
		ts.Check(os.WriteFile(path, []byte(fill.Replace(string(file.Data))), 0o600))
	}
}
