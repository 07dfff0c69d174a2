package yamledit

import (
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
)

// The methods here edit the YAML tree. Each takes a mapping that came from Root, Child or Entry,
// which return only nodes that nothing else refers to, so an edit shows in one place alone.

// Root returns the mapping at the top of the first document.
func (f *File) Root() *yaml.Node {
	return f.ownAs(f.docs[0].Content[0], yaml.MappingNode)
}

// Child returns the mapping or list under key. It makes one if the key is absent or null.
func (f *File) Child(m *yaml.Node, key string, kind yaml.Kind) *yaml.Node {
	i := f.slot(m, key)
	n := f.ownAs(m.Content[i+1], kind)
	if n.Style&yaml.FlowStyle == 0 {
		// A block has no line of its own to hold a comment.
		keepAbove(m.Content[i], n.LineComment)
		n.LineComment = ""
	}
	return n
}

// Entry returns the item with this name in the list under key. It appends one if there is none.
func (f *File) Entry(m *yaml.Node, key, name string) *yaml.Node {
	list := f.Child(m, key, yaml.SequenceNode)
	if item := f.named(list, name); item != nil {
		return f.ownAs(item, yaml.MappingNode)
	}
	item := &yaml.Node{Kind: yaml.MappingNode, Content: []*yaml.Node{f.Node("name"), f.Node(name)}}
	f.appendItem(list, item)
	return item
}

// Item returns the mapping at an index of the list under key.
func (f *File) Item(m *yaml.Node, key string, index int) *yaml.Node {
	return f.ownAs(f.Child(m, key, yaml.SequenceNode).Content[index], yaml.MappingNode)
}

// RemoveEntry removes the item with this name from the list under key.
func (f *File) RemoveEntry(m *yaml.Node, key, name string) {
	list := f.Child(m, key, yaml.SequenceNode)
	if i := slices.Index(list.Content, f.named(list, name)); i >= 0 {
		f.Splice(m, key, i, i+1)
	}
}

// Splice replaces items from to to-1 of the list under key. Their comments move above the key.
func (f *File) Splice(m *yaml.Node, key string, from, to int, items ...*yaml.Node) {
	list := f.Child(m, key, yaml.SequenceNode)
	keepAbove(m.Content[f.slot(m, key)], f.discard(list.Content[from:to]...)...)
	list.Content = slices.Replace(list.Content, from, to, items...)
	delete(f.names, list)
}

// Set puts value under key, and keeps the comments and quotes of what was there.
func (f *File) Set(m *yaml.Node, key string, value *yaml.Node) {
	i := f.slot(m, key)
	old := m.Content[i+1]
	if key == "name" {
		clear(f.names)
	}
	if value.Kind == yaml.ScalarNode {
		value.LineComment, old.LineComment = old.LineComment, ""
		if quotes := old.Style & (yaml.SingleQuotedStyle | yaml.DoubleQuotedStyle); quotes != 0 && value.Tag == "!!str" {
			value.Style = quotes
		}
	}
	keepAbove(m.Content[i], f.discard(old)...)
	m.Content[i+1] = value
}

// Remove deletes key. Its comments move to a neighbour.
func (f *File) Remove(m *yaml.Node, key string) {
	for f.Lookup(m, key) != nil {
		i := f.slot(m, key)
		comments := f.discard(m.Content[i : i+2]...)
		m.Content = slices.Delete(m.Content, i, i+2)
		keepNear(m, i, comments)
	}
}

// slot returns the index in m.Content of the key that gives key its value. It adds a null one if there is none.
func (f *File) slot(m *yaml.Node, key string) int {
	f.unmerge(m, key)
	if i := indexOfKey(m.Content, key); i >= 0 {
		return i
	}
	m.Content = append(m.Content, f.Node(key), &yaml.Node{Kind: yaml.ScalarNode, Tag: "!!null"})
	return len(m.Content) - 2
}

// SetTexts makes the value of key a list of these texts. One that it had keeps its quotes and comments.
func (f *File) SetTexts(m *yaml.Node, key string, texts []string) {
	i := f.slot(m, key)
	if one := m.Content[i+1]; Resolve(one).Kind == yaml.ScalarNode {
		m.Content[i+1] = &yaml.Node{Kind: yaml.SequenceNode, Content: []*yaml.Node{one}}
	}
	list := f.Child(m, key, yaml.SequenceNode)
	old := slices.Clone(list.Content)
	list.Content = nil
	for _, text := range texts {
		item := f.Node(text)
		if at := slices.IndexFunc(old, func(n *yaml.Node) bool { return Resolve(n).Value == text }); at >= 0 {
			item = f.ownAs(old[at], yaml.ScalarNode) // a new order could put an alias above its anchor
			old = slices.Delete(old, at, at+1)
		}
		list.Content = append(list.Content, item)
	}
	keepAbove(m.Content[i], f.discard(old...)...)
}

// Node encodes a Go value, with quotes around each string that YAML 1.1 would read as something else.
func (f *File) Node(value any) *yaml.Node {
	if text, ok := value.(string); ok && isWord(text) {
		return &yaml.Node{Kind: yaml.ScalarNode, Tag: "!!str", Value: text} // an encoder costs 10 kB
	}
	var n yaml.Node
	f.Fail(n.Encode(value))
	if IsMerge(&n) {
		return &yaml.Node{Kind: yaml.ScalarNode, Style: yaml.DoubleQuotedStyle, Value: n.Value}
	}
	return &n
}

// isWord reports whether text is letters alone, and more of them than any that YAML reads as something else.
func isWord(text string) bool {
	return len(text) > len("false") && !strings.ContainsFunc(text, func(r rune) bool { return (r < 'a' || r > 'z') && (r < 'A' || r > 'Z') })
}

// Lookup returns the value of key, or nil. The result is for reading only.
func (f *File) Lookup(m *yaml.Node, key string) *yaml.Node {
	all := f.pairs(m)
	if i := indexOfKey(all, key); i >= 0 {
		return Resolve(all[i+1])
	}
	return nil
}

// indexOfKey searches from the end, because clientcmd lets the last of two equal keys win.
func indexOfKey(pairs []*yaml.Node, key string) int {
	for i := len(pairs) - 2; i >= 0; i -= 2 {
		if Resolve(pairs[i]).Value == key && !IsMerge(pairs[i]) {
			return i
		}
	}
	return -1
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

// Comment is a comment and the line of its node. Follows is set if that is an item of a list, which belongs to the key before it.
type Comment struct {
	Text    string
	Line    int
	Follows bool
}

// TakeComments removes and returns all comments within the value of key, for a caller that replaces that with something of another shape.
func (f *File) TakeComments(m *yaml.Node, key string) (comments []Comment) {
	inList := map[*yaml.Node]bool{}
	walk(m.Content[f.slot(m, key)+1], func(n *yaml.Node) {
		for _, item := range n.Content {
			inList[item] = n.Kind == yaml.SequenceNode
		}
		for _, text := range []*string{&n.HeadComment, &n.LineComment, &n.FootComment} {
			if *text != "" {
				comments, *text = append(comments, Comment{*text, n.Line, inList[n]}), ""
			}
		}
	})
	return comments
}
