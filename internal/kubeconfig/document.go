package kubeconfig

import (
	"crypto/sha256"
	"fmt"
	"sync"

	"go.yaml.in/yaml/v3"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"

	"kguard/internal/store/safefile"
	"kguard/internal/yamledit"
)

// Document is one kubeconfig file, open for editing.
//
// An operation makes its change twice: in Config, which is what the file must mean afterwards, and in
// the YAML tree, which is what gets written. If clientcmd finds that the two differ, nothing is written.
type Document struct {
	// File is what it means so far, for reading only.
	File
	tree   *yamledit.File
	loaded *clientcmdapi.Config
	// Digest stands for the contents that it was opened with.
	Digest func() [sha256.Size]byte
}

// NewDocument opens data, the contents of the file at path.
func NewDocument(path string, data []byte) (*Document, error) {
	tree, treeErr := yamledit.Parse(data, yamledit.Kubectl)
	loaded, err := decode(path, data, tree, treeErr)
	if err != nil {
		return nil, err
	}
	if treeErr != nil {
		// It lies past the first document, and the parser's message can quote the file.
		return nil, fmt.Errorf("%s: a later yaml document does not parse", path)
	}
	if tree.Documents()[0].Line == 0 {
		tree.Set(tree.Root(), "apiVersion", tree.Node("v1"))
		tree.Set(tree.Root(), "kind", tree.Node("Config"))
	}
	digest := sync.OnceValue(func() [sha256.Size]byte { return sha256.Sum256(data) })
	return &Document{File: File{path, loaded.DeepCopy()}, tree: tree, loaded: loaded, Digest: digest}, nil
}

// Fail has the edit fail with err, unless that is nil.
func (d *Document) Fail(err error) { d.tree.Fail(err) }

// Err returns the first failure in the edit.
func (d *Document) Err() error {
	if err := d.tree.Err(); err != nil {
		return fmt.Errorf("%s: %w", d.Path, err)
	}
	return nil
}

// Render returns the new contents of the file, or nil if its meaning has not changed.
func (d *Document) Render() ([]byte, error) {
	if d.tree.Err() == nil && same(d.loaded, d.Config) {
		return nil, nil
	}
	// Nothing below refers to d, so that its tree can be freed before the next one is built.
	want := d.File
	data, err := d.tree.Encode()
	if err != nil {
		return nil, fmt.Errorf("%s: %w", want.Path, err)
	}
	switch got, err := parse(want.Path, data); {
	case safefile.IsPast(err):
		return nil, fmt.Errorf("with this change %w, so it is left as it was", err)
	case err != nil || !same(got, want.Config):
		return nil, fmt.Errorf("%s: cannot edit this file without changing what else it means, so it is left as it was", want.Path)
	}
	return data, nil
}

// body returns the mapping of an entry, which it adds if there is none.
func (d *Document) body(kind Kind, name string) *yaml.Node {
	return d.tree.Child(d.tree.Entry(d.tree.Root(), kind.list(), name), string(kind), yaml.MappingNode)
}

// set gives a key of m a Go value.
func set[T any](d *Document, m *yaml.Node, key string, value T) {
	d.tree.Set(m, key, d.tree.Node(value))
}
