package config

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
)

// readSettings returns the file's values by key. A missing file has none, and so has a link to /dev/null.
func readSettings(path string) (map[string]string, error) {
	data, err := readRegular(path)
	if err != nil {
		if target, _ := filepath.EvalSymlinks(path); errors.Is(err, fs.ErrNotExist) || target == os.DevNull {
			return nil, nil
		}
		return nil, err
	}
	return parseSettings(path, data)
}

// parseSettings takes each value as it is spelled, so that a cluster called 1.10 does not become 1.1.
func parseSettings(path string, data []byte) (map[string]string, error) {
	f := yamlFile{path: path}
	if err := f.parse(data); err != nil || f.doc == nil {
		return nil, err
	}
	fields, err := f.entries(f.doc.Content[0], `settings, such as "mode: warn"`)
	if err != nil {
		return nil, err
	}
	values := map[string]string{}
	for _, e := range fields {
		key := strings.ToLower(e.name)
		if !slices.ContainsFunc(settings, func(s setting) bool { return s.key == key }) {
			return nil, f.errorAt(e.key.Line, "unknown key %.60q", e.name)
		}
		if _, twice := values[key]; twice {
			return nil, f.errorAt(e.key.Line, "key %q appears twice", key)
		}
		var texts []string
		for _, item := range items(e.value) {
			if resolve(item).Kind != yaml.ScalarNode {
				return nil, f.errorAt(item.Line, "%s wants a value or a list of values", key)
			}
			if !isNull(item) {
				texts = append(texts, resolve(item).Value)
			}
		}
		values[key] = strings.Join(texts, ",")
	}
	return values, nil
}
