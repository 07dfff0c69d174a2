package kubeconfig

import (
	"slices"

	"go.yaml.in/yaml/v3"
)

// The methods here edit the YAML tree. Each takes a mapping that came from root, child or entry,
// which return only nodes that nothing else refers to, so an edit shows in one place alone.

func (d *Document) root() *yaml.Node {
	return d.ownAs(d.docs[0].Content[0], yaml.MappingNode)
}

// child returns the mapping or list under key. It makes one if the key is absent or null.
func (d *Document) child(m *yaml.Node, key string, kind yaml.Kind) *yaml.Node {
	i := d.slot(m, key)
	n := d.ownAs(m.Content[i+1], kind)
	if n.Style&yaml.FlowStyle == 0 {
		// A block has no line of its own to hold a comment.
		keepAbove(m.Content[i], n.LineComment)
		n.LineComment = ""
	}
	return n
}

// entry returns the item with this name in the list under key. It appends one if there is none.
func (d *Document) entry(m *yaml.Node, key, name string) *yaml.Node {
	list := d.child(m, key, yaml.SequenceNode)
	if i := d.indexOfName(list, name); i >= 0 {
		return d.ownAs(list.Content[i], yaml.MappingNode)
	}
	item := &yaml.Node{Kind: yaml.MappingNode, Content: []*yaml.Node{d.node("name"), d.node(name)}}
	list.Content = append(list.Content, item)
	return item
}

// removeEntry removes the item with this name from the list under key.
func (d *Document) removeEntry(m *yaml.Node, key, name string) {
	if i := d.indexOfName(d.child(m, key, yaml.SequenceNode), name); i >= 0 {
		d.splice(m, key, i, i+1)
	}
}

// splice replaces items from to to-1 of the list under key. Their comments move above the key.
func (d *Document) splice(m *yaml.Node, key string, from, to int, items ...*yaml.Node) {
	list := d.child(m, key, yaml.SequenceNode)
	keepAbove(m.Content[d.slot(m, key)], d.discard(list.Content[from:to]...)...)
	list.Content = slices.Replace(list.Content, from, to, items...)
}

// set puts value under key, and keeps the comments and quotes of what was there.
func (d *Document) set(m *yaml.Node, key string, value *yaml.Node) {
	i := d.slot(m, key)
	old := m.Content[i+1]
	if value.Kind == yaml.ScalarNode {
		value.LineComment, old.LineComment = old.LineComment, ""
		if quotes := old.Style & (yaml.SingleQuotedStyle | yaml.DoubleQuotedStyle); quotes != 0 && value.Tag == "!!str" {
			value.Style = quotes
		}
	}
	keepAbove(m.Content[i], d.discard(old)...)
	m.Content[i+1] = value
}

// remove deletes key. Its comments move to a neighbour.
func (d *Document) remove(m *yaml.Node, key string) {
	for lookup(m, key) != nil {
		i := d.slot(m, key)
		comments := d.discard(m.Content[i : i+2]...)
		m.Content = slices.Delete(m.Content, i, i+2)
		keepNear(m, i, comments)
	}
}

// slot returns the index in m.Content of the key that gives key its value. It adds a null one if there is none.
func (d *Document) slot(m *yaml.Node, key string) int {
	d.unmerge(m, key)
	if i := indexOfKey(m.Content, key); i >= 0 {
		return i
	}
	m.Content = append(m.Content, d.node(key), &yaml.Node{Kind: yaml.ScalarNode, Tag: "!!null"})
	return len(m.Content) - 2
}

// node encodes a Go value, with quotes around each string that YAML 1.1 would read as something else.
func (d *Document) node(value any) *yaml.Node {
	var n yaml.Node
	d.fail(n.Encode(value))
	return &n
}

// lookup returns the value of key as clientcmd sees it, or nil. The result is for reading only.
func lookup(m *yaml.Node, key string) *yaml.Node {
	all := pairs(m)
	if i := indexOfKey(all, key); i >= 0 {
		return resolve(all[i+1])
	}
	return nil
}

// indexOfKey searches from the end, because clientcmd lets the last of two equal keys win.
func indexOfKey(pairs []*yaml.Node, key string) int {
	for i := len(pairs) - 2; i >= 0; i -= 2 {
		if resolve(pairs[i]).Value == key {
			return i
		}
	}
	return -1
}

// indexOfName returns the index of the item with this name, or -1. It remembers where the items
// were, since to search the list for each user would take minutes in a large file.
func (d *Document) indexOfName(list *yaml.Node, name string) int {
	if i, ok := d.places[list][name]; ok && i < len(list.Content) && nameOf(list.Content[i]) == name {
		return i
	}
	places := make(map[string]int, len(list.Content))
	for i, item := range slices.Backward(list.Content) {
		places[nameOf(item)] = i
	}
	d.places[list] = places
	if i, ok := places[name]; ok {
		return i
	}
	return -1
}

func nameOf(item *yaml.Node) string {
	if n := lookup(item, "name"); n != nil && n.ShortTag() != "!!null" {
		return n.Value
	}
	return ""
}

func walk(n *yaml.Node, visit func(*yaml.Node)) {
	visit(n)
	for _, c := range n.Content {
		walk(c, visit)
	}
}

func keepAbove(n *yaml.Node, comments ...string) {
	for _, c := range comments {
		if c != "" && n.HeadComment != "" {
			n.HeadComment += "\n"
		}
		n.HeadComment += c
	}
}

// keepNear puts comments above the key at index i of m, or else above the last key.
func keepNear(m *yaml.Node, i int, comments []string) {
	if len(m.Content) == 0 {
		keepAbove(m, comments...)
		return
	}
	keepAbove(m.Content[min(i, len(m.Content)-2)], comments...)
}
