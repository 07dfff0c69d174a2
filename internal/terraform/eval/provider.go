package eval

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"
)

// Provider is one configuration of a provider.
type Provider struct {
	Type    string    // the last part of its source address
	Name    string    // as the module that has it refers to it, such as helm or helm.blue
	Address string    // such as provider.helm or module.addons.provider.helm.blue
	Range   hcl.Range // zero if no block configures it
	Arguments
}

// providerKey names a configuration within a module. Local names differ from
// one module to the next, so it goes by source.
type providerKey struct {
	source, alias string
	instance      string // under OpenTofu's for_each
}

// Repeats reports whether there may be several nested blocks of a kind.
func (p *Provider) Repeats(kind string) bool {
	count := 0
	for _, nested := range p.block.nested {
		if nested.kind == kind {
			_, all := p.scope.generate(nested)
			count += len(all)
		}
	}
	list := p.Value(kind).value // JSON gives blocks as a list
	return count > 1 || p.Value(kind).Known && isSequence(list.Type()) && list.LengthInt() > 1
}

// Constraint returns the versions that the configuration, or else its module, asks for.
func (p *Provider) Constraint() string {
	local, _, _ := strings.Cut(p.Name, ".")
	return cmp.Or(p.block.text("version"), p.scope.in.versions[local])
}

// Provider returns the configuration that the resource uses: the same pointer
// for the same one, and an empty one if no block configures it.
func (r *Resource) Provider() *Provider { return r.scope.providerOf(r.block) }

// Providers returns the configurations that the root's blocks give, in the order of its files.
func (c *Config) Providers() []*Provider {
	var all []*Provider
	for key, b := range c.root.providers {
		for _, r := range (scope{in: c.root}).repeat(b) {
			key.instance = r.key
			all = append(all, c.root.provider(key))
		}
	}
	slices.SortFunc(all, func(a, b *Provider) int {
		return cmp.Or(cmp.Compare(a.Range.Filename, b.Range.Filename), a.Range.Start.Byte-b.Range.Start.Byte, cmp.Compare(a.Address, b.Address))
	})
	return all
}

func (s scope) providerOf(resource *block) *Provider {
	if a := resource.attrs["provider"]; a != nil {
		return s.in.provider(s.providerKey(a.Expr))
	}
	name, _, _ := strings.Cut(resource.labels[0], "_")
	return s.in.provider(providerKey{source: s.in.source(name)})
}

func (s scope) providerKey(ref hcl.Expression) providerKey {
	var key providerKey
	for i, step := range parseAddress(ref) {
		if i == 0 {
			key.source = s.in.source(step.name)
			continue
		}
		key.alias = step.name
		if step.key != nil {
			key.instance = keyText(s.eval(step.key))
		}
	}
	return key
}

func (in *instance) provider(key providerKey) *Provider {
	if in.configured[key] == nil {
		in.configured[key] = in.findProvider(key)
	}
	return in.configured[key]
}

func (in *instance) findProvider(key providerKey) *Provider {
	own := in.providers[providerKey{source: key.source, alias: key.alias}]
	if own == nil || isProxy(own) {
		if passed, ok := in.passed(key); ok {
			return in.caller.in.provider(passed)
		}
	}
	// A default configuration is inherited even past a providers map that omits it.
	if own == nil && in.call != nil && key.alias == "" {
		return in.caller.in.provider(key)
	}
	p := &Provider{Type: path.Base(key.source), Arguments: Arguments{&block{}, scope{in: in}}}
	name := in.localName(key.source)
	if own != nil {
		name, p.block, p.Range = own.labels[0], own, own.header
	}
	p.Name = strings.TrimSuffix(name+"."+key.alias, ".")
	p.Address = in.address + "provider." + p.Name + key.instance
	if forEach := p.block.attrs["for_each"]; forEach != nil {
		all := in.remember("provider."+key.source+"."+key.alias, func() cty.Value { return p.scope.eval(forEach) })
		each := p.scope.forEach("each", cty.DynamicVal)[0]
		for _, r := range p.scope.forEach("each", all) {
			if r.key == key.instance {
				each = r
			}
		}
		p.scope = each.scope
	}
	return p
}

// passed looks a configuration up in the call's providers map.
func (in *instance) passed(key providerKey) (providerKey, bool) {
	if in.call != nil && in.call.attrs["providers"] != nil {
		pairs, _ := hcl.ExprMap(in.call.attrs["providers"].Expr)
		for _, pair := range pairs {
			if (scope{in: in}).providerKey(pair.Key) == key {
				return in.caller.providerKey(pair.Value), true
			}
		}
	}
	return providerKey{}, false
}

// isProxy reports whether a block only declares that a configuration is passed in.
func isProxy(b *block) bool {
	for name := range b.attrs {
		if name != "alias" && name != "version" {
			return false
		}
	}
	return len(b.nested) == 0
}
