package kubeconfig

import (
	"fmt"
	"slices"

	"go.yaml.in/yaml/v3"

	"kguard/internal/yamledit"
)

// Kind is one of the three sorts of entry in a kubeconfig.
type Kind string

// The kinds, spelled as the key under which an entry has its body.
const (
	KindContext Kind = "context"
	KindCluster Kind = "cluster"
	KindUser    Kind = "user"
)

var kinds = []Kind{KindCluster, KindContext, KindUser}

func (k Kind) list() string { return string(k) + "s" }

// Entry is a context, cluster or user outside its file. It can hold credentials.
type Entry struct {
	// File is an absolute path.
	File string `json:"file"`
	Kind Kind   `json:"kind"`
	Name string `json:"name"`
	// YAML is the whole list item, as a mapping with its comments and with no aliases or merge keys.
	YAML string `json:"yaml"`
}

// Take removes an entry that the document defines, and returns it.
func (d *Document) Take(kind Kind, name string) Entry {
	text, err := encodeYAML(d.cut(kind, name))
	d.Fail(err)
	switch kind {
	case KindContext:
		delete(d.Config.Contexts, name)
	case KindCluster:
		delete(d.Config.Clusters, name)
	case KindUser:
		delete(d.Config.AuthInfos, name)
	}
	return Entry{File: d.Path, Kind: kind, Name: name, YAML: text}
}

// cut takes an entry's node out of its list. Its comments go with it, but for those below
// its last line, which are as likely to be about what follows.
func (d *Document) cut(kind Kind, name string) *yaml.Node {
	item, list := d.item(kind, name), d.list(kind)
	delete(d.items, itemKey{kind, name})
	i := slices.Index(list.Content, item)
	list.Content = slices.Delete(list.Content, i, i+1)

	below := cutFootComments(item)
	if i == len(list.Content) {
		key, _ := yamledit.Pair(d.tree.root(), kind.list())
		yamledit.AddAbove(key, below...)
		return item
	}
	next := list.Content[i]
	below = append(below, next.HeadComment)
	next.HeadComment = ""
	yamledit.AddAbove(next, below...)
	return item
}

// paste appends an entry's node to its list.
func (d *Document) paste(e Entry) {
	saved, err := readTree([]byte(e.YAML))
	if err != nil {
		d.Fail(e.damaged())
		return
	}
	doc, item := saved.docs[0], saved.root()
	yamledit.AddAbove(item, doc.HeadComment, doc.FootComment)
	if len(item.Content) > 0 && item.Style&yaml.FlowStyle == 0 {
		// A comment on the first key would be written after the item's dash.
		yamledit.AddAbove(item, item.Content[0].HeadComment)
		item.Content[0].HeadComment = ""
	}
	list := d.list(e.Kind)
	list.Content = append(list.Content, item)
	d.items[itemKey{e.Kind, e.Name}] = item
}

// damaged stands in for the parsers' errors, which can quote the entry.
func (e Entry) damaged() error {
	return fmt.Errorf("the saved %s %q of %s is damaged", e.Kind, e.Name, e.File)
}

// Parsed is an Entry with its meaning.
type Parsed struct {
	Entry
	// Alone is a kubeconfig that holds nothing else.
	Alone File
}

// Parse works out what the entry means.
func (e Entry) Parse() (Parsed, error) {
	d, err := NewDocument(e.File, nil)
	if err != nil {
		return Parsed{}, err
	}
	d.paste(e)
	data, encodeErr := d.tree.encode()
	config, parseErr := parse(e.File, data)
	alone := File{e.File, config}
	if encodeErr != nil || parseErr != nil || e.File == "" || !alone.Defines(e.Kind, e.Name) {
		return Parsed{}, e.damaged()
	}
	return Parsed{e, alone}, nil
}

// Put appends an entry that the document does not define.
func (d *Document) Put(e Parsed) {
	switch from := e.Alone.Config; e.Kind {
	case KindContext:
		d.Config.Contexts[e.Name] = from.Contexts[e.Name]
	case KindCluster:
		d.Config.Clusters[e.Name] = from.Clusters[e.Name]
	case KindUser:
		d.Config.AuthInfos[e.Name] = from.AuthInfos[e.Name]
	}
	d.paste(e.Entry)
}

// SameIn reports whether f has an entry of that kind and name that means what e does.
func (e Parsed) SameIn(f File) bool {
	switch {
	case !f.Defines(e.Kind, e.Name):
		return false
	case e.Kind == KindContext:
		return same(e.Alone.Config.Contexts[e.Name], f.Config.Contexts[e.Name])
	case e.Kind == KindCluster:
		return same(e.Alone.resolvedCluster(e.Name), f.resolvedCluster(e.Name))
	}
	return same(e.Alone.unguardedUser(e.Name), f.unguardedUser(e.Name))
}
