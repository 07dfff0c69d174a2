package config

import (
	"os"
	"path/filepath"
	"strings"

	"go.yaml.in/yaml/v3"
)

// Version 1 maps each root to its workspaces, and each of those to clusters. It has no patterns.

func (f *pinsFile) readVersion1(fields []entry) error {
	top, err := f.known(fields, "version", "roots")
	if err != nil || top["roots"] == nil {
		return err
	}
	roots, err := f.entries(top["roots"], "a mapping of roots to their workspaces")
	if err != nil {
		return err
	}
	spelled := map[string]string{}
	for _, root := range roots {
		// A file is looked for only from a root upwards, so any other key would silently pin nothing.
		if !filepath.IsLocal(root.name) {
			return f.errorAt(root.key.Line, "root %q is not a relative path at or below this file", root.name)
		}
		path := filepath.Clean(root.name)
		if other, twice := spelled[path]; twice {
			return f.errorAt(root.key.Line, "%q and %q are the same root", other, root.name)
		}
		spelled[path] = root.name
		if strings.ContainsAny(path, "*?") || strings.Contains(path, "{") && strings.Contains(path, ",") {
			if _, err := os.Stat(filepath.Join(filepath.Dir(f.path), path)); err != nil {
				return f.patternError(root, path, "default")
			}
		}
		if err := f.readWorkspaces(root, path); err != nil {
			return err
		}
	}
	return nil
}

func (f *pinsFile) readWorkspaces(root entry, path string) error {
	workspaces, err := f.entries(root.value, "a mapping of workspaces to clusters, such as \"default: [ARN]\"")
	before := len(f.pins)
	for _, workspace := range workspaces {
		if strings.ContainsAny(workspace.name, "*?") {
			return f.patternError(workspace, path, workspace.name)
		}
		clusters, err := f.readClusters(workspace.value)
		if err != nil {
			return err
		}
		if workspace.name != "" {
			f.pins = append(f.pins, Pin{Path: quoted(path), Workspace: quoted(workspace.name), Clusters: clusters, File: f.path, Line: workspace.key.Line})
		}
	}
	// A root that is listed keeps a file further up from counting.
	if len(f.pins) == before {
		f.pins = append(f.pins, Pin{Path: quoted(path), File: f.path, Line: root.key.Line})
	}
	return err
}

func (f *pinsFile) patternError(at entry, path, workspace string) error {
	return f.errorAt(at.key.Line, "version 1 takes no patterns; write version: 2, and in place of roots: pins: [{path: %.200q, workspace: %.60q, clusters: [ARN]}]", path, workspace)
}

// upgrade rewrites the tree as version 2. Each comment goes above the pin that is made of its lines, or the next.
func (f *pinsFile) upgrade() {
	root := f.Root()
	comments := f.TakeComments(root, "roots")
	list := &yaml.Node{Kind: yaml.SequenceNode}
	for _, p := range f.pins {
		list.Content = append(list.Content, f.nodeOf(p))
	}
	for _, comment := range comments {
		above := root
		for i, p := range f.pins {
			if above = list.Content[i]; p.Line >= comment.Line && !comment.Follows || comment.Follows && (i+1 == len(f.pins) || f.pins[i+1].Line > comment.Line) {
				break
			}
		}
		above.HeadComment = strings.TrimPrefix(above.HeadComment+"\n"+comment.Text, "\n")
	}
	f.Set(root, "version", f.Node(pinsVersion))
	f.Remove(root, "roots")
	f.Set(root, "pins", list)
}
