package kubeconfig

import (
	"slices"

	"go.yaml.in/yaml/v3"
)

// Anchors, aliases and merge keys let entries share nodes. Before a shared node is edited it is
// written out for each entry that uses it; sharing that no edit touches stays as it is.

// ownAs makes n safe to edit in place, and turns a null into an empty node of this kind.
func (d *Document) ownAs(n *yaml.Node, kind yaml.Kind) *yaml.Node {
	if n.Kind == yaml.AliasNode {
		expand(n)
	}
	d.release(n)
	if n.Kind != kind {
		n.Kind, n.Tag, n.Value = kind, "", ""
	}
	if len(n.Content) == 0 {
		n.Style = 0 // [] and {} are how an empty block is written, and no wish for flow style
	}
	return n
}

// release gives every alias of n a copy of its own.
func (d *Document) release(n *yaml.Node) {
	if n.Anchor == "" {
		return
	}
	for _, doc := range d.docs {
		walk(doc, func(other *yaml.Node) {
			if other.Alias == n {
				expand(other)
			}
		})
	}
	n.Anchor = ""
}

// discard readies nodes for removal from the tree, and returns their comments.
func (d *Document) discard(nodes ...*yaml.Node) (comments []string) {
	for _, top := range nodes {
		walk(top, func(n *yaml.Node) {
			d.release(n)
			comments = append(comments, n.HeadComment, n.LineComment, n.FootComment)
		})
	}
	return comments
}

// expand replaces an alias with a copy of what it names.
func expand(alias *yaml.Node) {
	c := clone(alias)
	c.HeadComment, c.FootComment = alias.HeadComment, alias.FootComment
	if len(c.Content) > 0 && c.Style&yaml.FlowStyle == 0 {
		keepAbove(c.Content[0], alias.LineComment)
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

// unmerge writes out the merge keys of m if one of them supplies key.
func (d *Document) unmerge(m *yaml.Node, key string) {
	supplied := false
	for i := 0; i < len(m.Content); i += 2 {
		supplied = supplied || isMerge(m.Content[i]) && indexOfKey(merged(m.Content[i+1]), key) >= 0
	}
	if supplied {
		d.flatten(m)
	}
}

// flatten writes out the merge keys of m.
func (d *Document) flatten(m *yaml.Node) {
	all := pairs(m)
	var flat []*yaml.Node
	for i := 0; i < len(all); i += 2 {
		switch {
		case indexOfKey(all, resolve(all[i]).Value) != i: // overridden further down
		case slices.Contains(m.Content, all[i]):
			flat = append(flat, all[i], all[i+1])
		default:
			flat = append(flat, clone(all[i]), clone(all[i+1]))
		}
	}
	comments := d.discard(slices.DeleteFunc(slices.Clone(m.Content), func(n *yaml.Node) bool {
		return slices.Contains(flat, n)
	})...)
	m.Content = flat
	keepNear(m, 0, comments)
}

// pairs lists the keys and values of a mapping, merged ones too, so that the last of a key wins.
// Unlike the YAML specification, clientcmd lets a merge override the keys above it.
func pairs(m *yaml.Node) []*yaml.Node {
	if m = resolve(m); m.Kind != yaml.MappingNode {
		return nil
	}
	var all []*yaml.Node
	for pair := range slices.Chunk(m.Content, 2) {
		if isMerge(pair[0]) {
			pair = merged(pair[1])
		}
		all = append(all, pair...)
	}
	return all
}

// merged lists the pairs that the value of a merge key supplies. In a list, the first mapping wins.
func merged(source *yaml.Node) []*yaml.Node {
	if source.Kind != yaml.SequenceNode {
		return pairs(source)
	}
	var all []*yaml.Node
	for _, m := range slices.Backward(source.Content) {
		all = append(all, pairs(m)...)
	}
	return all
}

func isMerge(key *yaml.Node) bool {
	return key.Kind == yaml.ScalarNode && key.Value == "<<" && key.ShortTag() == "!!merge"
}

func resolve(n *yaml.Node) *yaml.Node {
	if n.Kind == yaml.AliasNode {
		return n.Alias
	}
	return n
}
