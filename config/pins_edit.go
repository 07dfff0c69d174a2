package config

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
)

// with returns the contents of the file with these pins, having read them back to see that no others changed.
func (f *pinsFile) with(root, workspace string, clusters []string) ([]byte, error) {
	if f.doc == nil {
		f.doc = &yaml.Node{Kind: yaml.DocumentNode, Content: []*yaml.Node{{
			Kind:    yaml.MappingNode,
			Content: []*yaml.Node{{Kind: yaml.ScalarNode, Value: "version"}, {Kind: yaml.ScalarNode, Value: fmt.Sprint(pinsVersion)}},
		}}}
		for line := range strings.Lines(string(f.text)) {
			if _, comment, ok := strings.Cut(line, "#"); ok {
				keepAbove(f.doc.Content[0].Content[0], "#"+comment)
			}
		}
	}
	layout := f.layout()

	// A root stays listed when its last pin goes, or a file further up could take over.
	m := f.doc.Content[0]
	for _, name := range []string{"roots", cmp.Or(f.roots[root].key, ".")} {
		at := f.slot(m, name)
		key, value := m.Content[at], m.Content[at+1]
		if len(value.Content) == 0 {
			keepAbove(key, value.LineComment)
			*value = yaml.Node{Kind: yaml.MappingNode, FootComment: value.FootComment}
		}
		m = value
	}
	f.setClusters(m, workspace, clusters)

	data, err := layout.encode(f.doc)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", f.path, err)
	}
	want := f.allPins()
	want[[2]string{root, workspace}] = clusters
	maps.DeleteFunc(want, func(_ [2]string, pins []string) bool { return len(pins) == 0 })
	if got, err := parsePins(f.path, data); err != nil || len(data) > maxBytes || !maps.EqualFunc(got.allPins(), want, slices.Equal) {
		return nil, fmt.Errorf("%s: cannot edit this file without changing what else it means, so it is left as it was", f.path)
	}
	return data, nil
}

// allPins returns the lists that are not empty, by root and workspace.
func (f *pinsFile) allPins() map[[2]string][]string {
	all := map[[2]string][]string{}
	for dir, root := range f.roots {
		for workspace, pins := range root.pins {
			if len(pins) > 0 {
				all[[2]string{dir, workspace}] = pins
			}
		}
	}
	return all
}

// setClusters keeps the quotes and comments of each pin that stays. Other comments move above the workspace.
func (f *pinsFile) setClusters(workspaces *yaml.Node, workspace string, clusters []string) {
	at := f.slot(workspaces, workspace)
	key, list := workspaces.Content[at], workspaces.Content[at+1]
	if list.Kind != yaml.SequenceNode {
		list = &yaml.Node{Kind: yaml.SequenceNode, Content: []*yaml.Node{list}}
		workspaces.Content[at+1] = list
	}
	old := slices.Clone(list.Content)
	list.Content = nil
	for _, pin := range clusters {
		item := textNode(pin)
		if i := slices.IndexFunc(old, func(n *yaml.Node) bool { return resolve(n).Value == pin }); i >= 0 {
			item = old[i]
			old = slices.Delete(old, i, i+1)
			f.own(item) // a new order could put an alias above its anchor
		}
		list.Content = append(list.Content, item)
	}
	for _, gone := range old {
		f.own(gone)
		keepAbove(key, comments(gone)...)
	}
	if len(clusters) > 0 {
		return
	}

	// The key can go only if it has no comments to hold, and hides no merged value.
	if !slices.ContainsFunc(workspaces.Content, isMerge) && len(comments(key))+len(comments(list)) == 0 && key.Anchor == "" {
		workspaces.Content = slices.Delete(workspaces.Content, at, at+2)
	}
}

// slot returns the index in m of the key called name, whose value is then safe to edit. If m has no such
// key of its own, it gains one, with a copy of the merged value or with null.
func (f *pinsFile) slot(m *yaml.Node, name string) int {
	for at := 0; at < len(m.Content); at += 2 {
		if key := m.Content[at]; resolve(key).Value == name && !isMerge(key) {
			f.own(m.Content[at+1])
			return at
		}
	}
	value := &yaml.Node{Kind: yaml.ScalarNode, Tag: "!!null"}
	all, _ := f.entries(m, "") // the file has been checked
	if i := slices.IndexFunc(all, func(e entry) bool { return e.name == name }); i >= 0 {
		value = clone(all[i].value)
	}
	m.Content = append(m.Content, textNode(name), value)
	return len(m.Content) - 2
}

// own ends any sharing of n itself, by writing it out wherever it was used.
func (f *pinsFile) own(n *yaml.Node) {
	if n.Kind == yaml.AliasNode {
		expand(n)
	}
	if n.Anchor == "" {
		return
	}
	walk(f.doc, func(other *yaml.Node) {
		if other.Alias == n {
			expand(other)
		}
	})
	n.Anchor = ""
}

func expand(alias *yaml.Node) {
	c := clone(alias)
	c.HeadComment, c.FootComment = alias.HeadComment, alias.FootComment
	if len(c.Content) > 0 && c.Style&yaml.FlowStyle == 0 {
		keepAbove(c.Content[0], alias.LineComment) // a block has no line of its own
	} else {
		c.LineComment = alias.LineComment
	}
	*alias = *c
}

// clone copies the value of n, without anchors, aliases or comments.
func clone(n *yaml.Node) *yaml.Node {
	n = resolve(n)
	c := &yaml.Node{Kind: n.Kind, Style: n.Style, Tag: n.Tag, Value: n.Value}
	for _, item := range n.Content {
		c.Content = append(c.Content, clone(item))
	}
	return c
}

// textNode has quotes if any version of YAML would read s as something else.
func textNode(s string) *yaml.Node {
	var n yaml.Node
	if n.Encode(s) != nil || n.Tag != "!!str" {
		return &yaml.Node{Kind: yaml.ScalarNode, Style: yaml.DoubleQuotedStyle, Value: s}
	}
	return &n
}

func walk(n *yaml.Node, visit func(*yaml.Node)) {
	visit(n)
	for _, c := range n.Content {
		walk(c, visit)
	}
}

func comments(n *yaml.Node) []string {
	return slices.DeleteFunc([]string{n.HeadComment, n.LineComment, n.FootComment}, func(c string) bool { return c == "" })
}

func keepAbove(n *yaml.Node, comments ...string) {
	for _, c := range comments {
		n.HeadComment = strings.Trim(n.HeadComment+"\n"+c, "\n")
	}
}
