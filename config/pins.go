package config

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"
)

const (
	pinsName    = ".kguard.yaml"
	pinsVersion = 1
	// A cloned repository controls the file, so what it can cost is bounded.
	maxPinsBytes = 1 << 20
	maxPinsNodes = 500_000 // with every alias written out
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
	// Without O_NONBLOCK, opening a FIFO waits for a writer.
	in, err := os.OpenFile(path, os.O_RDONLY|syscall.O_NONBLOCK|syscall.O_NOCTTY, 0)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	defer in.Close()

	info, err := in.Stat()
	switch {
	case err != nil:
		return nil, err
	case !info.Mode().IsRegular():
		return nil, fmt.Errorf("%s: not a regular file", path)
	case info.Size() > maxPinsBytes:
		return nil, fmt.Errorf("%s: larger than %d MiB", path, maxPinsBytes>>20)
	}
	// Some files of the kernel's are regular, have no size, and block a reader.
	data, err := io.ReadAll(io.LimitReader(in, info.Size()))
	if err != nil {
		return nil, err
	}
	return parsePins(path, data)
}
