package module

import (
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"
)

// An instance is a module with the inputs of one call.
type instance struct {
	*node
	config  *Config
	call    *block     // nil for the root
	caller  repetition // where the call's arguments are evaluated
	address string     // with a final dot, unless it is the root
	certain bool

	values     map[string]cty.Value
	called     map[*block][]*instance
	expanded   map[*block][]*Resource
	configured map[providerKey]*Provider
}

func newInstance(c *Config, n *node) *instance {
	return &instance{
		node: n, config: c, certain: true,
		values:     map[string]cty.Value{},
		called:     map[*block][]*instance{},
		expanded:   map[*block][]*Resource{},
		configured: map[providerKey]*Provider{},
	}
}

// instances expands a call. It reports false from within that call's own count.
func (in *instance) instances(call *block) ([]*instance, bool) {
	if all, ok := in.called[call]; ok {
		return all, all != nil
	}
	in.called[call] = nil
	name := call.labels[0]
	all := []*instance{}
	for _, r := range (scope{in: in}).repeat(call, in.children[name].weight) {
		child := newInstance(in.config, in.children[name])
		child.call, child.caller = call, r
		child.address = in.address + "module." + name + r.key + "."
		child.certain = in.certain && r.certain
		all = append(all, child)
	}
	in.called[call] = all
	return all, true
}

// callValue gives module.NAME, with only the outputs that the references use.
func (in *instance) callValue(name string, refs []hcl.Traversal) cty.Value {
	call := in.declared["module."+name]
	if call == nil {
		return cty.DynamicVal
	}
	counted, keyed := call.attrs["count"] != nil, call.attrs["for_each"] != nil
	outputs := in.children[name].outputsIn(refs, counted || keyed)
	return in.remember("module."+name+"."+strings.Join(outputs, ","), func() cty.Value {
		children, ok := in.instances(call)
		if !ok || len(children) == 1 && !children[0].caller.certain {
			return cty.DynamicVal
		}
		var list []cty.Value
		byKey := map[string]cty.Value{}
		for _, child := range children {
			v := child.outputValues(outputs)
			list, byKey[child.caller.name] = append(list, v), v
		}
		switch {
		case counted:
			return cty.TupleVal(list)
		case keyed:
			return cty.ObjectVal(byKey)
		case len(list) == 0:
			return cty.NullVal(cty.DynamicPseudoType)
		}
		return list[0]
	})
}

// outputsIn names the outputs that references to a call of the module use.
func (m *module) outputsIn(refs []hcl.Traversal, repeated bool) []string {
	position := 2
	if repeated {
		position++
	}
	var names []string
	for _, ref := range refs {
		name := nameAt(ref, position)
		if name == "" {
			for _, output := range m.outputs {
				names = append(names, output.labels[0])
			}
			break
		}
		names = append(names, name)
	}
	slices.Sort(names)
	return slices.Compact(names)
}

func (in *instance) outputValues(names []string) cty.Value {
	values := map[string]cty.Value{}
	for _, name := range names {
		if output := in.declared["output."+name]; output != nil {
			values[name] = in.remember("output."+name, func() cty.Value {
				return conform(scope{in: in}.eval(output.attrs["value"]), output)
			})
		}
	}
	return cty.ObjectVal(values)
}
