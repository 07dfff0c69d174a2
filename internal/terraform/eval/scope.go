package eval

import (
	"maps"
	"strconv"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"
)

// A scope is a module instance with the names that a block adds: count, each
// and the iterators of dynamic blocks.
type scope struct {
	in    *instance
	bound map[string]cty.Value
}

func (s scope) with(name string, attrs map[string]cty.Value) scope {
	bound := map[string]cty.Value{}
	maps.Copy(bound, s.bound)
	bound[name] = cty.ObjectVal(attrs)
	return scope{s.in, bound}
}

// eval evaluates an attribute, and first only what it refers to.
func (s scope) eval(a *attribute) cty.Value {
	if a == nil {
		return cty.DynamicVal
	}
	w := s.in.config.watch
	w.enter(a.Expr.Range())
	defer w.leave()
	if w.err != nil {
		return cty.DynamicVal
	}
	if functions := a.compile(w).functions; functions["file"] == opaque {
		functions["file"] = fixed(s.in.config.file, cty.String)
	}
	wanted := map[string]map[string][]hcl.Traversal{}
	ctx := &hcl.EvalContext{Variables: map[string]cty.Value{}, Functions: a.compiled.functions}
	for _, ref := range a.compiled.references {
		root, name := ref.RootName(), nameAt(ref, 1)
		if wanted[root] == nil {
			wanted[root] = map[string][]hcl.Traversal{}
		}
		wanted[root][name] = append(wanted[root][name], ref)
	}
	members := map[string]map[string]cty.Value{}
	// In source order, so that a cycle is always cut at the same place.
	for _, ref := range a.compiled.references {
		root, name := ref.RootName(), nameAt(ref, 1)
		if v, ok := s.bound[root]; ok {
			ctx.Variables[root] = v
		} else if !namespaces[root] && s.in.config.options.Resources == nil || wanted[root][""] != nil {
			ctx.Variables[root] = cty.DynamicVal
		} else if _, done := members[root][name]; !done {
			if members[root] == nil {
				members[root] = map[string]cty.Value{}
			}
			members[root][name] = s.in.resolve(root, name, wanted[root][name])
		}
	}
	for root, values := range members {
		ctx.Variables[root] = cty.ObjectVal(values)
	}
	return run(a.compiled.tree, ctx)
}

// run evaluates a compiled expression. One that fails is unknown: Terraform
// will report it, or knows something that this package does not.
func run(e hclsyntax.Expression, ctx *hcl.EvalContext) (result cty.Value) {
	defer unknownOnPanic(&result)
	v, diags := e.Value(ctx)
	if diags.HasErrors() {
		return cty.DynamicVal
	}
	return v
}

// unknownOnPanic is deferred around cty, which panics on some mixtures of types.
func unknownOnPanic(result *cty.Value) {
	if recover() != nil {
		*result = cty.DynamicVal
	}
}

// Any other name starts a resource's address.
var namespaces = map[string]bool{"var": true, "local": true, "module": true, "path": true, "terraform": true, "tofu": true}

func (in *instance) resolve(root, name string, refs []hcl.Traversal) cty.Value {
	switch root {
	case "var":
		return in.variable(name)
	case "local":
		return in.remember("local."+name, func() cty.Value { return scope{in: in}.eval(in.locals[name]) })
	case "module":
		return in.callValue(name, refs)
	case "data", "ephemeral":
		blocks := map[string]cty.Value{}
		for _, ref := range refs {
			blocks[nameAt(ref, 2)] = in.resourceValue(in.declared[root+"."+name+"."+nameAt(ref, 2)])
		}
		return cty.ObjectVal(blocks)
	}
	if !namespaces[root] {
		return in.resourceValue(in.declared["resource."+root+"."+name])
	}
	switch root + "." + name {
	case "path.module":
		return cty.StringVal(in.dir)
	case "path.root":
		return cty.StringVal(".")
	case "path.cwd":
		return in.config.cwd
	case "terraform.workspace", "tofu.workspace":
		if workspace := in.config.options.Workspace; workspace != "" {
			return cty.StringVal(workspace)
		}
	}
	return cty.DynamicVal
}

// resourceValue gives the instances that the code has of a block, with the values that the options have for them.
func (in *instance) resourceValue(b *block) cty.Value {
	if b == nil {
		return cty.DynamicVal
	}
	return in.remember("resource."+b.resourceName(), func() cty.Value {
		given := in.config.options.Resources(in.address + b.resourceName())
		value := func(key string) cty.Value {
			if v, ok := given[key]; ok {
				return v
			}
			return cty.DynamicVal
		}
		all := scope{in: in}.repeat(b)
		switch {
		case b.attrs["count"] == nil && b.attrs["for_each"] == nil:
			return value("")
		case len(all) == 1 && !all[0].certain && len(given) == 0:
			return cty.DynamicVal
		case len(all) == 1 && !all[0].certain:
			all = nil // those that state has stand for them
			for key := range given {
				all = append(all, repetition{name: key})
			}
		}
		var list []cty.Value
		byKey := map[string]cty.Value{}
		for i, r := range all {
			list, byKey[r.name] = append(list, value(strconv.Itoa(i))), value(r.name)
		}
		if b.attrs["count"] != nil {
			return cty.TupleVal(list)
		}
		return cty.ObjectVal(byKey)
	})
}

// remember computes a value once. A cycle finds it unknown.
func (in *instance) remember(address string, compute func() cty.Value) (v cty.Value) {
	if known, ok := in.values[address]; ok {
		return known
	}
	in.values[address] = cty.DynamicVal
	defer func() { in.values[address] = v }()
	defer unknownOnPanic(&v)
	return compute()
}
