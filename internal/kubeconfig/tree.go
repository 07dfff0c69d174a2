package kubeconfig

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"io"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"kguard/internal/store/safefile"
)

// A tree is a file of YAML or JSON, with its comments and with its aliases written out.
type tree struct {
	// docs has at least one document. clientcmd reads only the first.
	docs []*yaml.Node
	// opening is the byte order mark and the --- line, if the file has them.
	opening    string
	crlf, json bool
}

var opening = regexp.MustCompile(`^\x{feff}?(---\r?\n)?`)

// readTree gives a file that holds no value an empty mapping. Its errors can quote the file.
func readTree(data []byte) (*tree, error) {
	text := plainText(data)
	docs, err := decodeYAML(text)
	if err != nil {
		return nil, err
	}
	for _, doc := range docs {
		writeOut(doc)
	}
	t := &tree{
		docs:    docs,
		opening: strings.ReplaceAll(string(opening.Find(data)), "\r", ""),
		crlf:    bytes.Contains(data, []byte("\r\n")),
		json:    json.Valid([]byte(text)),
	}
	if len(t.docs) == 0 {
		t.docs = []*yaml.Node{{Kind: yaml.DocumentNode, Content: []*yaml.Node{{}}}}
	}
	if len(t.root().Content) == 0 {
		makeBlock(t.root(), yaml.MappingNode)
	}
	t.adoptComments(text)
	return t, nil
}

func (t *tree) root() *yaml.Node { return t.docs[0].Content[0] }

// plainText returns a file as the parser needs it. That takes the two bytes of a CRLF
// after a comment for two line ends, and does not know that JSON may escape a slash.
func plainText(data []byte) string {
	data = safefile.Decode(data)
	text := strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(string(data))
	if json.Valid(data) {
		return strings.NewReplacer(`\\`, `\\`, `\/`, `/`).Replace(text)
	}
	return text
}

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
	if n.Alias != nil {
		n = n.Alias
	}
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
func (t *tree) adoptComments(text string) {
	if !strings.Contains(text, "#") {
		return
	}
	inValue := false
	for _, doc := range t.docs {
		walk(doc, func(n *yaml.Node) { inValue = inValue || strings.Contains(n.Value, "#") })
	}
	if inValue {
		return // what looks like a comment may be part of a secret
	}
	held := map[string]bool{}
	for line := range strings.Lines(strings.Join(commentsIn(t.docs...), "\n")) {
		held[strings.TrimSpace(line)] = true
	}
	for line := range strings.Lines(text) {
		if i := strings.Index(line, "#"); i >= 0 && !held[strings.TrimSpace(line[i:])] {
			keepAbove(t.docs[0], strings.TrimSpace(line[i:]))
		}
	}
}

func (t *tree) encode() (data []byte, err error) {
	if t.json {
		data, err = encodeJSON(t.root())
	} else {
		data, err = encodeYAML(t.docs...)
	}
	data = append([]byte(t.opening), data...)
	if t.crlf {
		data = bytes.ReplaceAll(data, []byte("\n"), []byte("\r\n"))
	}
	return data, err
}

// encodeYAML indents as kubectl does.
func encodeYAML(docs ...*yaml.Node) ([]byte, error) {
	var out bytes.Buffer
	encoder := yaml.NewEncoder(&out)
	encoder.SetIndent(2)
	encoder.CompactSeqIndent()
	for _, doc := range docs {
		mendForEncoder(doc, false)
		if err := encoder.Encode(doc); err != nil {
			return nil, err
		}
	}
	err := encoder.Close()
	return out.Bytes(), err
}

// mendForEncoder rewrites the nodes that the encoder would not give back as they were read.
func mendForEncoder(n *yaml.Node, inFlow bool) {
	switch {
	case n.Tag == "!!merge": // no merge key is left, so this is the text <<
		n.Tag, n.Style = "!!str", yaml.DoubleQuotedStyle
	case inFlow && n.Tag == "!!null" && n.Value == "":
		n.Value = "null" // or it becomes an empty string
	case n.Style&yaml.FoldedStyle != 0 && strings.Contains(n.Value, "\n"):
		n.Style = yaml.LiteralStyle // or it can gain empty lines
	}
	for i, c := range n.Content {
		inBrackets := c.Kind != yaml.ScalarNode && (len(c.Content) == 0 || c.Style != 0)
		if n.Kind == yaml.MappingNode && i%2 == 1 && inBrackets {
			// A comment after the key would come between the key and its bracket.
			key := n.Content[i-1]
			keepAbove(key, key.LineComment)
			key.LineComment = ""
		}
		mendForEncoder(c, inFlow || n.Style&yaml.FlowStyle != 0)
	}
}

func encodeJSON(root *yaml.Node) ([]byte, error) {
	var out bytes.Buffer
	err := json.Indent(&out, appendJSON(nil, root), "", "  ")
	return append(out.Bytes(), '\n'), err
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
