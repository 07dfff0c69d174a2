package config

import (
	"bytes"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"kguard/internal/yamledit"
)

// set gives a key a new value. The comments of the old one go above the key.
func (d *document) set(mapping *yaml.Node, name string, value *yaml.Node) {
	_, old := yamledit.Pair(mapping, name)
	d.unshare(old)
	yamledit.Set(mapping, name, value)
}

// setList makes the value of a key a list of these texts. One that it had keeps its quotes and comments.
func (d *document) setList(mapping *yaml.Node, name string, texts []string) {
	_, old := yamledit.Pair(mapping, name)
	d.unshare(old)
	list := &yaml.Node{Kind: yaml.SequenceNode}
	if len(old.Content) > 0 {
		list.Style = old.Style & yaml.FlowStyle
	}
	for _, text := range texts {
		item := yamledit.TextNode(text)
		if i := slices.IndexFunc(items(old), func(n *yaml.Node) bool { return n.Value == text }); i >= 0 {
			*item = *items(old)[i]
			yamledit.TakeComments(items(old)[i])
		}
		list.Content = append(list.Content, item)
	}
	d.set(mapping, name, list)
}

// unshare writes out the aliases in n, and those that lead into it, so that an edit of n shows nowhere else.
func (d *document) unshare(n *yaml.Node) {
	inside := map[*yaml.Node]bool{}
	for _, below := range yamledit.Nodes(n) {
		inside[below] = true
		below.Anchor = ""
	}
	for _, alias := range yamledit.Nodes(d.top) {
		if alias.Alias != nil && (inside[alias] || inside[alias.Alias]) {
			yamledit.Expand(alias)
		}
	}
}

// encode returns the file as it now stands, with the line ends and the byte order mark that it had. JSON stays JSON.
func (d *document) encode() ([]byte, error) {
	if json.Valid(d.text) {
		text, err := yamledit.EncodeJSON(d.top)
		return yamledit.SavedLike(d.saved, text), err
	}
	yamledit.ReadyToEncode(d.top)
	var out bytes.Buffer
	encoder := yaml.NewEncoder(&out)
	encoder.SetIndent(2)
	if err := encoder.Encode(d.root); err != nil {
		return nil, fmt.Errorf("%s: %w", d.path, err)
	}
	lines := append(yamledit.LostComments(string(d.text), out.String()), out.String())
	return yamledit.SavedLike(d.saved, strings.Join(lines, "\n")), nil
}
