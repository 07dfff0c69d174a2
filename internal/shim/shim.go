// Package shim owns the links named terraform and tofu that lead to kguard, and finding the programs behind them.
package shim

import (
	"errors"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"

	"github.com/google/renameio/v2"

	"kguard/internal/store/safefile"
	"kguard/internal/token/issuer"
)

// Names are the programs that a shim stands in for.
var Names = []string{"terraform", "tofu"}

// IsName reports whether kguard, started under this name, is a shim.
func IsName(program string) bool { return slices.Contains(Names, filepath.Base(program)) }

// Is reports whether the file at path is a shim.
func Is(path string) bool {
	target, err := filepath.EvalSymlinks(path)
	self, _ := os.Executable() // the name alone then tells
	return err == nil && (issuer.IsKguard(target) || target == self)
}

// Programs returns those of a name on PATH that are no shims, in order.
func Programs(name string) (programs []string) {
	for _, dir := range filepath.SplitList(os.Getenv("PATH")) {
		path, _ := filepath.Abs(filepath.Join(dir, name)) // an empty one is not found
		if _, err := exec.LookPath(path); err == nil && !Is(path) {
			programs = append(programs, path)
		}
	}
	return programs
}

// Installed returns the names that have a program. A shim with none behind it would mislead whatever asks which is installed.
func Installed() []string {
	return slices.DeleteFunc(slices.Clone(Names), func(name string) bool { return len(Programs(name)) == 0 })
}

// ComesFirst reports whether a shell would start a shim for that name.
func ComesFirst(name string) bool {
	path, err := exec.LookPath(name)
	return err == nil && Is(path)
}

// A Dir holds shims.
type Dir string

// UsersDir is the one that setup puts on PATH.
func UsersDir() Dir {
	return Dir(filepath.Join(safefile.BaseDir("XDG_DATA_HOME", ".local/share"), "kguard", "shims"))
}

// Lacks returns the installed programs that have no shim there which leads to kguard, whose path is self.
func (d Dir) Lacks(self string) []string {
	return slices.DeleteFunc(Installed(), func(name string) bool {
		to, _ := os.Readlink(d.Path(name)) // a missing one leads nowhere
		return to == target(self)
	})
}

// Make makes those.
func (d Dir) Make(self string) error {
	if slices.Contains([]byte(d), os.PathListSeparator) {
		return errors.New("PATH cannot hold a path with a colon: " + string(d))
	}
	if err := os.MkdirAll(string(d), 0o755); err != nil {
		return err
	}
	for _, name := range d.Lacks(self) {
		if err := renameio.Symlink(target(self), d.Path(name)); err != nil {
			return err
		}
	}
	return nil
}

// Links returns the names of the links that it has.
func (d Dir) Links() []string {
	return slices.DeleteFunc(slices.Clone(Names), func(name string) bool {
		info, err := os.Lstat(d.Path(name))
		return err != nil || info.Mode()&fs.ModeSymlink == 0
	})
}

// Path is that of a name's shim.
func (d Dir) Path(name string) string { return filepath.Join(string(d), name) }

// target is not a version manager's own shim for kguard, which would go by the link's name.
func target(self string) string {
	if !filepath.IsAbs(self) {
		self, _ = os.Executable() // the link then fails to be made
	}
	return self
}
