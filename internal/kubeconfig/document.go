package kubeconfig

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"sync"

	"go.yaml.in/yaml/v3"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"

	"kguard/internal/store/safefile"
)

// Document is one kubeconfig file, open for editing.
//
// An operation makes its change twice: in Config, which is what the file must mean afterwards, and in
// the YAML tree, which is what gets written. If clientcmd finds that the two differ, nothing is written.
type Document struct {
	// File is what it means so far, for reading only.
	File
	// Digest stands for the contents that it was opened with.
	Digest func() [sha256.Size]byte

	loaded *clientcmdapi.Config
	tree   *tree
	// items has the nodes of the entries, since to search a list for each would be slow in a large file.
	items map[itemKey]*yaml.Node
	err   error
}

type itemKey struct {
	kind Kind
	name string
}

// NewDocument opens data, the contents of the file at path.
func NewDocument(path string, data []byte) (*Document, error) {
	loaded, err := parse(path, data)
	if err != nil {
		return nil, err
	}
	tree, err := readTree(data)
	if safefile.IsPast(err) {
		return nil, fmt.Errorf("kubeconfig %s %w", path, err)
	} else if err != nil {
		return nil, fmt.Errorf("kubeconfig %s does not parse past its first yaml document: %s", path, cause(err))
	}
	d := &Document{
		File:   File{path, loaded.DeepCopy()},
		Digest: sync.OnceValue(func() [sha256.Size]byte { return sha256.Sum256(data) }),
		loaded: loaded,
		tree:   tree,
		items:  map[itemKey]*yaml.Node{},
	}
	if len(tree.root().Content) == 0 {
		set(d, tree.root(), "apiVersion", "v1")
		set(d, tree.root(), "kind", "Config")
	}
	for _, kind := range kinds {
		if list := lookup(tree.root(), kind.list()); list != nil {
			for _, item := range list.Content {
				d.items[itemKey{kind, nameOf(item)}] = item
			}
		}
	}
	return d, nil
}

// Fail has the edit fail with err, unless that is nil or it has failed already.
func (d *Document) Fail(err error) { d.err = cmp.Or(d.err, err) }

// Err returns the first failure in the edit.
func (d *Document) Err() error {
	if d.err != nil {
		return fmt.Errorf("%s: %w", d.Path, d.err)
	}
	return nil
}

// Render returns the new contents of the file, or nil if its meaning has not changed.
func (d *Document) Render() ([]byte, error) {
	if d.err != nil || same(d.loaded, d.Config) {
		return nil, d.Err()
	}
	// Nothing below refers to d, so that its tree can be freed before clientcmd builds another.
	want := d.File
	data, err := d.tree.encode()
	if err != nil {
		return nil, fmt.Errorf("%s: %w", want.Path, err)
	}
	got, err := parse(want.Path, data)
	if safefile.IsPast(err) {
		return nil, fmt.Errorf("with this change %w, so it is left as it was", err)
	}
	if err != nil || !same(got, want.Config) {
		return nil, fmt.Errorf("%s: cannot edit this file without changing what else it means, so it is left as it was", want.Path)
	}
	return data, nil
}

// list returns the entries of one kind.
func (d *Document) list(kind Kind) *yaml.Node {
	return child(d.tree.root(), kind.list(), yaml.SequenceNode)
}

// item returns the node of an entry, which it adds if there is none.
func (d *Document) item(kind Kind, name string) *yaml.Node {
	key := itemKey{kind, name}
	if d.items[key] == nil {
		d.items[key] = d.appendItem(d.list(kind), name)
	}
	return d.items[key]
}

// appendItem adds to a list an item that has only a name.
func (d *Document) appendItem(list *yaml.Node, name string) *yaml.Node {
	item := &yaml.Node{Kind: yaml.MappingNode}
	set(d, item, "name", name)
	list.Content = append(list.Content, item)
	return item
}

// body returns the mapping beside an entry's name.
func (d *Document) body(kind Kind, name string) *yaml.Node {
	return child(d.item(kind, name), string(kind), yaml.MappingNode)
}

// set gives a key of m a Go value.
func set[T any](d *Document, m *yaml.Node, key string, value T) {
	replace(m, key, nodeOf(d, value))
}

// nodeOf encodes a Go value, with quotes around each string that clientcmd would read as something else.
func nodeOf[T any](d *Document, value T) *yaml.Node {
	var n yaml.Node
	d.Fail(n.Encode(value))
	return &n
}
