package startup

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestRemoveGivesAFileBackByteForByte(t *testing.T) {
	for _, original := range []string{"", "alias k=kubectl\n", "no end of line", "crlf\r\n", "\ufeffmarked\n\n\n", "latin \xe9\n"} {
		dir := t.TempDir()
		f, target := File{Path: filepath.Join(dir, ".bashrc")}, filepath.Join(dir, "dotfiles")
		must(t, os.WriteFile(target, []byte(original), 0o640))
		must(t, os.Symlink("dotfiles", f.Path))
		for i, lines := range []string{"old\n", "new\n", "new\n"} {
			if changes, err := f.Add(lines, false); err != nil || changes != (i < 2) {
				t.Fatalf("%q, step %d: %t, %v", original, i, changes, err)
			}
		}
		if text, _ := os.ReadFile(target); !strings.HasPrefix(string(text), original) || strings.Count(string(text), begin) != 1 || strings.Contains(string(text), "old") {
			t.Errorf("%q became %q", original, text)
		}
		_, err := f.Remove(false)
		must(t, err)
		text, _ := os.ReadFile(target)
		info, _ := os.Stat(target)
		if _, err := os.Readlink(f.Path); err != nil || string(text) != original || info.Mode().Perm() != 0o640 {
			t.Errorf("%q came back as %q, with mode %v; its link: %v", original, text, info.Mode(), err)
		}
	}
}

func TestAFileThatWasMadeGoesUnlessTheUserHasAddedToIt(t *testing.T) {
	for _, added := range []string{"", "mine\n"} {
		f := File{Path: filepath.Join(t.TempDir(), "fish", "config.fish")}
		_, err := f.Add("lines\n", false)
		must(t, err)
		text, _ := os.ReadFile(f.Path)
		must(t, os.WriteFile(f.Path, append(text, added...), 0o600))
		_, err = f.Remove(false)
		must(t, err)
		if text, err := os.ReadFile(f.Path); string(text) != added || (err == nil) != (added != "") {
			t.Errorf("with %q added, it has %q: %v", added, text, err)
		}
	}
}

func TestAFileWithADamagedMarkerIsLeftAlone(t *testing.T) {
	for _, text := range []string{begin + "\nmine\n", "mine\n" + end + "\n", begin + "\nmine\n" + Marked("", "lines\n")} {
		f := File{Path: filepath.Join(t.TempDir(), ".zshrc")}
		must(t, os.WriteFile(f.Path, []byte(text), 0o600))
		_, addErr := f.Add("lines\n", false)
		_, removeErr := f.Remove(false)
		if now, _ := os.ReadFile(f.Path); addErr == nil || removeErr == nil || string(now) != text {
			t.Errorf("%q became %q: %v, %v", text, now, addErr, removeErr)
		}
	}
}

func TestTheHookMovesTheShimsOnlyPastAnotherTerraform(t *testing.T) {
	t.Setenv("HOME", t.TempDir())
	manager := t.TempDir()
	must(t, os.WriteFile(filepath.Join(manager, "terraform"), nil, 0o700))
	h := Hooks{Shims: filepath.Join(os.Getenv("HOME"), "it's $(a) *dir", "shims"), Kguard: "true"}
	must(t, h.Write())
	script := "set -eu; PATH=/a:/b\n" + h.Line(File{hook: "hook.sh"}) + `PATH=/x:$PATH; _kguard_shims; echo "$PATH"
PATH=` + manager + `:$PATH; false && true; _kguard_shims; echo "$PATH"`
	for _, shell := range []string{"sh", "bash"} {
		out, err := exec.Command(shell, "-c", script).CombinedOutput()
		if want := "/x:" + h.Shims + ":/a:/b\n" + h.Shims + ":" + manager + ":/x:/a:/b\n"; err != nil || string(out) != want {
			t.Errorf("%s printed %q, want %q: %v", shell, out, want, err)
		}
	}
}
