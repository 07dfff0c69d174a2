package config

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"path/filepath"
	"slices"

	"github.com/agext/levenshtein"

	"kguard/internal/safefile"
)

const (
	pinsName    = ".kguard.yaml"
	pinsVersion = 1
)

// Pins returns the clusters pinned for a root (an absolute directory) and workspace, and the file that lists the root ("" if none).
func Pins(root, workspace string) (clusters []string, file string, err error) {
	f, err := findPins(root)
	if f == nil {
		return nil, "", err
	}
	return f.roots[filepath.Clean(root)].pins[workspace], f.path, nil
}

// NearestPin is for a root and workspace that have no pins. It returns the nearest pins
// file, if there is one, and its entry that comes closest, such as "live/dev, workspace Default".
func NearestPin(root, workspace string) (file, entry string) {
	for dir := root; ; dir = filepath.Dir(dir) {
		if f, _ := readPins(filepath.Join(dir, pinsName)); f != nil {
			least := -1
			for _, key := range slices.SortedFunc(maps.Keys(f.allPins()), func(a, b [2]string) int { return slices.Compare(a[:], b[:]) }) {
				distance := 100*levenshtein.Distance(root, key[0], nil) + levenshtein.Distance(workspace, key[1], nil)
				if least < 0 || distance < least {
					least, entry = distance, f.roots[key[0]].key+", workspace "+key[1]
				}
			}
			return f.path, entry
		}
		if dir == filepath.Dir(dir) {
			return "", ""
		}
	}
}

// findPins returns the nearest file that lists root, or nil.
func findPins(root string) (*pinsFile, error) {
	if !filepath.IsAbs(root) {
		return nil, fmt.Errorf("root %q is not an absolute path", root)
	}
	root = filepath.Clean(root)
	for dir := root; ; dir = filepath.Dir(dir) {
		f, err := readPins(filepath.Join(dir, pinsName))
		if err != nil {
			return nil, err
		}
		if f != nil && f.roots[root].pins != nil {
			return f, nil
		}
		if dir == filepath.Dir(dir) {
			return nil, nil
		}
	}
}

// readPins returns nil if there is no file.
func readPins(path string) (*pinsFile, error) {
	data, err := safefile.ReadFile(path, maxFile)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	return parsePins(path, data)
}
