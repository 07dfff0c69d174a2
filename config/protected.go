package config

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
)

const protectedKey = "protected"

// Protects returns the entry of the setting protected that matches any of a cluster's names, or "".
func (s Settings) Protects(names ...string) string {
	for _, pattern := range s.Protected {
		if slices.ContainsFunc(names, func(name string) bool { return name != "" && (name == pattern || matchesName(pattern, name)) }) {
			return pattern
		}
	}
	return ""
}

// IsPattern reports whether an entry of that setting stands for more than one name. Its error says that it is a broken one.
func IsPattern(entry string) (bool, error) {
	if strings.Contains(entry, "://[") { // an IPv6 address
		return false, nil
	}
	if !doublestar.ValidatePattern(entry) {
		return false, fmt.Errorf("%q has a bracket or a brace that is not closed", entry)
	}
	return literal(entry) == "", nil
}

// ChangeProtected changes the list of protected clusters in the settings file, and returns that file.
func ChangeProtected(change func(protected []string) ([]string, error)) (file string, err error) {
	file = settingsFile()
	if err := os.MkdirAll(filepath.Dir(file), 0o700); err != nil {
		return file, err
	}
	_, err = editFile(file, func(data []byte) ([]byte, error) {
		saved := map[string]string{}
		if err := parseSettings(file, data, saved); err != nil {
			return nil, fmt.Errorf("settings %w", err)
		}
		var old []string
		_ = names(&old, saved[protectedKey]) // a list of nothing but commas is an empty one
		protected, err := change(slices.Clone(old))
		if err != nil || slices.Equal(protected, old) {
			return nil, err
		}
		f, _ := parseYAML(file, data) // parseSettings has parsed it
		key := protectedKey
		fields, _ := f.entries(f.Root(), "settings")
		for _, e := range fields {
			if strings.EqualFold(e.name, protectedKey) {
				key = e.name
			}
		}
		f.SetTexts(f.Root(), key, protected)
		return f.Encode()
	})
	return file, err
}
