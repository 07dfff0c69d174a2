package kubeconfig

import (
	"fmt"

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
	text, found := d.tree.Cut(d.tree.Root(), kind.list(), name)
	if !found {
		d.tree.Fail(fmt.Errorf("cannot find %s %q as it is written; put its name in quotes", kind, name))
	}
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

// Parsed is an Entry with its meaning.
type Parsed struct {
	Entry
	// Alone is a kubeconfig that holds nothing else.
	Alone File
}

// Parse works out what the entry means.
func (e Entry) Parse() (Parsed, error) {
	tree, _ := yamledit.Parse(nil, yamledit.Kubectl) // nothing is no fault
	tree.Paste(tree.Root(), e.Kind.list(), e.YAML)
	data, encodeErr := tree.Encode()
	config, err := parse(e.File, data)
	if alone := (File{e.File, config}); encodeErr == nil && err == nil && e.File != "" && alone.Defines(e.Kind, e.Name) {
		return Parsed{e, alone}, nil
	}
	// The parsers' messages can quote the entry.
	return Parsed{}, fmt.Errorf("the saved %s %q of %s is damaged", e.Kind, e.Name, e.File)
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
	d.tree.Paste(d.tree.Root(), e.Kind.list(), e.YAML)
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
