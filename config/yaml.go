package config

import (
	"fmt"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"kguard/internal/store/safefile"
	"kguard/internal/yamledit"
)

// maxFile bounds pins and settings. A cloned repository controls its pins.
const maxFile = safefile.Size(1 << 20)

// yamlFile is a file of pins or of settings, as a tree.
type yamlFile struct {
	*yamledit.File
	path string
	top  *yaml.Node // nil if the file holds no value
}

func parseYAML(path string, data []byte) (yamlFile, error) {
	tree, err := yamledit.Parse(data, yamledit.Standard)
	if err != nil {
		// YAML takes a pattern that starts with * for an alias.
		if cause := err.Error(); strings.Contains(cause, "unknown anchor") || strings.Contains(cause, "expected alphabetic or numeric") {
			err = fmt.Errorf("%w; a pattern that starts with * needs quotes", err)
		}
		return yamlFile{}, fmt.Errorf("%s:%w", path, err)
	}
	f := yamlFile{File: tree, path: path}
	for i, top := range tree.Documents() {
		switch {
		case yamledit.IsNull(top) || top.Line == 0:
		case i > 0:
			return f, f.errorAt(top.Line, "a second yaml document; want one")
		default:
			f.top = top
		}
	}
	return f, nil
}

func (f yamlFile) errorAt(line int, format string, args ...any) error {
	return fmt.Errorf("%s:%d: %s", f.path, line, fmt.Sprintf(format, args...))
}

// entry is a key of a mapping and its value. The name is the key's text, whatever type YAML would give it.
type entry struct {
	name       string
	key, value *yaml.Node
}

// entries lists a mapping's own keys, then those that its merge keys add. Null is an empty mapping.
func (f yamlFile) entries(n *yaml.Node, want string) ([]entry, error) {
	var all []entry
	listed := map[string]bool{}
	var add func(*yaml.Node) error
	add = func(m *yaml.Node) error {
		if yamledit.IsNull(m) {
			return nil
		}
		if yamledit.Resolve(m).Kind != yaml.MappingNode {
			return f.errorAt(m.Line, "want %s", want)
		}
		own := map[string]bool{}
		var merged []*yaml.Node
		for pair := range slices.Chunk(yamledit.Resolve(m).Content, 2) {
			e := entry{yamledit.Resolve(pair[0]).Value, pair[0], pair[1]}
			switch {
			case yamledit.IsMerge(e.key):
				merged = append(merged, items(e.value)...)
				continue
			case yamledit.Resolve(e.key).Kind != yaml.ScalarNode:
				return f.errorAt(e.key.Line, "want a name as the key")
			case own[e.name]:
				return f.errorAt(e.key.Line, "key %.60q appears twice", e.name)
			case !listed[e.name]:
				all = append(all, e)
			}
			own[e.name], listed[e.name] = true, true
		}
		for _, source := range merged {
			if err := add(source); err != nil {
				return err
			}
		}
		return nil
	}
	err := add(n)
	return all, err
}

// items returns the items of a list, or else the one value that stands in its place.
func items(n *yaml.Node) []*yaml.Node {
	if list := yamledit.Resolve(n); list.Kind == yaml.SequenceNode {
		return list.Content
	}
	return []*yaml.Node{n}
}
