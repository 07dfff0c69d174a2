// Package release shows that what a released kguard wrote still works, and that nothing it offered is gone.
// Each release has a directory in testdata, which TestRecord made with that release's own code.
package release

import (
	"flag"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
	"github.com/rogpeppe/go-internal/txtar"

	"kguard/e2e/world"
)

var (
	record = flag.String("record", "", "write this checkout's samples and surface to testdata/`RELEASE`")
	binary = flag.String("kguard", "", "run the scripts with the program at this absolute `path`, in place of this checkout's")
)

func TestMain(m *testing.M) { world.Main(m, nil) }

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// eachRelease runs a test for every release, with its directory.
func eachRelease(t *testing.T, test func(t *testing.T, dir string)) {
	samples, err := filepath.Glob("testdata/*/samples.txtar")
	must(t, err)
	if len(samples) == 0 {
		t.Fatal("testdata has no release")
	}
	for _, path := range samples {
		dir := filepath.Dir(path)
		t.Run(filepath.Base(dir), func(t *testing.T) { test(t, dir) })
	}
}

func params(t *testing.T, dir string) testscript.Params {
	p := world.Params(dir)
	p.Cmds["credential"], p.Cmds["field"] = credential, field
	if *binary == "" {
		return p
	}
	program, err := os.ReadFile(*binary)
	must(t, err)
	bin, setup := t.TempDir(), p.Setup
	must(t, os.WriteFile(filepath.Join(bin, "kguard"), program, 0o700))
	p.Setup = func(env *testscript.Env) error {
		err := setup(env)
		env.Setenv("BINARY", filepath.Join(bin, "kguard"))
		env.Setenv("PATH", bin+":"+env.Getenv("PATH"))
		return err
	}
	return p
}

// TestSamples runs the scripts that all releases share, and those for what only this one stored.
// In them, `samples` lays out the home that the release left.
func TestSamples(t *testing.T) {
	eachRelease(t, func(t *testing.T, dir string) {
		samples, err := txtar.ParseFile(filepath.Join(dir, "samples.txtar"))
		must(t, err)
		shared, err := filepath.Glob("testdata/script/*.txtar")
		must(t, err)
		own, err := filepath.Glob(filepath.Join(dir, "script", "*.txtar"))
		must(t, err)
		p := params(t, "")
		p.Files = slices.Concat(shared, own)
		p.Cmds["samples"] = func(ts *testscript.TestScript, _ bool, _ []string) { unpack(ts, samples) }
		testscript.Run(t, p)
	})
}

// TestRecord runs testdata/record.txtar, in which `keep PATH...` saves files as the samples.
func TestRecord(t *testing.T) {
	if *record == "" {
		t.Skip("it runs only with -record")
	}
	dir := filepath.Join("testdata", *record)
	must(t, os.Mkdir(dir, 0o750)) // a release's samples are never made again
	must(t, os.WriteFile(filepath.Join(dir, "surface.txt"), []byte(strings.Join(surface(t), "\n")+"\n"), 0o600))
	p := params(t, "testdata")
	p.Cmds["keep"] = func(ts *testscript.TestScript, _ bool, paths []string) {
		ts.Check(os.WriteFile(filepath.Join(dir, "samples.txtar"), txtar.Format(pack(ts, paths)), 0o600))
	}
	testscript.Run(t, p)
}
