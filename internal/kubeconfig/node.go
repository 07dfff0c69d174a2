package kubeconfig

import (
	"slices"

	"go.yaml.in/yaml/v3"
)

// The functions here edit a YAML tree that has no aliases, so a change shows in one place alone.
// The comments of a node that goes move to a neighbour.

// keyIndex returns the index of key in a mapping's content, or -1. As in clientcmd, the last of two equal keys wins.
func keyIndex(m *yaml.Node, key string) int {
	for i := len(m.Content) - 2; i >= 0; i -= 2 {
		if m.Content[i].Value == key {
			return i
		}
	}
	return -1
}

// lookup returns the value of key, or nil.
func lookup(m *yaml.Node, key string) *yaml.Node {
	if i := keyIndex(m, key); i >= 0 {
		return m.Content[i+1]
	}
	return nil
}

// pair returns the nodes of key and of its value. It adds a null value if the key is absent.
func pair(m *yaml.Node, key string) (k, value *yaml.Node) {
	if keyIndex(m, key) < 0 {
		m.Content = append(m.Content, &yaml.Node{Kind: yaml.ScalarNode, Value: key}, &yaml.Node{Kind: yaml.ScalarNode, Tag: "!!null"})
	}
	i := keyIndex(m, key)
	return m.Content[i], m.Content[i+1]
}

// child returns the mapping or list under key. It makes one if the key is absent or null.
func child(m *yaml.Node, key string, kind yaml.Kind) *yaml.Node {
	k, value := pair(m, key)
	if len(value.Content) == 0 {
		// A block has no line of its own to hold a comment.
		keepAbove(k, value.LineComment)
		value.LineComment = ""
		makeBlock(value, kind)
	}
	return value
}

// makeBlock readies a null, a [] or a {} to be filled.
func makeBlock(n *yaml.Node, kind yaml.Kind) {
	n.Kind, n.Style, n.Tag, n.Value = kind, 0, "", ""
}

// replace puts value under key, and keeps the quotes of what was there.
func replace(m *yaml.Node, key string, value *yaml.Node) {
	k, old := pair(m, key)
	if value.Kind == yaml.ScalarNode {
		value.LineComment, old.LineComment = old.LineComment, ""
	}
	if quotes := old.Style & (yaml.SingleQuotedStyle | yaml.DoubleQuotedStyle); quotes != 0 && value.Tag == "!!str" {
		value.Style = quotes
	}
	keepAbove(k, commentsIn(old)...)
	*old = *value
}

// remove deletes key.
func remove(m *yaml.Node, key string) {
	for i := keyIndex(m, key); i >= 0; i = keyIndex(m, key) {
		removeAt(m, i)
	}
}

// removeAt deletes the key at an index of a mapping's content.
func removeAt(m *yaml.Node, i int) {
	comments := commentsIn(m.Content[i : i+2]...)
	m.Content = slices.Delete(m.Content, i, i+2)
	if len(m.Content) == 0 {
		keepAbove(m, comments...)
		return
	}
	keepAbove(m.Content[min(i, len(m.Content)-2)], comments...)
}

// splice puts items in place of those from to to-1 in the list under key.
func splice(m *yaml.Node, key string, from, to int, items ...*yaml.Node) {
	list := child(m, key, yaml.SequenceNode)
	k, _ := pair(m, key)
	keepAbove(k, commentsIn(list.Content[from:to]...)...)
	list.Content = slices.Replace(list.Content, from, to, items...)
}

// nameOf returns the name of a list's item.
func nameOf(item *yaml.Node) string {
	if name := lookup(item, "name"); name != nil && name.ShortTag() != "!!null" {
		return name.Value
	}
	return ""
}

func walk(n *yaml.Node, visit func(*yaml.Node)) {
	visit(n)
	for _, c := range n.Content {
		walk(c, visit)
	}
}

func commentsIn(nodes ...*yaml.Node) (comments []string) {
	for _, top := range nodes {
		walk(top, func(n *yaml.Node) {
			comments = append(comments, n.HeadComment, n.LineComment, n.FootComment)
		})
	}
	return comments
}

func keepAbove(n *yaml.Node, comments ...string) {
	for _, comment := range comments {
		if comment != "" && n.HeadComment != "" {
			n.HeadComment += "\n"
		}
		n.HeadComment += comment
	}
}

// cutFootComments takes from n the comments below its last line.
func cutFootComments(n *yaml.Node) (comments []string) {
	if last := len(n.Content) - 1; last >= 0 {
		comments = cutFootComments(n.Content[last])
		if n.Kind == yaml.MappingNode {
			comments = append(comments, cutFootComments(n.Content[last-1])...)
		}
	}
	comments = append(comments, n.FootComment)
	n.FootComment = ""
	return comments
}

// writeOut replaces each alias and merge key under n with a copy of what it stands for.
// An anchor comes before its aliases, so what is copied has been written out already.
func writeOut(n *yaml.Node) {
	if n.Alias != nil {
		copied := clone(n.Alias)
		copied.HeadComment, copied.FootComment = n.HeadComment, n.FootComment
		if len(copied.Content) > 0 && copied.Style&yaml.FlowStyle == 0 {
			keepAbove(copied.Content[0], n.LineComment)
		} else {
			copied.LineComment = n.LineComment
		}
		*n = *copied
	}
	n.Anchor = ""
	for _, c := range n.Content {
		writeOut(c)
	}
	if n.Kind == yaml.MappingNode {
		writeOutMerges(n)
	}
}

// writeOutMerges follows clientcmd: a merge key beats the keys above it, and of a list of mappings the first wins.
func writeOutMerges(m *yaml.Node) {
	for i := 0; i < len(m.Content); i += 2 {
		if m.Content[i].Tag != "!!merge" {
			continue
		}
		sources := m.Content[i+1 : i+2]
		if sources[0].Kind == yaml.SequenceNode {
			sources = sources[0].Content
		}
		for _, source := range sources {
			if source.Kind == yaml.MappingNode {
				m.Content = slices.Insert(slices.Clone(m.Content), i+2, clone(source).Content...)
			}
		}
		removeAt(m, i)
		for j := len(m.Content) - 2; j >= 0; j -= 2 {
			if key := m.Content[j]; key.Tag != "!!merge" && keyIndex(m, key.Value) != j {
				removeAt(m, j)
			}
		}
		i = -2 // the keys have moved
	}
}

// clone copies a node without its comments.
func clone(n *yaml.Node) *yaml.Node {
	copied := &yaml.Node{Kind: n.Kind, Style: n.Style, Tag: n.Tag, Value: n.Value}
	for _, c := range n.Content {
		copied.Content = append(copied.Content, clone(c))
	}
	return copied
}
