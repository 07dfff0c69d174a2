// Package yamledit owns the one YAML editor, for kubeconfigs, pins and settings. It changes a
// file's tree, so that comments, order, anchors and line ends stay as people wrote them.
package yamledit

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"io"
	"strings"

	"go.yaml.in/yaml/v3"

	"kguard/internal/store/safefile"
)

// Dialect is where the readers and writers of a format differ from each other.
type Dialect struct {
	mergeOverrides bool // a merge key beats the keys above it
	compactLists   bool // in a file that has no list to go by
}

// The dialects.
var (
	Standard = Dialect{}
	Kubectl  = Dialect{mergeOverrides: true, compactLists: true}
)

// File is a file of YAML or JSON, open for editing.
type File struct {
	docs    []*yaml.Node // at least one
	dialect Dialect
	layout  layout
	names   map[*yaml.Node]*names // by list
	err     error                 // the first failure in an edit
}

// Parse reads a file. One that holds no value gets an empty mapping. Its error is an *Error.
func Parse(data []byte, dialect Dialect) (*File, error) {
	// The parser takes the two bytes of a CRLF after a comment for two line ends.
	text := []byte(strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(string(safefile.Decode(data))))
	if json.Valid(text) {
		// JSON may escape a slash, which the parser does not know.
		text = []byte(strings.NewReplacer(`\\`, `\\`, `\/`, `/`).Replace(string(text)))
	}
	docs, err := decode(text)
	if err != nil {
		return nil, err
	}
	if len(docs) == 0 {
		docs = []*yaml.Node{{Kind: yaml.DocumentNode, Content: []*yaml.Node{{Kind: yaml.MappingNode}}}}
	}
	f := &File{docs: docs, dialect: dialect, layout: layoutOf(data, text, docs[0], dialect), names: map[*yaml.Node]*names{}}
	f.adoptComments()
	return f, nil
}

func decode(text []byte) (docs []*yaml.Node, err error) {
	if mayHoldTooMany(text) {
		return nil, &Error{Line: 1, Err: errTooMany}
	}
	var seen extent
	for decoder := yaml.NewDecoder(bytes.NewReader(text)); ; {
		doc := new(yaml.Node)
		if err := decoder.Decode(doc); errors.Is(err, io.EOF) {
			return docs, nil
		} else if err != nil {
			return nil, syntaxError(text, err)
		}
		if err := seen.add(doc, 0); err != nil {
			return nil, err
		}
		docs = append(docs, doc)
	}
}

// adoptComments puts at the top the comments that the parser gave to no node.
func (f *File) adoptComments() {
	held, certain := map[string]bool{}, true
	for _, doc := range f.docs {
		walk(doc, func(n *yaml.Node) {
			certain = certain && !strings.Contains(n.Value, "#")
			for line := range strings.Lines(n.HeadComment + "\n" + n.LineComment + "\n" + n.FootComment) {
				held[strings.TrimSpace(line)] = true
			}
		})
	}
	top := f.docs[0]
	if root := top.Content[0]; root.Line == 0 {
		top = root // with no empty line below them
	}
	for _, line := range f.layout.lines {
		if _, text, ok := strings.Cut(line, "#"); ok && certain && !held[strings.TrimSpace("#"+text)] {
			keepAbove(top, "#"+text)
		}
	}
}

// Documents returns the top node of each document, for reading only.
func (f *File) Documents() []*yaml.Node {
	tops := make([]*yaml.Node, len(f.docs))
	for i, doc := range f.docs {
		tops[i] = doc.Content[0]
	}
	return tops
}

// Fail has Encode return err, unless an earlier edit has failed.
func (f *File) Fail(err error) { f.err = cmp.Or(f.err, err) }

// Err returns the first failure in an edit.
func (f *File) Err() error { return f.err }

// Encode returns the file as it now stands.
func (f *File) Encode() ([]byte, error) {
	if f.err != nil {
		return nil, f.err
	}
	return f.layout.encode(f.docs)
}
