package config

import (
	"errors"
	"maps"
	"net/url"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/agext/levenshtein"
	"go.yaml.in/yaml/v3"

	"kguard/internal/store/safefile"
	"kguard/internal/terraform"
	"kguard/internal/yamledit"
)

// pinsFile is a .kguard.yaml that is valid throughout.
type pinsFile struct {
	yamlFile
	version int
	// names are the file's own names for clusters.
	names map[string]string
	pins  []Pin
	// patternSize is the sum of writtenOut over the patterns read so far.
	patternSize safefile.Size
}

func (f *pinsFile) lists(dir string) bool {
	return slices.ContainsFunc(f.pins, func(p Pin) bool { return p.Lists(dir) })
}

func parsePins(path string, data []byte) (*pinsFile, error) {
	tree, err := parseYAML(path, data)
	f := &pinsFile{yamlFile: tree, names: map[string]string{}}
	if err != nil || f.top == nil {
		return f, err
	}
	fields, err := f.entries(f.top, "the keys version and pins")
	if err != nil {
		return f, err
	}
	// The version comes first, because a newer one explains any other fault.
	at := slices.IndexFunc(fields, func(e entry) bool { return e.name == "version" })
	if at < 0 {
		return f, f.errorAt(f.top.Line, "no version; add \"version: %d\"", pinsVersion)
	}
	switch f.version, _ = strconv.Atoi(yamledit.Resolve(fields[at].value).Value); {
	case f.version > pinsVersion:
		return f, f.errorAt(fields[at].key.Line, "version %d needs a newer kguard", f.version)
	case f.version == pinsVersion:
		return f, f.readTop(fields)
	case f.version == 1:
		return f, f.readVersion1(fields)
	}
	return f, f.errorAt(fields[at].key.Line, "want version 1 or %d", pinsVersion)
}

// known returns the values of a mapping whose keys must all be among these.
func (f yamlFile) known(fields []entry, keys ...string) (map[string]*yaml.Node, error) {
	values := map[string]*yaml.Node{}
	for _, e := range fields {
		if !slices.Contains(keys, e.name) {
			return nil, f.errorAt(e.key.Line, "unknown key %.60q; the nearest is %s", e.name, nearest(e.name, keys))
		}
		values[e.name] = e.value
	}
	return values, nil
}

func nearest(name string, known []string) string {
	distance := func(other string) int {
		return levenshtein.Distance(strings.ToLower(name), strings.ToLower(other), nil)
	}
	return slices.MinFunc(known, func(a, b string) int { return distance(a) - distance(b) })
}

func (f *pinsFile) readTop(fields []entry) error {
	top, err := f.known(fields, "version", "pins", "clusters")
	if err != nil {
		return err
	}
	if top["clusters"] != nil {
		if err := f.readNames(top["clusters"]); err != nil {
			return err
		}
	}
	list := top["pins"]
	if list == nil || yamledit.IsNull(list) {
		return nil
	}
	if yamledit.Resolve(list).Kind != yaml.SequenceNode {
		return f.errorAt(list.Line, `want a list of pins, each starting "- path:"`)
	}
	for _, item := range items(list) {
		pin, err := f.readPin(item)
		if err != nil {
			return err
		}
		f.pins = append(f.pins, pin)
	}
	return nil
}

func (f *pinsFile) readNames(n *yaml.Node) error {
	names, err := f.entries(n, "a mapping of names to ARNs or URLs")
	for _, e := range names {
		if f.names[e.name] = yamledit.Resolve(e.value).Value; checkPin(f.names[e.name]) != nil {
			return f.errorAt(e.value.Line, "%v", checkPin(f.names[e.name]))
		}
	}
	return err
}

func (f *pinsFile) readPin(n *yaml.Node) (p Pin, err error) {
	p = Pin{File: f.path, Line: n.Line}
	fields, err := f.entries(n, "a pin, with a path and clusters")
	if err != nil {
		return p, err
	}
	values, err := f.known(fields, "path", "workspace", "backend", "clusters", "bind")
	if err != nil {
		return p, err
	}
	if values["path"] == nil || values["clusters"] == nil {
		return p, f.errorAt(n.Line, "a pin needs a path and clusters")
	}
	if p.Path, err = f.pattern(values["path"]); err != nil {
		return p, err
	}
	if !filepath.IsLocal(p.Path) {
		return p, f.errorAt(values["path"].Line, "path %q is not a relative path at or below this file", p.Path)
	}
	p.Path = filepath.Clean(p.Path)
	if values["workspace"] != nil {
		if p.Workspace, err = f.pattern(values["workspace"]); err != nil {
			return p, err
		}
	}
	if values["backend"] != nil {
		if p.Backend, err = f.readBackend(values["backend"]); err != nil {
			return p, err
		}
	}
	if bind := values["bind"]; bind != nil {
		var word string
		if err := oneOf(&word, strings.TrimSpace(yamledit.Resolve(bind).Value), "terraform", "all"); err != nil {
			return p, f.errorAt(bind.Line, "bind: %v", err)
		}
		p.BindsAll = word == "all"
	}
	p.Clusters, err = f.readClusters(values["clusters"])
	return p, err
}

func (f *pinsFile) pattern(n *yaml.Node) (string, error) {
	value := yamledit.Resolve(n)
	if value.Kind != yaml.ScalarNode || value.Value == "" || yamledit.IsNull(value) {
		return "", f.errorAt(n.Line, "want one name or pattern; write {a,b} in quotes for several")
	}
	if err := checkPattern(value.Value, f.patternSize); err != nil {
		return "", f.errorAt(n.Line, "%v", err)
	}
	f.patternSize += writtenOut(value.Value)
	return value.Value, nil
}

func (f *pinsFile) readBackend(n *yaml.Node) (map[string]string, error) {
	fields, err := f.entries(n, `the backend's settings, such as "{key: prod/*}"`)
	if err == nil {
		_, err = f.known(fields, slices.Sorted(slices.Values(terraform.BackendSettings()))...)
	}
	backend := map[string]string{}
	for _, e := range fields {
		if err == nil {
			backend[e.name], err = f.pattern(e.value)
		}
	}
	return backend, err
}

func (f *pinsFile) readClusters(n *yaml.Node) (clusters []string, err error) {
	if yamledit.IsNull(n) {
		return nil, nil
	}
	for _, item := range items(n) {
		value := yamledit.Resolve(item).Value
		if named, ok := f.names[value]; ok {
			value = named
		}
		// The value is not quoted, because it could be a secret pasted in the wrong place.
		switch err := checkPin(value); {
		case err != nil && len(f.names) > 0 && !strings.Contains(value, ":"):
			return nil, f.errorAt(item.Line, "unknown cluster name; the nearest under clusters is %.60q", nearest(value, slices.Sorted(maps.Keys(f.names))))
		case err != nil && f.version > 1:
			return nil, f.errorAt(item.Line, "%v; list a short name under clusters at the top of the file, or remove this entry and run kguard pin NAME", err)
		case err != nil:
			return nil, f.errorAt(item.Line, "%v", err)
		}
		clusters = append(clusters, value)
	}
	return clusters, nil
}

func checkPin(pin string) error {
	if !strings.ContainsFunc(pin, func(r rune) bool { return r == ' ' || r == ',' || !unicode.IsPrint(r) }) {
		if p := strings.Split(pin, ":"); len(p) == 6 && p[0] == "arn" && strings.HasPrefix(p[1], "aws") && p[2] == "eks" && p[3] != "" &&
			len(p[4]) == 12 && strings.Trim(p[4], "0123456789") == "" {
			if name, ok := strings.CutPrefix(p[5], "cluster/"); ok && name != "" && !strings.ContainsAny(name, "/*") {
				return nil
			}
		}
		if u, err := url.Parse(pin); err == nil && (u.Scheme == "https" || u.Scheme == "http") && u.Hostname() != "" {
			if u.User != nil {
				return errors.New("a pinned URL cannot hold a user name or password")
			}
			return nil
		}
	}
	return errors.New("a pin must be an EKS cluster ARN, or an https or http URL")
}
