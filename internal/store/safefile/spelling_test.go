package safefile

import (
	"os"
	"path/filepath"
	"testing"
)

func TestADirectoryHasOneSpellingOnlyWhereCaseIsIgnored(t *testing.T) {
	top, err := RealDir(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	at := func(name string) string { return filepath.Join(top, name) }
	for _, dir := range []string{"one/Infra/2/dev", "two/Infra", "two/infra", "two/INFRA"} {
		if err := os.MkdirAll(at(dir), 0o700); err != nil {
			t.Fatal(err)
		}
	}
	// Links answer to the other spellings, as a file system that ignores case does.
	for link, target := range map[string]string{"one/infra": "Infra", "one/INFRA": "Infra", "one/Infra/2/DEV": "dev"} {
		if err := os.Symlink(target, at(link)); os.IsExist(err) {
			t.Skip("this file system cannot hold names that differ only in case")
		} else if err != nil {
			t.Fatal(err)
		}
	}
	for given, want := range map[string]string{
		"one/infra/2/DEV": "one/Infra/2/dev", "one/INFRA": "one/Infra", "one/Infra": "one/Infra", "one/infra/Gone": "one/Infra/Gone",
		"two/infra": "two/infra", "two/Infra": "two/Infra",
	} {
		if got := Spelled(at(given)); got != at(want) {
			t.Errorf("%s is spelled %s, want %s", given, got, want)
		}
	}
	if !SamePath(at("one/infra"), at("one/Infra")) || SamePath(at("two/infra"), at("two/Infra")) {
		t.Error("only the paths in one are the same")
	}
}
