package terraform

import (
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"kguard/internal/store/safefile"
	"kguard/internal/terraform/eval"
)

// Found is a directory of Terraform code that no other calls, or one that could not be listed.
type Found struct {
	Dir string
	// Shared is set if it looks like a module for others to call: it has
	// variables or outputs, and no backend, provider block or trace of a run.
	Shared bool
	Err    error
}

// Find returns the roots and Terragrunt units in and below top, in the order of their paths. It follows no link.
func Find(top string) []Found {
	found := walk(top)
	outlines, unread := make([]eval.Outline, len(found)), make([]error, len(found))
	var reads errgroup.Group
	reads.SetLimit(runtime.GOMAXPROCS(0))
	for i, f := range found {
		reads.Go(func() error {
			outlines[i], unread[i] = eval.ReadOutline(f.Dir)
			return nil
		})
	}
	_ = reads.Wait() // each keeps its own error

	called, aboveUnit := map[string]bool{}, map[string]bool{}
	for i, f := range found {
		for _, dir := range outlines[i].Calls {
			if dir, err := safefile.RealDir(dir); err == nil && dir != f.Dir {
				called[dir] = true
			}
		}
		if exists(filepath.Join(f.Dir, unitFile)) {
			for dir := f.Dir; dir != top; dir = filepath.Dir(dir) {
				aboveUnit[filepath.Dir(dir)] = true
			}
		}
	}
	var roots []Found
	for i, f := range found {
		switch o := outlines[i]; {
		case f.Err != nil:
		case aboveUnit[f.Dir] && onlyIncluded(f.Dir):
			continue
		case o.Backend || hasEntry(f.Dir, marksRoot):
		case called[f.Dir]:
			continue
		default:
			f.Shared = o.Interface && !o.Provider && unread[i] == nil && !hasEntry(f.Dir, suggestsRoot)
		}
		roots = append(roots, f)
	}
	return roots
}

func walk(top string) (found []Found) {
	_ = filepath.WalkDir(top, func(path string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			found = append(found, Found{Dir: path, Err: err})
		case !entry.IsDir():
		case path != top && holdsCopies(path):
			return fs.SkipDir
		case hasEntry(path, func(name string) bool { return isConfigFile(name) || name == unitFile }):
			found = append(found, Found{Dir: path})
		}
		return nil
	})
	return found
}

// holdsCopies also knows a data directory that TF_DATA_DIR has renamed, by its list of modules.
func holdsCopies(dir string) bool {
	name := filepath.Base(dir)
	return slices.Contains([]string{".git", ".terraform", unitCache}, name) || name == "modules" && exists(filepath.Join(dir, "modules.json"))
}

// onlyIncluded reports whether a directory's terragrunt.hcl is just the settings that the units below it share.
func onlyIncluded(dir string) bool {
	code, err := safefile.ReadFile(filepath.Join(dir, unitFile), maxRecord)
	return err == nil && isUnit(dir) && !exists(filepath.Join(dir, unitCache)) && !regexp.MustCompile(`(?m)(^|\{)\s*(include\b|source\s*=)`).Match(code)
}

// marksRoot is true of what a directory has only if it is applied, even though another calls it too.
func marksRoot(name string) bool {
	return name == unitFile || name == "terraform.tfstate" || name == "terraform.tfstate.d"
}

// suggestsRoot is true of what a module may have too, from being validated.
func suggestsRoot(name string) bool {
	return name == ".terraform" || name == lockFile || strings.HasSuffix(strings.TrimSuffix(name, ".json"), ".tfvars")
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}
