// Package yamledit owns what the editors of kubeconfigs, pins and settings share. That is a few
// steps on a yaml.Node tree, and the way from a file to such a tree and back.
package yamledit

import (
	"cmp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
)

// Resolve returns what an alias names, and any other node itself.
func Resolve(n *yaml.Node) *yaml.Node { return cmp.Or(n.Alias, n) }

// Nodes returns these nodes and all below them. It follows no alias.
func Nodes(tops ...*yaml.Node) (all []*yaml.Node) {
	for _, top := range tops {
		all = append(all, top)
		all = append(all, Nodes(top.Content...)...)
	}
	return all
}

// Copy copies a value, without anchors, aliases or comments.
func Copy(n *yaml.Node) *yaml.Node {
	n = Resolve(n)
	value := &yaml.Node{Kind: n.Kind, Style: n.Style, Tag: n.Tag, Value: n.Value}
	for _, child := range n.Content {
		value.Content = append(value.Content, Copy(child))
	}
	return value
}

// Expand replaces an alias with a copy of what it names.
func Expand(alias *yaml.Node) {
	value := Copy(alias)
	value.HeadComment, value.LineComment, value.FootComment = alias.HeadComment, alias.LineComment, alias.FootComment
	value.Line = alias.Line
	*alias = *value
}

// KeyIndex returns the index of a mapping's own key in its content, or -1. The last of two equal keys wins.
func KeyIndex(mapping *yaml.Node, name string) int {
	for i := len(mapping.Content) - 2; i >= 0; i -= 2 {
		if Resolve(mapping.Content[i]).Value == name {
			return i
		}
	}
	return -1
}

// Pair returns a mapping's own key of this name, and its value. It adds them if they are missing.
func Pair(mapping *yaml.Node, name string) (key, value *yaml.Node) {
	if i := KeyIndex(mapping, name); i >= 0 {
		return mapping.Content[i], mapping.Content[i+1]
	}
	key, value = TextNode(name), &yaml.Node{Kind: yaml.ScalarNode, Tag: "!!null"}
	mapping.Content = append(mapping.Content, key, value)
	return key, value
}

// TextNode returns a string.
func TextNode(text string) *yaml.Node {
	n := &yaml.Node{Kind: yaml.ScalarNode, Tag: "!!str", Value: text}
	if text == "<<" {
		n.Style = yaml.DoubleQuotedStyle
	}
	return n
}

// Set gives a key a new value. The comments of the old one stay on their line, or go above the key.
func Set(mapping *yaml.Node, name string, value *yaml.Node) {
	key, old := Pair(mapping, name)
	if value.Kind == yaml.ScalarNode || value.Style == yaml.FlowStyle {
		value.LineComment, old.LineComment = old.LineComment, ""
	}
	AddAbove(key, TakeComments(Nodes(old)...)...)
	*old = *value
}

// TakeComments removes the comments of these nodes, and returns them.
func TakeComments(from ...*yaml.Node) (comments []string) {
	for _, n := range from {
		comments = append(comments, n.HeadComment, n.LineComment, n.FootComment)
		n.HeadComment, n.LineComment, n.FootComment = "", "", ""
	}
	return slices.DeleteFunc(comments, func(comment string) bool { return comment == "" })
}

// AddAbove puts comments between a node and those that it has above it.
func AddAbove(n *yaml.Node, comments ...string) {
	for _, comment := range comments {
		n.HeadComment = strings.TrimSpace(n.HeadComment + "\n" + comment)
	}
}

// RoomAfter subtracts what n takes with its aliases written out, until no room is left. Each value takes
// its text and its indent. That grows with each level, which ends an alias that holds itself.
func RoomAfter(n *yaml.Node, indent, room int) int {
	n = Resolve(n)
	room -= indent + len(n.Value)
	for _, child := range n.Content {
		if room < 0 {
			break
		}
		room = RoomAfter(child, indent+1, room)
	}
	return room
}
