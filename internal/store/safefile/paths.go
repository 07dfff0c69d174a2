package safefile

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// ExpandHome resolves a leading ~.
func ExpandHome(path string) string {
	if rest, ok := strings.CutPrefix(path+"/", "~/"); ok {
		home, _ := os.UserHomeDir()
		return filepath.Join(home, rest)
	}
	return path
}

// BaseDir returns the directory that an XDG variable names, or else the one under home.
// With no home that is the null device, which holds no files and takes none.
func BaseDir(variable, underHome string) string {
	if dir := os.Getenv(variable); filepath.IsAbs(dir) {
		return dir
	}
	if home, err := os.UserHomeDir(); err == nil {
		return filepath.Join(home, underHome)
	}
	return os.DevNull
}

// Includes reports whether path is one of paths, under any name.
func Includes(paths []string, path string) bool {
	info, err := os.Stat(path)
	return err == nil && slices.ContainsFunc(paths, func(other string) bool {
		otherInfo, err := os.Stat(other)
		return err == nil && os.SameFile(info, otherInfo)
	})
}

// SameFiles reports whether two lists have the same files in the same order, under any names.
func SameFiles(a, b []string) bool {
	return slices.EqualFunc(a, b, func(x, y string) bool { return Includes([]string{x}, y) })
}

// FollowLinks is filepath.EvalSymlinks for a file that need not exist yet.
func FollowLinks(path string) (string, error) {
	target, err := filepath.EvalSymlinks(path)
	if !errors.Is(err, fs.ErrNotExist) {
		return target, err
	}
	if target, err = os.Readlink(path); err != nil {
		return path, nil //nolint:nilerr // Not a link, so this is where the file will be.
	}
	if !filepath.IsAbs(target) {
		dir, err := filepath.EvalSymlinks(filepath.Dir(path))
		if err != nil {
			return "", err
		}
		target = filepath.Join(dir, target)
	}
	return FollowLinks(target)
}

// StateDir is where kguard keeps its records.
func StateDir() string { return filepath.Join(BaseDir("XDG_STATE_HOME", ".local/state"), "kguard") }
