package store

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"kguard/internal/store/safefile"
)

// Covered returns the kubeconfigs that install has covered.
func (s Store) Covered() ([]string, error) { return read[[]string](s.CoveredFile()) }

// An Extra is a flag of install that holds for a kubeconfig's later entries too, for as long as it is covered.
type Extra string

// The extras, spelled as their flags.
const (
	Native Extra = "native"
	All    Extra = "all"
)

func (s Store) extraFile(extra Extra) string { return s.path(string(extra) + ".json") }

// HasExtra reports whether install has covered a kubeconfig with that flag.
func (s Store) HasExtra(path string, extra Extra) bool {
	paths, _ := read[[]string](s.extraFile(extra))
	return safefile.Includes(paths, path)
}

// SetExtra records that install covers these kubeconfigs with that flag.
func (s Store) SetExtra(paths []string, extra Extra) error {
	return setListed(s.extraFile(extra), paths, true)
}

// Cover records that install covers these kubeconfigs.
func (s Store) Cover(paths []string) error { return setListed(s.CoveredFile(), paths, true) }

// Uncover records that it no longer does, with extras or without.
func (s Store) Uncover(paths []string) error {
	err := setListed(s.CoveredFile(), paths, false)
	for _, extra := range []Extra{Native, All} {
		if listed, _ := read[[]string](s.extraFile(extra)); len(listed) > 0 {
			err = errors.Join(err, setListed(s.extraFile(extra), paths, false))
		}
	}
	return err
}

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
