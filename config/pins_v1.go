package config

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"kguard/internal/yamledit"
)

// Version 1 maps each root to its workspaces, and each of those to clusters. It has no patterns.

func (p *pinsParser) readVersion1() error {
	top, err := p.knownFields(p.top, wantTop, "version", "roots")
	if err != nil || top["roots"] == nil {
		return err
	}
	roots, err := p.fields(top["roots"], "a mapping of roots to their workspaces")
	if err != nil {
		return err
	}
	spelled := map[string]string{}
	for _, root := range roots {
		// A file is looked for only from a root upwards, so any other key would silently pin nothing.
		if !filepath.IsLocal(root.name) {
			return p.errorAt(root.line, "root %q is not a relative path at or below this file", root.name)
		}
		path := filepath.Clean(root.name)
		if other, twice := spelled[path]; twice {
			return p.errorAt(root.line, "%q and %q are the same root", other, root.name)
		}
		spelled[path] = root.name
		if strings.ContainsAny(path, "*?") || strings.Contains(path, "{") && strings.Contains(path, ",") {
			if _, err := os.Stat(filepath.Join(filepath.Dir(p.path), path)); err != nil {
				return p.patternError(root.line, path, "default")
			}
		}
		pins, err := p.readWorkspaces(root, path)
		if err != nil {
			return err
		}
		p.file.pins = append(p.file.pins, pins...)
	}
	return nil
}

func (p *pinsParser) readWorkspaces(root field, path string) (pins []Pin, err error) {
	workspaces, err := p.fields(root.value, `a mapping of workspaces to clusters, such as "default: [ARN]"`)
	if err != nil {
		return nil, err
	}
	for _, workspace := range workspaces {
		if strings.ContainsAny(workspace.name, "*?") {
			return nil, p.patternError(workspace.line, path, workspace.name)
		}
		clusters, err := p.readClusters(workspace.value)
		if err != nil {
			return nil, err
		}
		if workspace.name != "" {
			pins = append(pins, Pin{Path: quoted(path), Workspace: quoted(workspace.name), Clusters: clusters, File: p.path, Line: workspace.line})
		}
	}
	if pins == nil {
		// A root that is listed keeps a file further up from counting.
		pins = []Pin{{Path: quoted(path), File: p.path, Line: root.line}}
	}
	return pins, nil
}

func (p *pinsParser) patternError(line int, path, workspace string) error {
	return p.errorAt(line, "version 1 takes no patterns; write version: 2, and in place of roots: pins: [{path: %.200q, workspace: %.60q, clusters: [ARN]}]", path, workspace)
}

// upgrade rewrites the document as version 2. Each comment goes above the pin that is made of its lines.
func (f *pinsFile) upgrade(doc *document) {
	list := &yaml.Node{Kind: yaml.SequenceNode}
	for _, pin := range f.pins {
		list.Content = append(list.Content, f.nodeOf(pin))
	}
	key, roots := yamledit.Pair(doc.top, "roots")
	for _, parent := range yamledit.Nodes(roots) {
		for i, n := range parent.Content {
			comments := yamledit.TakeComments(n)
			isKey := parent.Kind == yaml.MappingNode && i%2 == 0
			if len(comments) > 0 && len(f.pins) > 0 {
				yamledit.AddAbove(list.Content[f.pinAt(n.Line, isKey)], comments...)
			}
		}
	}
	key.Value = "pins"
	doc.set(doc.top, "pins", list)
}

// pinAt returns the index of the pin that a line belongs to. A key starts the next pin, and a value is part of the last.
func (f *pinsFile) pinAt(line int, isKey bool) int {
	next := slices.IndexFunc(f.pins, func(p Pin) bool { return p.Line >= line })
	switch {
	case next < 0:
		return len(f.pins) - 1
	case isKey || f.pins[next].Line == line:
		return next
	}
	return max(next-1, 0)
}
