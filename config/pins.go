package config

import (
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"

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
