package kubeconfig

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"io"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"kguard/internal/store/safefile"
	"kguard/internal/yamledit"
)

// A tree is a file of YAML or JSON, with its comments and with its aliases written out.
type tree struct {
	// docs has at least one document. clientcmd reads only the first.
	docs []*yaml.Node
	// saved is the file as it was read, and text is that in UTF-8 with plain line ends.
	saved []byte
	text  string
}

// readTree gives a file that holds no value an empty mapping. Its errors can quote the file.
func readTree(data []byte) (*tree, error) {
	text := yamledit.Text(data)
	docs, err := decodeYAML(text)
	if err != nil {
		return nil, err
	}
	for _, doc := range docs {
		writeOut(doc)
	}
	t := &tree{docs: docs, saved: data, text: text}
	if len(t.docs) == 0 {
		t.docs = []*yaml.Node{{Kind: yaml.DocumentNode, Content: []*yaml.Node{{}}}}
	}
	if len(t.root().Content) == 0 {
		makeBlock(t.root(), yaml.MappingNode)
	}
	t.adoptComments()
	return t, nil
}

func (t *tree) root() *yaml.Node { return t.docs[0].Content[0] }

// decodeYAML fails if the documents would be past the limit with their aliases written out.
func decodeYAML(text string) (docs []*yaml.Node, err error) {
	decoder := yaml.NewDecoder(strings.NewReader(text))
	room := int(maxFile)
	for {
		doc := new(yaml.Node)
		err := decoder.Decode(doc)
		if errors.Is(err, io.EOF) {
			return docs, nil
		}
		if err != nil {
			return nil, err
		}
		room = roomAfter(doc, 0, room)
		if room < 0 {
			return nil, safefile.Past("%s once it is written out in full", maxFile)
		}
		docs = append(docs, doc)
	}
}

// roomAfter subtracts what n takes with its aliases written out, until no room is left.
// It counts indentation too, which ends an alias that holds itself.
func roomAfter(n *yaml.Node, depth, room int) int {
	n = yamledit.Resolve(n)
	room -= depth + len(n.Value)
	for _, c := range n.Content {
		if room < 0 {
			break
		}
		room = roomAfter(c, depth+1, room)
	}
	return room
}

// adoptComments puts at the top the comments that the parser gave to no node, as in a file that has nothing else.
func (t *tree) adoptComments() {
	if !strings.Contains(t.text, "#") {
		return
	}
	held := map[string]bool{}
	for _, n := range yamledit.Nodes(t.docs...) {
		if strings.Contains(n.Value, "#") {
			return // what looks like a comment may be part of a secret
		}
		for line := range strings.Lines(n.HeadComment + "\n" + n.LineComment + "\n" + n.FootComment) {
			held[strings.TrimSpace(line)] = true
		}
	}
	for line := range strings.Lines(t.text) {
		if i := strings.Index(line, "#"); i >= 0 && !held[strings.TrimSpace(line[i:])] {
			yamledit.AddAbove(t.docs[0], line[i:])
		}
	}
}

func (t *tree) encode() ([]byte, error) {
	if json.Valid([]byte(t.text)) {
		text, err := encodeJSON(t.root())
		return yamledit.SavedLike(t.saved, text), err
	}
	text, err := encodeYAML(t.docs...)
	if strings.HasPrefix(t.text, "---\n") {
		text = "---\n" + text
	}
	return yamledit.SavedLike(t.saved, text), err
}

// encodeYAML indents as kubectl does.
func encodeYAML(docs ...*yaml.Node) (string, error) {
	var out bytes.Buffer
	encoder := yaml.NewEncoder(&out)
	encoder.SetIndent(2)
	encoder.CompactSeqIndent()
	for _, doc := range docs {
		yamledit.ReadyToEncode(doc)
		if err := encoder.Encode(doc); err != nil {
			return "", err
		}
	}
	err := encoder.Close()
	return out.String(), err
}

func encodeJSON(root *yaml.Node) (string, error) {
	var out bytes.Buffer
	err := json.Indent(&out, appendJSON(nil, root), "", "  ")
	return out.String() + "\n", err
}

// appendJSON keeps the order of keys and the spelling of numbers, which decoding into Go values would lose.
func appendJSON(out []byte, n *yaml.Node) []byte {
	if n.Kind == yaml.ScalarNode {
		if n.Style == 0 && slices.Contains([]string{"!!null", "!!bool", "!!int", "!!float"}, n.ShortTag()) {
			return append(out, cmp.Or(n.Value, "null")...)
		}
		quoted, _ := json.Marshal(n.Value) // any string can be
		return append(out, quoted...)
	}
	brackets, separators := "[]", ",,"
	if n.Kind == yaml.MappingNode {
		brackets, separators = "{}", ",:"
	}
	out = append(out, brackets[0])
	for i, c := range n.Content {
		if i > 0 {
			out = append(out, separators[i%2])
		}
		out = appendJSON(out, c)
	}
	return append(out, brackets[1])
}
