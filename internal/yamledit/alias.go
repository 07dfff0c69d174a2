package yamledit

import (
	"cmp"
	"slices"

	"go.yaml.in/yaml/v3"
)

// Anchors, aliases and merge keys let entries share nodes. Before a shared node is edited it is
// written out for each entry that uses it; sharing that no edit touches stays as it is.

// ownAs makes n safe to edit in place, and turns a null into an empty node of this kind.
func (f *File) ownAs(n *yaml.Node, kind yaml.Kind) *yaml.Node {
	if n.Kind == yaml.AliasNode {
		expand(n)
	}
	f.release(n)
	if n.Kind != kind {
		n.Kind, n.Tag, n.Value = kind, "", ""
	}
	if len(n.Content) == 0 && kind != yaml.ScalarNode {
		n.Style = 0 // [] and {} are how an empty block is written, and no wish for flow style
	}
	return n
}

// release gives every alias of n a copy of its own.
func (f *File) release(n *yaml.Node) {
	if n.Anchor == "" {
		return
	}
	for _, doc := range f.docs {
		walk(doc, func(other *yaml.Node) {
			if other.Alias == n {
				expand(other)
			}
		})
	}
	n.Anchor = ""
}

// discard readies nodes for removal from the tree, and returns their comments.
func (f *File) discard(nodes ...*yaml.Node) (comments []string) {
	for _, top := range nodes {
		walk(top, func(n *yaml.Node) {
			f.release(n)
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
	n = Resolve(n)
	c := &yaml.Node{Kind: n.Kind, Style: n.Style, Tag: n.Tag, Value: n.Value}
	for _, item := range n.Content {
		c.Content = append(c.Content, clone(item))
	}
	return c
}

// unmerge writes out the merge keys of m if one of them supplies key.
func (f *File) unmerge(m *yaml.Node, key string) {
	supplied := false
	for i := 0; i < len(m.Content); i += 2 {
		supplied = supplied || IsMerge(m.Content[i]) && indexOfKey(f.merged(m.Content[i+1]), key) >= 0
	}
	if supplied {
		f.flatten(m)
	}
}

// flatten writes out the merge keys of m.
func (f *File) flatten(m *yaml.Node) {
	all := f.pairs(m)
	var flat []*yaml.Node
	for i := 0; i < len(all); i += 2 {
		switch {
		case indexOfKey(all, Resolve(all[i]).Value) != i: // overridden further down
		case slices.Contains(m.Content, all[i]):
			flat = append(flat, all[i], all[i+1])
		default:
			flat = append(flat, clone(all[i]), clone(all[i+1]))
		}
	}
	comments := f.discard(slices.DeleteFunc(slices.Clone(m.Content), func(n *yaml.Node) bool {
		return slices.Contains(flat, n)
	})...)
	m.Content = flat
	keepNear(m, 0, comments)
}

// pairs lists the keys and values of a mapping, merged ones too, so that the last of a key wins.
func (f *File) pairs(m *yaml.Node) []*yaml.Node {
	if m = Resolve(m); m.Kind != yaml.MappingNode {
		return nil
	}
	var all []*yaml.Node
	for pair := range slices.Chunk(m.Content, 2) {
		switch {
		case !IsMerge(pair[0]):
			all = append(all, pair...)
		case f.dialect.mergeOverrides:
			all = append(all, f.merged(pair[1])...)
		default:
			all = append(f.merged(pair[1]), all...)
		}
	}
	return all
}

// merged lists the pairs that the value of a merge key supplies. In a list, the first mapping wins.
func (f *File) merged(source *yaml.Node) []*yaml.Node {
	if source.Kind != yaml.SequenceNode {
		return f.pairs(source)
	}
	var all []*yaml.Node
	for _, m := range slices.Backward(source.Content) {
		all = append(all, f.pairs(m)...)
	}
	return all
}

// IsMerge reports whether a key is the merge key.
func IsMerge(key *yaml.Node) bool {
	return key.Kind == yaml.ScalarNode && key.Value == "<<" && key.ShortTag() == "!!merge"
}

// Resolve returns what an alias names, and any other node itself.
func Resolve(n *yaml.Node) *yaml.Node { return cmp.Or(n.Alias, n) }

// IsNull reports whether a node is null, or an alias of null.
func IsNull(n *yaml.Node) bool { return Resolve(n).Kind == yaml.ScalarNode && n.ShortTag() == "!!null" }
