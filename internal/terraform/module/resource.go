package module

import (
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
)

// Resource is an instance of a resource or data source. Where a count or
// for_each is unknown, one stands for all, with [*] for that key in its address.
type Resource struct {
	Address, Type string
	Data          bool
	Certain       bool // it certainly exists
	Imported      bool // an import block targets it, or may where a key is unknown
	Range         hcl.Range

	block *block
	scope scope
}

// Resources returns every instance of the matching types that exists or may
// exist. Only the counts on the way to those types are evaluated.
func (c *Config) Resources(match func(resourceType string) bool) []*Resource {
	// What each node holds that matches: resources, and calls that lead to some.
	relevant := map[*node][]*block{}
	var search func(*node) bool
	search = func(n *node) bool {
		for _, b := range slices.Concat(n.resources, n.calls) {
			if b.kind == "module" && search(n.children[b.labels[0]]) || b.kind != "module" && match(b.labels[0]) {
				relevant[n] = append(relevant[n], b)
			}
		}
		return relevant[n] != nil
	}
	search(c.root.node)

	var found []*Resource
	var collect func(*instance)
	collect = func(in *instance) {
		for _, b := range relevant[in.node] {
			if b.kind != "module" {
				found = append(found, in.expand(b)...)
				continue
			}
			children, _ := in.instances(b)
			for _, child := range children {
				collect(child)
			}
		}
	}
	collect(c.root)
	return found
}

func (in *instance) expand(b *block) []*Resource {
	all, ok := in.expanded[b]
	if ok {
		return all
	}
	name := strings.Join(b.labels, ".")
	if b.kind == "data" {
		name = "data." + name
	}
	for _, r := range (scope{in: in}).repeat(b, 1) {
		all = append(all, &Resource{
			Address:  in.address + name + r.key,
			Type:     b.labels[0],
			Data:     b.kind == "data",
			Certain:  in.certain && r.certain,
			Imported: in.imported(name, r.key),
			Range:    b.header,
			block:    b,
			scope:    r.scope,
		})
	}
	in.expanded[b] = all
	return all
}

// Value returns the argument at a path of nested blocks and object attributes.
func (r *Resource) Value(path ...string) Value { return r.scope.lookup(r.block, path) }
