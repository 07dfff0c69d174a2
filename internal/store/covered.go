package store

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"kguard/internal/kubeconfig"
)

// Covered returns the kubeconfigs that install has covered.
func (s Store) Covered() ([]string, error) { return read[[]string](s.CoveredFile()) }

// SetCovered records that install covers these kubeconfigs, or no longer does.
// It forgets those whose directory is gone, as the temporary ones of CI soon are.
func (s Store) SetCovered(paths []string, covered bool) error {
	var named []string
	for _, path := range paths {
		abs, err := filepath.Abs(path)
		if err != nil {
			return err
		}
		named = append(named, abs)
	}
	return update(s.CoveredFile(), func(all *[]string) {
		*all = slices.DeleteFunc(*all, func(path string) bool {
			_, err := os.Stat(filepath.Dir(path))
			// Left under another name, the daemon would guard the file again.
			return slices.Contains(named, path) || !covered && kubeconfig.Includes(named, path) || errors.Is(err, fs.ErrNotExist)
		})
		if covered {
			*all = append(*all, named...)
		}
	})
}
