package startup

import (
	"embed"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"kguard/internal/escape"
	"kguard/internal/store/safefile"
)

// Version managers put their own directories first on PATH again whenever the directory changes. So a
// hook comes back at each prompt and after each cd, and also makes the shim for a program that has just appeared.
//
//go:embed hook.*sh
var hooks embed.FS

var hookNames = []string{"hook.sh", "hook.bash", "hook.zsh", "hook.fish"}

// Hooks are the scripts that start-up files read. They lie beside the directory of the shims.
type Hooks struct{ Shims, Kguard string }

func (h Hooks) path(name string) string { return filepath.Join(filepath.Dir(h.Shims), name) }

func quoteFor(hook, word string) string {
	if hook == "hook.fish" {
		return "'" + strings.NewReplacer(`\`, `\\`, `'`, `\'`).Replace(word) + "'"
	}
	return escape.Command(word)
}

func (h Hooks) text(name string) string {
	text, _ := hooks.ReadFile(name) // it is part of the binary
	return strings.NewReplacer("@SHIMS@", quoteFor(name, h.Shims), "@KGUARD@", quoteFor(name, h.Kguard), "@BASH@", quoteFor(name, h.path("hook.bash"))).Replace(string(text))
}

// Write writes them.
func (h Hooks) Write() error {
	for _, name := range hookNames {
		if err := safefile.WritePrivate(h.path(name), []byte(h.text(name))); err != nil {
			return err
		}
	}
	return nil
}

// AreCurrent reports whether they are as Write would leave them.
func (h Hooks) AreCurrent() bool {
	for _, name := range hookNames {
		if text, _ := safefile.ReadFile(h.path(name), maxFile); string(text) != h.text(name) {
			return false
		}
	}
	return true
}

// Remove removes them.
func (h Hooks) Remove() error {
	for _, name := range hookNames {
		if err := os.Remove(h.path(name)); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	return nil
}

// Line returns what a start-up file gets. Dotfiles are shared, so it goes by $HOME, and does nothing on a machine without kguard.
func (h Hooks) Line(f File) string {
	path := quoteFor(f.hook, h.path(f.hook))
	if rest, ok := strings.CutPrefix(h.path(f.hook), safefile.ExpandHome("~")+"/"); ok {
		path = `"$HOME"/` + quoteFor(f.hook, rest)
	}
	if f.hook == "hook.fish" {
		return "if test -r " + path + "; source " + path + "; end\n"
	}
	return "if [ -r " + path + " ]; then . " + path + "; fi\n"
}
