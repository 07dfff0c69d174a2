package config

import (
	"bytes"
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
)

const bom = "\ufeff"

// pair returns a mapping's own key of this name, and its value. It adds them if they are missing.
func pair(mapping *yaml.Node, name string) (key, value *yaml.Node) {
	for pair := range slices.Chunk(mapping.Content, 2) {
		if resolve(pair[0]).Value == name {
			return pair[0], pair[1]
		}
	}
	key, value = textNode(name), &yaml.Node{Kind: yaml.ScalarNode, Tag: "!!null"}
	mapping.Content = append(mapping.Content, key, value)
	return key, value
}

func textNode(text string) *yaml.Node {
	n := &yaml.Node{Kind: yaml.ScalarNode, Tag: "!!str", Value: text}
	if text == "<<" {
		n.Style = yaml.DoubleQuotedStyle
	}
	return n
}

// set gives a key a new value. The comments of the old one go above the key.
func (d *document) set(mapping *yaml.Node, name string, value *yaml.Node) {
	key, old := pair(mapping, name)
	d.unshare(old)
	if value.Kind == yaml.ScalarNode || value.Style == yaml.FlowStyle {
		value.LineComment, old.LineComment = old.LineComment, ""
	}
	addAbove(key, takeComments(nodes(old)...))
	*old = *value
}

// setList makes the value of a key a list of these texts. One that it had keeps its quotes and comments.
func (d *document) setList(mapping *yaml.Node, name string, texts []string) {
	_, old := pair(mapping, name)
	d.unshare(old)
	list := &yaml.Node{Kind: yaml.SequenceNode}
	if len(old.Content) > 0 {
		list.Style = old.Style & yaml.FlowStyle
	}
	for _, text := range texts {
		item := textNode(text)
		if i := slices.IndexFunc(items(old), func(n *yaml.Node) bool { return n.Value == text }); i >= 0 {
			*item = *items(old)[i]
			takeComments(items(old)[i])
		}
		list.Content = append(list.Content, item)
	}
	d.set(mapping, name, list)
}

// unshare writes out the aliases in n, and those that lead into it, so that an edit of n shows nowhere else.
func (d *document) unshare(n *yaml.Node) {
	inside := map[*yaml.Node]bool{}
	for _, below := range nodes(n) {
		inside[below] = true
		below.Anchor = ""
	}
	for _, alias := range nodes(d.top) {
		if alias.Alias != nil && (inside[alias] || inside[alias.Alias]) {
			value := copyOf(alias)
			value.HeadComment, value.LineComment, value.FootComment = alias.HeadComment, alias.LineComment, alias.FootComment
			value.Line = alias.Line
			*alias = *value
		}
	}
}

// copyOf copies a value, without anchors, aliases or comments.
func copyOf(n *yaml.Node) *yaml.Node {
	n = resolve(n)
	value := &yaml.Node{Kind: n.Kind, Style: n.Style, Tag: n.Tag, Value: n.Value}
	for _, child := range n.Content {
		value.Content = append(value.Content, copyOf(child))
	}
	return value
}

// takeComments removes the comments of these nodes, and returns them.
func takeComments(from ...*yaml.Node) (comments []string) {
	for _, n := range from {
		comments = append(comments, n.HeadComment, n.LineComment, n.FootComment)
		n.HeadComment, n.LineComment, n.FootComment = "", "", ""
	}
	return slices.DeleteFunc(comments, func(comment string) bool { return comment == "" })
}

func addAbove(n *yaml.Node, comments []string) {
	n.HeadComment = strings.TrimSpace(n.HeadComment + "\n" + strings.Join(comments, "\n"))
}

// encode returns the file as it now stands, with the line ends and the byte order mark that it had. JSON stays JSON.
func (d *document) encode() ([]byte, error) {
	isJSON := json.Valid(d.text)
	for _, n := range nodes(d.top) {
		readyToEncode(n)
		if isJSON && n.Tag == "!!str" {
			n.Style = yaml.DoubleQuotedStyle
		}
	}
	var out bytes.Buffer
	encoder := yaml.NewEncoder(&out)
	encoder.SetIndent(2)
	if err := encoder.Encode(d.root); err != nil {
		return nil, fmt.Errorf("%s: %w", d.path, err)
	}
	text := out.String()
	var indented bytes.Buffer
	if isJSON && json.Indent(&indented, out.Bytes(), "", "  ") == nil {
		text = indented.String()
	} else {
		text = lostComments(string(d.text), text) + text
	}
	if bytes.Contains(d.saved, []byte("\r\n")) {
		text = strings.ReplaceAll(text, "\n", "\r\n")
	}
	if bytes.HasPrefix(d.saved, []byte(bom)) {
		text = bom + text
	}
	return []byte(text), nil
}

// readyToEncode mends what the encoder would not give back as it was read.
func readyToEncode(n *yaml.Node) {
	if n.Tag == "!!merge" {
		n.Tag = "" // or it is written as "!!merge <<"
	}
	for i, child := range n.Content {
		if n.Style&yaml.FlowStyle != 0 && child.Tag == "!!null" && child.Value == "" {
			child.Value = "null" // or it becomes an empty string
		}
		if n.Kind != yaml.MappingNode || i%2 == 0 {
			continue
		}
		// A comment after a key would come between the key and an anchor or a bracket.
		key := n.Content[i-1]
		if child.Anchor != "" || child.Kind != yaml.ScalarNode && (len(child.Content) == 0 || child.Style != 0) {
			addAbove(key, []string{key.LineComment})
			key.LineComment = ""
		}
		// A block has no line of its own to hold a comment.
		if len(child.Content) > 0 && child.Style&yaml.FlowStyle == 0 {
			addAbove(key, []string{child.LineComment})
			child.LineComment = ""
		}
	}
}

var commentPattern = regexp.MustCompile(`(?m)(?:^|[ \t])(#.*?)[ \t]*$`)

// lostComments returns those that the parser gave to no node, as in a file that has nothing else.
func lostComments(before, after string) string {
	var lost strings.Builder
	for _, match := range commentPattern.FindAllStringSubmatch(before, -1) {
		if !strings.Contains(after, match[1]) {
			lost.WriteString(match[1] + "\n")
		}
	}
	return lost.String()
}
