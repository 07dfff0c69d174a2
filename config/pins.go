package config

import (
	"fmt"
	"iter"
	"path/filepath"

	"github.com/agext/levenshtein"
)

const (
	pinsName    = ".kguard.yaml"
	pinsVersion = 2
)

// FindPin returns the first pin for a place in the nearest file that has any for its directory.
// If none of those is for its workspace and backend, the result has only that File.
func FindPin(at Place) (Pin, error) {
	f, err := findPins(at.Dir)
	if f == nil {
		return Pin{}, err
	}
	if i := f.first(at); i < len(f.pins) {
		return f.pins[i].clone(), nil
	}
	return Pin{File: f.path}, nil
}

// MayBind reports whether a pins file at or above dir could have bind: all.
func MayBind(dir string) bool {
	for dir := range upwards(dir) {
		if text, _ := readText(filepath.Join(dir, pinsName)); text != nil && text.mayBind() {
			return true
		}
	}
	return false
}

// IdlePins returns the pins of the file in dir, if there is one, that have no effect with roots in these directories.
func IdlePins(dir string, roots []string) (idle []Pin, err error) {
	f, err := readPins(filepath.Join(dir, pinsName))
	if f == nil {
		return nil, err
	}
	near := make([][]string, len(f.pins))
	for _, root := range roots {
		for _, i := range f.candidates(root) {
			near[i] = append(near[i], root)
		}
	}
	for i, pin := range f.pins {
		if pin.Idle(near[i]) {
			idle = append(idle, pin.clone())
		}
	}
	return idle, nil
}

// NearestPin is for a root and workspace that have no pins. It returns the nearest pins
// file, if there is one, and its entry that comes closest, such as "live/dev, workspace Default".
func NearestPin(root, workspace string) (file, entry string) {
	for dir := range upwards(root) {
		f, _ := readPins(filepath.Join(dir, pinsName))
		if f == nil {
			continue
		}
		least := -1
		for _, p := range f.pins {
			distance := levenshtein.Distance(workspace, p.Workspace, nil)
			if !p.Lists(root) {
				distance += 100 * levenshtein.Distance(root, filepath.Join(dir, p.Path), nil)
			}
			if len(p.Clusters) > 0 && (least < 0 || distance < least) {
				least, entry = distance, p.String()
			}
		}
		return f.path, entry
	}
	return "", ""
}

// upwards gives dir and each directory above it.
func upwards(dir string) iter.Seq[string] {
	return func(yield func(string) bool) {
		for dir = filepath.Clean(dir); yield(dir) && dir != filepath.Dir(dir); {
			dir = filepath.Dir(dir)
		}
	}
}

// findPins returns the nearest file that lists root, or nil.
func findPins(root string) (*pinsFile, error) {
	if !filepath.IsAbs(root) {
		return nil, fmt.Errorf("root %q is not an absolute path", root)
	}
	return findPinsFrom(root, root)
}

func findPinsFrom(from, root string) (*pinsFile, error) {
	for dir := range upwards(from) {
		f, err := readPins(filepath.Join(dir, pinsName))
		if err != nil {
			return nil, err
		}
		if f != nil && f.lists(root) {
			return f, nil
		}
	}
	return nil, nil
}
