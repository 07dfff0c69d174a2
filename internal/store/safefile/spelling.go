package safefile

import (
	"os"
	"path/filepath"
	"strings"
)

// RealDir returns the one path of a directory: absolute, with no link, and Spelled.
func RealDir(path string) (string, error) {
	path, err := filepath.Abs(path)
	if err == nil {
		path, err = filepath.EvalSymlinks(path)
	}
	if err != nil {
		return "", err
	}
	return Spelled(path), nil
}

// Spelled returns the absolute path of a directory with each name in the case that it has on disk.
// It lists only those directories that ignore case.
func Spelled(path string) string {
	if path == filepath.Dir(path) {
		return path
	}
	parent, name := Spelled(filepath.Dir(path)), filepath.Base(path)
	if otherCase(name) != name && IgnoresCase(parent, name) {
		entries, _ := os.ReadDir(parent) // what cannot be listed stays as it was given
		for _, entry := range entries {
			if entry.IsDir() && strings.EqualFold(entry.Name(), name) && SamePath(filepath.Join(parent, entry.Name()), filepath.Join(parent, name)) {
				return filepath.Join(parent, entry.Name())
			}
		}
	}
	return filepath.Join(parent, name)
}

// IgnoresCase reports whether a path below dir leads to the same file in another case.
func IgnoresCase(dir, below string) bool {
	return SamePath(filepath.Join(dir, otherCase(below)), filepath.Join(dir, below))
}

// SamePath reports whether two paths are equal, or differ only in a case that the file system ignores.
func SamePath(a, b string) bool {
	return a == b || strings.EqualFold(a, b) && Includes([]string{b}, a)
}

func otherCase(name string) string {
	if lower := strings.ToLower(name); lower != name {
		return lower
	}
	return strings.ToUpper(name)
}
