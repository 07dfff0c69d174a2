package kubeconfig

import (
	"slices"

	"go.yaml.in/yaml/v3"

	"kguard/internal/yamledit"
)

// The functions here edit a YAML tree that has no aliases, so a change shows in one place alone.
// The comments of a node that goes move to a neighbour.

// lookup returns the value of key, or nil.
func lookup(m *yaml.Node, key string) *yaml.Node {
	if i := yamledit.KeyIndex(m, key); i >= 0 {
		return m.Content[i+1]
	}
	return nil
}

// child returns the mapping or list under key. It makes one if the key is absent or null.
func child(m *yaml.Node, key string, kind yaml.Kind) *yaml.Node {
	_, value := yamledit.Pair(m, key)
	if len(value.Content) == 0 {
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
	_, old := yamledit.Pair(m, key)
	if quotes := old.Style & (yaml.SingleQuotedStyle | yaml.DoubleQuotedStyle); quotes != 0 && value.Tag == "!!str" {
		value.Style = quotes
	}
	yamledit.Set(m, key, value)
}

// remove deletes key.
func remove(m *yaml.Node, key string) {
	for i := yamledit.KeyIndex(m, key); i >= 0; i = yamledit.KeyIndex(m, key) {
		removeAt(m, i)
	}
}

// removeAt deletes the key at an index of a mapping's content.
func removeAt(m *yaml.Node, i int) {
	comments := takeComments(m.Content[i : i+2]...)
	m.Content = slices.Delete(m.Content, i, i+2)
	if len(m.Content) == 0 {
		yamledit.AddAbove(m, comments...)
		return
	}
	yamledit.AddAbove(m.Content[min(i, len(m.Content)-2)], comments...)
}

// splice puts items in place of those from to to-1 in the list under key.
func splice(m *yaml.Node, key string, from, to int, items ...*yaml.Node) {
	list := child(m, key, yaml.SequenceNode)
	k, _ := yamledit.Pair(m, key)
	yamledit.AddAbove(k, takeComments(list.Content[from:to]...)...)
	list.Content = slices.Replace(list.Content, from, to, items...)
}

// nameOf returns the name of a list's item.
func nameOf(item *yaml.Node) string {
	if name := lookup(item, "name"); name != nil && name.ShortTag() != "!!null" {
		return name.Value
	}
	return ""
}

func takeComments(nodes ...*yaml.Node) []string {
	return yamledit.TakeComments(yamledit.Nodes(nodes...)...)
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
		yamledit.Expand(n)
	}
	n.Anchor = ""
	for _, c := range n.Content {
		writeOut(c)
		if n.Kind == yaml.SequenceNode && len(c.Content) > 0 && c.Style&yaml.FlowStyle == 0 {
			// What stood beside an alias has no line of its own in a block.
			yamledit.AddAbove(c, c.LineComment)
			c.LineComment = ""
		}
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
				m.Content = slices.Insert(slices.Clone(m.Content), i+2, yamledit.Copy(source).Content...)
			}
		}
		removeAt(m, i)
		for j := len(m.Content) - 2; j >= 0; j -= 2 {
			if key := m.Content[j]; key.Tag != "!!merge" && yamledit.KeyIndex(m, key.Value) != j {
				removeAt(m, j)
			}
		}
		i = -2 // the keys have moved
	}
}
