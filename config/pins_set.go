package config

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"time"

	"go.yaml.in/yaml/v3"

	"kguard/internal/safefile"
)

const pinsLockWait = 10 * time.Second

// SetPins replaces the clusters pinned for a root and workspace (none clears them) in the file that lists
// the root, else in one in the root, and returns the file ("" if there was nothing to clear).
func SetPins(root, workspace string, clusters []string) (file string, err error) {
	if workspace == "" {
		return "", errors.New("a pin needs a workspace")
	}
	var distinct []string
	for _, pin := range clusters {
		if err := checkPin(pin); err != nil {
			return "", err
		}
		if !slices.Contains(distinct, pin) {
			distinct = append(distinct, pin)
		}
	}

	root = filepath.Clean(root)
	path := filepath.Join(root, pinsName)
	if f, err := findPins(root); err != nil {
		return "", err
	} else if f != nil {
		path = f.path
	} else if len(distinct) == 0 {
		return "", nil
	}
	changed, err := editPins(path, root, workspace, distinct)
	if err != nil || !changed && len(distinct) == 0 {
		return "", err
	}
	return path, nil
}

func editPins(path, root, workspace string, clusters []string) (changed bool, err error) {
	target, err := filepath.EvalSymlinks(path)
	if errors.Is(err, fs.ErrNotExist) {
		// To follow such a link would let a cloned repository choose where a file is made.
		if _, err := os.Readlink(path); err == nil {
			return false, fmt.Errorf("%s: a symlink to a file that does not exist", path)
		}
		target = path
	} else if err != nil {
		return false, err
	}
	// Each write replaces the file, and a lock file would litter the repository.
	ctx, cancel := context.WithTimeout(context.Background(), pinsLockWait)
	defer cancel()
	unlock, err := safefile.Lock(ctx, filepath.Dir(target))
	if err != nil {
		return false, fmt.Errorf("cannot lock %s: %w", path, err)
	}
	defer unlock()

	f, err := readPins(path)
	if f == nil && err == nil {
		f, err = parsePins(path, nil)
	}
	if err != nil {
		return false, err
	}
	if slices.Equal(f.roots[root].pins[workspace], clusters) {
		return false, nil
	}
	data, err := f.with(root, workspace, clusters)
	if err != nil {
		return false, err
	}
	if err := safefile.Write(target, data); err != nil {
		return false, fmt.Errorf("cannot write %s: %w", path, err)
	}
	return true, nil
}

// with returns the contents of the file with these pins, having read them back to see that no others changed.
func (f *pinsFile) with(root, workspace string, clusters []string) ([]byte, error) {
	if f.top == nil {
		f.Set(f.Root(), "version", f.Node(pinsVersion))
	}
	// A root stays listed when its last pin goes, or a file further up could take over.
	workspaces := f.Child(f.Child(f.Root(), "roots", yaml.MappingNode), cmp.Or(f.roots[root].key, "."), yaml.MappingNode)
	// An empty mapping has no place for comments, so a root's last key stays, with an empty list.
	if len(clusters) == 0 && len(workspaces.Content) > 2 {
		f.Remove(workspaces, workspace)
	} else {
		f.SetTexts(workspaces, workspace, clusters)
	}
	data, err := f.Encode()
	if err != nil {
		return nil, fmt.Errorf("%s: %w", f.path, err)
	}
	want := f.allPins()
	if want[[2]string{root, workspace}] = clusters; len(clusters) == 0 {
		delete(want, [2]string{root, workspace})
	}
	if got, err := parsePins(f.path, data); err != nil || len(data) > int(maxFile) || !maps.EqualFunc(got.allPins(), want, slices.Equal) {
		return nil, fmt.Errorf("%s: cannot edit this file without changing what else it means, so it is left as it was", f.path)
	}
	return data, nil
}

// allPins returns the lists that are not empty, by root and workspace.
func (f *pinsFile) allPins() map[[2]string][]string {
	all := map[[2]string][]string{}
	for dir, root := range f.roots {
		for workspace, pins := range root.pins {
			if len(pins) > 0 {
				all[[2]string{dir, workspace}] = pins
			}
		}
	}
	return all
}
