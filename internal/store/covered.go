package store

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"kguard/internal/safefile"
)

// Covered returns the kubeconfigs that install has covered.
func (s Store) Covered() ([]string, error) { return read[[]string](s.CoveredFile()) }

// Native returns the kubeconfigs that install --native has covered.
func (s Store) Native() ([]string, error) { return read[[]string](s.nativeFile()) }

func (s Store) nativeFile() string { return s.path("native.json") }

// SetCovered records that install covers these kubeconfigs, or no longer does, natively or otherwise.
func (s Store) SetCovered(paths []string, covered bool) error {
	err := setListed(s.CoveredFile(), paths, covered)
	if native, _ := s.Native(); !covered && len(native) > 0 {
		err = errors.Join(err, setListed(s.nativeFile(), paths, false))
	}
	return err
}

// SetNative records that new entries in these kubeconfigs are to sign natively, for as long as they are covered.
func (s Store) SetNative(paths []string) error { return setListed(s.nativeFile(), paths, true) }

// setListed adds kubeconfigs to the list in a record, or takes them off it.
// It forgets those whose directory is gone, as the temporary ones of CI soon are.
func setListed(record string, paths []string, listed bool) error {
	var named []string
	for _, path := range paths {
		abs, err := filepath.Abs(path)
		if err != nil {
			return err
		}
		named = append(named, abs)
	}
	return update(record, func(all *[]string) {
		*all = slices.DeleteFunc(*all, func(path string) bool {
			_, err := os.Stat(filepath.Dir(path))
			// Left under another name, the daemon would guard the file again.
			return slices.Contains(named, path) || !listed && safefile.Includes(named, path) || errors.Is(err, fs.ErrNotExist)
		})
		if listed {
			*all = append(*all, named...)
		}
	})
}
