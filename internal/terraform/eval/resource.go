package eval

import (
	"slices"
	"strings"
	"sync"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"
)

// Resource is an instance of a resource or data source. Where a count or
// for_each is unknown, one stands for all, with [*] for that key in its address.
type Resource struct {
	Address, Type string
	Block         string // its address with no instance keys
	Data          bool
	Certain       bool // it certainly exists
	Imported      bool // an import block targets it, or may where a key is unknown
	Range         hcl.Range
	Arguments
}

// Resources returns every instance of the matching types that exists or may
// exist. Only the counts on the way to those types are evaluated.
func (c *Config) Resources(match func(resourceType string) bool) []*Resource {
	return c.resources(func(b *block) bool { return match(b.labels[0]) })
}

func (c *Config) resources(match func(*block) bool) []*Resource {
	// What each node holds that matches: resources, and calls that lead to some.
	relevant := map[*node][]*block{}
	var search func(*node) bool
	search = func(n *node) bool {
		for _, b := range slices.Concat(n.resources, n.calls) {
			if b.kind == "module" && search(n.children[b.labels[0]]) || b.kind != "module" && match(b) {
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
				if len(found) > maxInstances {
					c.watch.stop(b.header, errInstances)
				}
				continue
			}
			children, _ := in.instances(b)
			for _, child := range children {
				if c.watch.err == nil {
					collect(child)
				}
			}
		}
	}
	collect(c.root)
	return found
}

// Blocks returns one Resource for each block of the matching types: an instance
// that is certain if there is one. A block that is switched off is not Certain.
func (c *Config) Blocks(match func(resourceType string) bool) []*Resource {
	chosen := map[string]*Resource{}
	for _, r := range c.Resources(match) {
		if old := chosen[r.Block]; old == nil || r.Certain && !old.Certain {
			chosen[r.Block] = r
		}
	}
	var found []*Resource
	var collect func(*node, func() *instance)
	collect = func(n *node, in func() *instance) {
		for _, b := range n.resources {
			if !match(b.labels[0]) || c.watch.stopped(b.header) {
				continue
			}
			r := chosen[n.path+b.resourceName()]
			if r == nil {
				r = in().newResource(b, scope{in: in()}.suppose(b, cty.DynamicVal))
			}
			found = append(found, r)
		}
		for _, call := range n.calls {
			collect(n.children[call.labels[0]], sync.OnceValue(func() *instance {
				if all, _ := in().instances(call); len(all) > 0 {
					return all[0]
				}
				return in().child(call, cty.DynamicVal)
			}))
		}
	}
	collect(c.root.node, func() *instance { return c.root })
	return found
}

func (in *instance) expand(b *block) []*Resource {
	all, ok := in.expanded[b]
	if ok {
		return all
	}
	for _, r := range (scope{in: in}).repeat(b) {
		if in.config.watch.stopped(b.header) {
			break
		}
		all = append(all, in.newResource(b, r))
	}
	in.expanded[b] = all
	return all
}

func (in *instance) newResource(b *block, r repetition) *Resource {
	name := b.resourceName()
	return &Resource{
		Address:   in.address + name + r.key,
		Block:     in.path + name,
		Type:      b.labels[0],
		Data:      b.kind == "data",
		Certain:   in.certain && r.certain,
		Imported:  in.imported(name, r.key),
		Range:     b.header,
		Arguments: Arguments{b, r.scope},
	}
}

func (b *block) resourceName() string {
	name := strings.Join(b.labels, ".")
	if b.kind == "data" || b.kind == "ephemeral" {
		return b.kind + "." + name
	}
	return name
}
