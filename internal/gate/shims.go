package gate

import (
	"errors"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"kguard/internal/store/cache"
	"kguard/internal/token/issuer"
)

// shimNames are the programs that a shim stands in for. A shim is a link of that name which leads to kguard.
var shimNames = []string{"terraform", "tofu"}

// IsShimName reports whether kguard, started under this name, is a shim.
func IsShimName(program string) bool { return slices.Contains(shimNames, filepath.Base(program)) }

func isShim(path string) bool {
	target, err := filepath.EvalSymlinks(path)
	self, _ := os.Executable() // the name alone then tells
	return err == nil && (issuer.IsKguard(target) || target == self)
}

// programsCalled returns those on PATH that are no shims, in order.
func programsCalled(name string) (programs []string) {
	for _, dir := range filepath.SplitList(os.Getenv("PATH")) {
		path, _ := filepath.Abs(filepath.Join(dir, name)) // an empty one is not found
		if _, err := exec.LookPath(path); err == nil && !isShim(path) {
			programs = append(programs, path)
		}
	}
	return programs
}

// putShimsFirst has the command start Terraform through kguard. A shim with no program
// behind it would mislead whatever asks which one is installed, so each set has its own directory.
func (g *Gate) putShimsFirst() error {
	names := slices.DeleteFunc(slices.Clone(shimNames), func(name string) bool { return len(programsCalled(name)) == 0 })
	if !slices.ContainsFunc(names, func(name string) bool { return !shimComesFirst(name) }) {
		return nil
	}
	target, err := g.shimTarget()
	if err != nil {
		return err
	}
	dir := g.shimDir(append(names, target)...)
	if strings.ContainsRune(dir, os.PathListSeparator) {
		return errors.New("PATH cannot hold a path with a colon: " + dir)
	}
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	for _, name := range names {
		if err := os.Symlink(target, filepath.Join(dir, name)); err != nil && !errors.Is(err, fs.ErrExist) {
			return err
		}
	}
	return os.Setenv("PATH", dir+string(os.PathListSeparator)+os.Getenv("PATH"))
}

func shimComesFirst(name string) bool {
	path, err := exec.LookPath(name)
	return err == nil && isShim(path)
}

// shimTarget is not a version manager's own shim for kguard, which would go by the link's name.
func (g *Gate) shimTarget() (string, error) {
	if filepath.IsAbs(g.Self) {
		return g.Self, nil
	}
	return os.Executable()
}

// shimDir returns the directory for shims that these words describe.
func (g *Gate) shimDir(words ...string) string {
	return filepath.Join(g.Store.ExecShimsDir(), cache.Key(words)[:16])
}
