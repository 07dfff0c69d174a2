package kubeconfig

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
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
		room = yamledit.RoomAfter(doc, 0, room)
		if room < 0 {
			return nil, safefile.Past("%s once it is written out in full", maxFile)
		}
		docs = append(docs, doc)
	}
}

// adoptComments puts at the top the comments that the parser gave to no node, as in a file that has nothing else.
func (t *tree) adoptComments() {
	var held []string
	for _, n := range yamledit.Nodes(t.docs...) {
		held = append(held, n.HeadComment, n.LineComment, n.FootComment)
	}
	yamledit.AddAbove(t.docs[0], yamledit.LostComments(t.text, strings.Join(held, "\n"))...)
}

func (t *tree) encode() ([]byte, error) {
	if json.Valid([]byte(t.text)) {
		text, err := yamledit.EncodeJSON(t.root())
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
