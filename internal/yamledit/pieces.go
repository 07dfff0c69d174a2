package yamledit

import (
	"bytes"
	"crypto/rand"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
)

// The encoder holds all of its events until it is closed, which takes several times the memory
// of the tree. So the long lists at the top of a document are encoded a piece at a time.

const pieceItems = 100

// A piece is a run of items, for which a list has a single one whose text is mark.
type piece struct {
	mark  string
	items []*yaml.Node
}

// outline returns a copy of the top of doc without its pieces, and those in their order.
func outline(doc *yaml.Node) (*yaml.Node, []piece) {
	if doc.Kind != yaml.DocumentNode || doc.Content[0].Kind != yaml.MappingNode || doc.Content[0].Style != 0 {
		return doc, nil
	}
	doc, root := new(*doc), new(*doc.Content[0])
	doc.Content, root.Content = []*yaml.Node{root}, slices.Clone(root.Content)
	var pieces []piece
	for i, list := range root.Content {
		if list.Kind != yaml.SequenceNode || list.Style != 0 {
			continue
		}
		short := new(*list)
		root.Content[i], short.Content = short, nil
		for items := range slices.Chunk(list.Content, pieceItems) {
			if len(items) == pieceItems && !slices.ContainsFunc(items, isEntangled) {
				// The first and the last stay, since a comment beside them bears on how they are written.
				p := piece{"piece-" + rand.Text(), items[1 : pieceItems-1]}
				items = []*yaml.Node{items[0], {Kind: yaml.ScalarNode, Value: p.mark}, items[pieceItems-1]}
				pieces = append(pieces, p)
			}
			short.Content = append(short.Content, items...)
		}
	}
	return doc, pieces
}

// isEntangled reports whether the text of n could depend on what stands around it.
func isEntangled(n *yaml.Node) bool {
	return n.Anchor != "" || n.Alias != nil || n.HeadComment != "" || n.LineComment != "" || n.FootComment != "" ||
		strings.ContainsAny(n.Value, "\n\u0085\u2028\u2029") || slices.ContainsFunc(n.Content, isEntangled)
}

func (l layout) encodeInPieces(docs []*yaml.Node) ([]byte, error) {
	first, pieces := outline(docs[0])
	rest, err := l.encodeYAML(append([]*yaml.Node{first}, docs[1:]...))
	if err != nil {
		return nil, err
	}
	l.marker = false
	var parts [][]byte
	for _, p := range pieces {
		// Under a key, the items are indented as they are in the whole.
		key, list := &yaml.Node{Kind: yaml.ScalarNode, Value: "list"}, &yaml.Node{Kind: yaml.SequenceNode, Content: p.items}
		text, err := l.encodeYAML([]*yaml.Node{{Kind: yaml.MappingNode, Content: []*yaml.Node{key, list}}})
		if err != nil {
			return nil, err
		}
		before, after, _ := bytes.Cut(rest, []byte(p.mark+"\n"))
		parts, rest = append(parts, before[:bytes.LastIndexByte(before, '\n')+1], bytes.TrimPrefix(text, []byte("list:\n"))), after
	}
	return bytes.Join(append(parts, rest), nil), nil
}
