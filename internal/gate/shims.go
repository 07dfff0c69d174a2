package gate

import (
	"os"
	"path/filepath"
	"slices"

	"kguard/internal/shim"
	"kguard/internal/store/cache"
)

// putShimsFirst has the command start Terraform through kguard. Each set of installed programs has its own directory.
func (g *Gate) putShimsFirst() error {
	names := shim.Installed()
	if !slices.ContainsFunc(names, func(name string) bool { return !shim.ComesFirst(name) }) {
		return nil
	}
	dir := g.shimDir(append(names, g.Self)...)
	if err := shim.Dir(dir).Make(g.Self); err != nil {
		return err
	}
	return os.Setenv("PATH", dir+string(os.PathListSeparator)+os.Getenv("PATH"))
}

// shimDir returns the directory for shims that these words describe.
func (g *Gate) shimDir(words ...string) string {
	return filepath.Join(g.Store.ExecShimsDir(), cache.Key(words)[:16])
}
