package eval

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
	standIn bool // it, or a module above it, is not among the instances of its call

	values     map[string]cty.Value
	called     map[*block][]*instance
	keyed      map[callKey]*instance
	expanded   map[*block][]*Resource
	configured map[providerKey]*Provider
}

type callKey struct {
	call *block
	key  string
}

func newInstance(c *Config, n *node) *instance {
	return &instance{
		node: n, config: c, certain: true,
		values:     map[string]cty.Value{},
		called:     map[*block][]*instance{},
		keyed:      map[callKey]*instance{},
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
	all := []*instance{}
	for _, r := range (scope{in: in}).repeat(call) {
		if in.config.watch.stopped(call.header) {
			break
		}
		child := in.newChild(call, r)
		in.keyed[callKey{call, r.key}] = child
		all = append(all, child)
	}
	in.called[call] = all
	return all, true
}

func (in *instance) newChild(call *block, r repetition) *instance {
	name := call.labels[0]
	child := newInstance(in.config, in.children[name])
	child.call, child.caller = call, r
	child.address = in.address + "module." + name + r.key + "."
	child.certain, child.standIn = in.certain && r.certain, in.standIn
	return child
}

// child returns the instance of a call that has a key, which may be unknown. If
// there is none, it makes one that stands in.
func (in *instance) child(call *block, key cty.Value) *instance {
	in.instances(call)
	r := scope{in: in}.suppose(call, key)
	at := callKey{call, r.key}
	if in.keyed[at] == nil {
		in.keyed[at] = in.newChild(call, r)
		in.keyed[at].standIn = true
	}
	return in.keyed[at]
}

func (in *instance) callArguments() Arguments { return Arguments{in.call, in.caller.scope} }

// Call is a module block.
type Call struct {
	Name      string
	Range     hcl.Range
	Installed bool // its source is not a local path, so the user cannot edit it
}

// Calls lists the module calls from the root down to the block.
func (a Arguments) Calls() []Call {
	in := a.scope.in
	if in.call == nil {
		return nil
	}
	_, local := in.call.moduleSource()
	return append(in.callArguments().Calls(), Call{Name: in.call.labels[0], Range: in.call.header, Installed: !local})
}

// callValue gives module.NAME, with only the outputs that the references use.
func (in *instance) callValue(name string, refs []hcl.Traversal) cty.Value {
	call := in.declared["module."+name]
	if call == nil || in.children[name].absent {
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
