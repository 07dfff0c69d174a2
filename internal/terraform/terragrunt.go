package terraform

import (
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"
)

// StackFile makes a directory a Terragrunt stack.
const StackFile = "terragrunt.stack.hcl"

const (
	unitFile  = "terragrunt.hcl"
	unitCache = ".terragrunt-cache"
)

// InUnit reports whether Terragrunt runs the root.
func (r *Root) InUnit() bool { return exists(filepath.Join(r.Home, unitFile)) }

// AwaitsGenerated reports whether Terragrunt may add providers and a backend to the code before Terraform runs.
func (r *Root) AwaitsGenerated() bool { return r.Run == nil && r.Dir == r.Home && r.InUnit() }

// isUnit reports whether dir is a unit whose code is elsewhere.
func isUnit(dir string) bool {
	return exists(filepath.Join(dir, unitFile)) && !hasEntry(dir, isConfigFile) && unitOf(dir) == dir
}

// unitOf returns the unit whose cache dir lies in, or else dir itself.
func unitOf(dir string) string {
	unit, _, _ := strings.Cut(dir, "/"+unitCache+"/")
	return unit
}

// RunDir returns where Terraform runs for a user who works in dir. For a
// Terragrunt unit that is the copy in its cache that was last prepared.
func RunDir(dir string) string {
	found, newest := dir, time.Time{}
	_ = filepath.WalkDir(filepath.Join(dir, unitCache), func(path string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.IsDir() {
			return nil
		}
		if name := entry.Name(); name == ".terraform" || name == ".git" {
			return fs.SkipDir
		}
		// Terragrunt copies the unit's files, with this list of them, to where it runs.
		info, err := os.Stat(filepath.Join(path, ".terragrunt-module-manifest"))
		if err != nil {
			return nil
		}
		if info.ModTime().After(newest) {
			found, newest = path, info.ModTime()
		}
		return fs.SkipDir
	})
	return found
}
