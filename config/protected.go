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

// Protected is an entry of a list of protected clusters.
type Protected struct {
	// Name is a name, an ARN, a URL or a pattern, and Where the variable, or the file, that has it.
	Name, Where string
	// Called is the pins file's own name for it, if it has one.
	Called string
}

// Protections returns the entries of the setting protected.
func (s Settings) Protections() (entries []Protected) {
	where := settingsFile()
	if variable := variableOf(protectedKey); os.Getenv(variable) != "" {
		where = variable
	}
	for _, name := range s.Protected {
		entries = append(entries, Protected{Name: name, Where: where})
	}
	return entries
}

// Matches reports whether the entry matches any of a cluster's names.
func (p Protected) Matches(names ...string) bool {
	return slices.ContainsFunc(names, func(name string) bool { return name != "" && (name == p.Name || matchesName(p.Name, name)) })
}

// IsAddress reports whether the entry is one ARN or URL.
func (p Protected) IsAddress() bool {
	isPattern, _ := IsPattern(p.Name) // a broken one matches nothing
	return !isPattern && checkCluster(p.Name) == nil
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
		saved, err := readSettings(file, data)
		if err != nil {
			return nil, err
		}
		old := splitNames(valuesOf(saved, protectedKey)...)
		protected, err := change(slices.Clone(old))
		if err != nil || slices.Equal(protected, old) {
			return nil, err
		}
		return withProtected(file, data, protected)
	})
	return file, err
}

// withProtected returns valid settings with another list of protected clusters.
func withProtected(file string, data []byte, protected []string) ([]byte, error) {
	doc, err := parseDocument(file, data)
	if err != nil {
		return nil, err
	}
	fields, err := doc.fields(doc.top, wantSettings)
	if err != nil {
		return nil, err
	}
	key := protectedKey
	for _, f := range fields {
		if strings.EqualFold(f.name, protectedKey) {
			key = f.name
		}
	}
	doc.setList(doc.top, key, protected)
	data, err = doc.encode()
	if err != nil {
		return nil, err
	}
	if _, err := readSettings(file, data); err != nil {
		return nil, fmt.Errorf("%s: cannot edit this file without breaking it, so it is left as it was", file)
	}
	return data, nil
}
