package kubeconfig

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"strings"

	"go.yaml.in/yaml/v3"
	"k8s.io/apimachinery/pkg/api/equality"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
)

// Document is one kubeconfig file, open for editing.
//
// An operation makes its change twice: in config, which is what the file must mean afterwards, and in
// the YAML tree, which is what gets written. If clientcmd finds that the two differ, nothing is written.
type Document struct {
	path   string
	dir    string       // what relative paths in the file are relative to
	docs   []*yaml.Node // clientcmd reads only the first
	layout layout
	places map[*yaml.Node]map[string]int // where each name was last seen in a list
	loaded *clientcmdapi.Config
	config *clientcmdapi.Config
	err    error // the first failure in an operation
}

func newDocument(path string, data []byte) (*Document, error) {
	loaded, err := parse(path, data)
	if err != nil {
		return nil, err
	}
	// As in client-go, this is the directory of a symlink and not of its target.
	dir, err := filepath.Abs(filepath.Dir(path))
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	d := &Document{path: path, dir: dir, loaded: loaded, config: loaded.DeepCopy(), places: map[*yaml.Node]map[string]int{}}

	// The parser takes the two bytes of a CRLF after a comment for two line ends.
	text := bytes.ReplaceAll(bytes.TrimPrefix(data, []byte(bom)), []byte("\r\n"), []byte("\n"))
	var seen extent // of every document, since all are written back
	for decoder := yaml.NewDecoder(bytes.NewReader(text)); ; {
		var doc yaml.Node
		if err := decoder.Decode(&doc); errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			// The parser's message can quote the file.
			return nil, fmt.Errorf("%s: yaml document %d does not parse", path, len(d.docs)+1)
		}
		if err := seen.add(&doc, 0); err != nil {
			return nil, fmt.Errorf("kubeconfig %s %w", path, err)
		}
		d.docs = append(d.docs, &doc)
	}
	if len(d.docs) == 0 {
		root := &yaml.Node{Kind: yaml.MappingNode}
		d.docs = []*yaml.Node{{Kind: yaml.DocumentNode, HeadComment: strings.TrimSpace(string(text)), Content: []*yaml.Node{root}}}
		d.set(root, "apiVersion", d.node("v1"))
		d.set(root, "kind", d.node("Config"))
	}
	d.layout = layoutOf(data, text, d.docs[0])
	return d, nil
}

func (d *Document) fail(err error) {
	if d.err == nil {
		d.err = err
	}
}

// render returns the new contents of the file, or nil if its meaning has not changed.
func (d *Document) render() ([]byte, error) {
	if d.err != nil {
		return nil, fmt.Errorf("%s: %w", d.path, d.err)
	}
	if equality.Semantic.DeepEqual(d.loaded, d.config) {
		return nil, nil
	}
	data, err := d.layout.encode(d.docs)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", d.path, err)
	}
	if len(data) > maxBytes {
		return nil, fmt.Errorf("with this change %s %w, so it is left as it was", d.path, errTooLarge)
	}
	if got, err := parse(d.path, data); err != nil || !equality.Semantic.DeepEqual(got, d.config) {
		return nil, fmt.Errorf("%s: cannot edit this file without changing what else it means, so it is left as it was", d.path)
	}
	return data, nil
}
