package config

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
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

// ChangeProtected changes the list of protected clusters in the settings file, and returns that file.
func ChangeProtected(change func(protected []string) ([]string, error)) (file string, err error) {
	file = settingsFile()
	if err := os.MkdirAll(filepath.Dir(file), 0o700); err != nil {
		return file, err
	}
	_, err = editFile(file, func(data []byte) ([]byte, error) {
		saved := map[string]any{}
		if err := (settingsFormat{file}).Decode(data, saved); err != nil {
			return nil, fmt.Errorf("settings %w", err)
		}
		var old names
		text, _ := saved[protectedKey].(string)
		_ = old.UnmarshalText([]byte(text)) // a list of nothing but commas is an empty one
		protected, err := change(slices.Clone(old))
		if err != nil || slices.Equal(protected, old) {
			return nil, err
		}
		f, _ := parseYAML(file, data) // Decode has parsed it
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
