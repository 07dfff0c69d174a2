package yamledit

import (
	"errors"
	"slices"

	"go.yaml.in/yaml/v3"
)

// Cut removes the item with this name from the list under key, and returns it as a file of its own, with no aliases
// or merge keys. Its comments go with it, but for those below its last line, which are as likely to be about what follows.
func (f *File) Cut(m *yaml.Node, key, name string) (text string, found bool) {
	list := f.Child(m, key, yaml.SequenceNode)
	item := f.named(list, name)
	if item == nil {
		return "", false
	}
	below := cutFootComments(item)
	f.discard(item)
	if i := f.deleteNamed(list, name); i < len(list.Content) {
		next := list.Content[i]
		below, next.HeadComment = append(below, next.HeadComment), ""
		keepAbove(next, below...)
	} else {
		keepAbove(m.Content[f.slot(m, key)], below...)
	}
	f.detach(item)
	data, err := layout{indent: 2, compactLists: true}.encodeYAML([]*yaml.Node{item})
	f.Fail(err)
	return string(data), true
}

// Paste appends to the list under key an item that Cut gave.
func (f *File) Paste(m *yaml.Node, key, text string) {
	var doc yaml.Node
	if yaml.Unmarshal([]byte(text), &doc) != nil || len(doc.Content) == 0 {
		f.Fail(errors.New("an item to add does not parse")) // the parser's message can quote it
		return
	}
	item := doc.Content[0]
	keepAbove(item, doc.HeadComment, doc.FootComment)
	if len(item.Content) > 0 && item.Style&yaml.FlowStyle == 0 {
		// A comment on the first key would be written after the item's dash.
		keepAbove(item, item.Content[0].HeadComment)
		item.Content[0].HeadComment = ""
	}
	walk(item, func(n *yaml.Node) { n.Line = 0 }) // these are not lines of this file
	f.appendItem(f.Child(m, key, yaml.SequenceNode), item)
}

// cutFootComments takes from n the comments below its last line.
func cutFootComments(n *yaml.Node) (comments []string) {
	if last := len(n.Content) - 1; last >= 0 {
		comments = cutFootComments(n.Content[last])
		if n.Kind == yaml.MappingNode {
			comments = append(comments, cutFootComments(n.Content[last-1])...)
		}
	}
	comments, n.FootComment = append(comments, n.FootComment), ""
	return comments
}

// detach writes out every alias and merge key under n.
func (f *File) detach(n *yaml.Node) {
	if n.Kind == yaml.AliasNode {
		expand(n)
	}
	if n.Kind == yaml.MappingNode && slices.ContainsFunc(n.Content, IsMerge) {
		f.flatten(n)
	}
	for _, c := range n.Content {
		f.detach(c)
	}
}
