package eval

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"
)

// maxSelection ends a cycle, which can lengthen a selection without end.
const maxSelection = 64

// The evaluator cannot say where a value comes from by cty's marks. HCL drops them at an index or
// a loop whose key or collection is unknown, a condition keeps those of the side that it did not
// take, and a module that a count has switched off has no value to carry any.

type tracedValue struct {
	in        *instance
	value     *attribute
	selection string
}

// A trace is a scope that also knows where its iterators come from.
type trace struct {
	scope
	names map[string]func(selection) []Origin
}

func (t trace) bind(name string, origins func(selection) []Origin) trace {
	names := map[string]func(selection) []Origin{}
	maps.Copy(names, t.names)
	names[name] = origins
	return trace{t.scope, names}
}

// enter starts a trace in an instance of a top-level block.
func (s scope) enter(b *block) trace {
	t := trace{scope: s}
	if a := b.attrs["for_each"]; a != nil && b.attrs["count"] == nil {
		return t.iterate("each", trace{scope: scope{in: s.in}}, a)
	}
	return t
}

// iterate ties an iterator that the scope has to the collection it is taken from.
func (t trace) iterate(iterator string, outer trace, collection *attribute) trace {
	current := t.bound[iterator]
	return t.bind(iterator, func(at selection) []Origin {
		field, rest := at.cutKey()
		if !field.admits(selector{name: "value"}) || at.settled(current) {
			return nil
		}
		return outer.attribute(collection, selectorOf(current.GetAttr("key")).then(rest))
	})
}

func (t trace) attribute(a *attribute, at selection) []Origin {
	if a == nil {
		return nil
	}
	w := t.in.config.watch
	w.enter(a.Range)
	defer w.leave()
	return t.expression(a.compile(w).tree, at)
}

// named traces a local, a module's argument or an output, once.
func (t trace) named(in *instance, a *attribute, at selection) []Origin {
	traced := in.config.traced
	key := tracedValue{in, a, fmt.Sprintf("%#v", at)}
	found, ok := traced[key]
	if ok || len(at) > maxSelection {
		return found
	}
	traced[key] = nil
	seen := map[Origin]bool{}
	for _, o := range t.attribute(a, at) {
		if !seen[o] {
			seen[o] = true
			found = append(found, o)
		}
	}
	traced[key] = slices.Clip(found)
	return traced[key]
}

func (in *instance) outputOrigins(output *block, at selection) []Origin {
	return trace{scope: scope{in: in}}.named(in, output.attrs["value"], at)
}

// value evaluates a part of an expression.
func (t trace) value(e hclsyntax.Expression) cty.Value {
	parts := t.in.config.parts
	if parts[e] == nil {
		parts[e] = &attribute{Attribute: &hcl.Attribute{Expr: e}}
	}
	return t.eval(parts[e])
}

func (t trace) expression(e hclsyntax.Expression, at selection) []Origin {
	if t.in.config.watch.stopped(e.Range()) {
		return nil
	}
	switch e := e.(type) {
	case watched:
		return t.expression(e.Expression, at)
	case *hclsyntax.ParenthesesExpr:
		return t.expression(e.Expression, at)
	case *hclsyntax.TemplateWrapExpr:
		return t.expression(e.Wrapped, at)
	case *hclsyntax.ScopeTraversalExpr:
		return t.reference(slices.Concat(selectionOf(e.Traversal), at))
	case *hclsyntax.RelativeTraversalExpr:
		return t.expression(e.Source, slices.Concat(selectionOf(e.Traversal), at))
	case *hclsyntax.IndexExpr:
		return t.element(e.Collection, e.Key, at)
	case *hclsyntax.SplatExpr:
		index, rest := at.cutIndex()
		index.splat = true
		// The item has no name, and one splat's is never used inside another's steps.
		each := t.bind("", func(of selection) []Origin { return t.expression(e.Source, index.then(of)) })
		return alteredIf(len(at) == 0, each.expression(e.Each, rest))
	case *hclsyntax.AnonSymbolExpr:
		return t.names[""](at)
	case *hclsyntax.TupleConsExpr:
		index, rest := at.cutIndex()
		var found []Origin
		for i, item := range e.Exprs {
			if index.admits(selector{name: strconv.Itoa(i)}) {
				found = append(found, t.expression(item, rest)...)
			}
		}
		return alteredIf(len(at) == 0, found)
	case *hclsyntax.ObjectConsExpr:
		key, rest := at.cutKey()
		var found []Origin
		for _, item := range e.Items {
			if key.any || key.admits(selectorOf(t.value(item.KeyExpr))) {
				found = append(append(found, t.whole(item.KeyExpr)...), t.expression(item.ValueExpr, rest)...)
			}
		}
		return alteredIf(len(at) == 0, found)
	case *hclsyntax.ObjectConsKeyExpr:
		if hcl.ExprAsKeyword(e.Wrapped) == "" || e.ForceNonLiteral {
			return t.whole(e.Wrapped)
		}
	case *hclsyntax.ConditionalExpr:
		switch text(t.value(e.Condition)) {
		case "true":
			return t.expression(e.TrueResult, at)
		case "false":
			return t.expression(e.FalseResult, at)
		}
		return slices.Concat(t.whole(e.Condition), t.expression(e.TrueResult, at), t.expression(e.FalseResult, at))
	case *hclsyntax.ForExpr:
		if len(e.Variables()) == 0 {
			return nil // without going through every element
		}
		return t.unlessKnown(e, at, t.loop(e, at))
	case *hclsyntax.FunctionCallExpr:
		return t.unlessKnown(e, at, t.call(e, at))
	case *hclsyntax.BinaryOpExpr:
		return t.unlessKnown(e, at, t.whole(e.LHS, e.RHS))
	case *hclsyntax.UnaryOpExpr:
		return t.whole(e.Val)
	case *hclsyntax.TemplateExpr:
		return t.whole(e.Parts...)
	case *hclsyntax.TemplateJoinExpr:
		return t.whole(e.Tuple)
	}
	return nil
}

// whole traces expressions from which another value is computed.
func (t trace) whole(all ...hclsyntax.Expression) []Origin {
	var found []Origin
	for _, e := range all {
		if e != nil {
			found = append(found, t.expression(e, nil)...)
		}
	}
	return alteredIf(true, found)
}

func (t trace) element(collection, key hclsyntax.Expression, at selection) []Origin {
	s := selectorOf(t.value(key))
	found := t.expression(collection, s.then(at))
	if s.any {
		return slices.Concat(found, t.whole(key))
	}
	return found
}

func alteredIf(altered bool, found []Origin) []Origin {
	if altered {
		found = slices.Clone(found)
		for i := range found {
			found[i].Altered = true
		}
	}
	return found
}

// unlessKnown drops the origins of a constant. Those in a module that is
// switched off stay: that is why try(module.x[0].name, "") is constant.
func (t trace) unlessKnown(e hclsyntax.Expression, at selection, found []Origin) []Origin {
	if len(found) == 0 || !at.settled(t.value(e)) {
		return found
	}
	return slices.DeleteFunc(slices.Clone(found), func(o Origin) bool { return !o.standIn })
}

func (t trace) loop(e *hclsyntax.ForExpr, at selection) []Origin {
	wanted, rest := at.cutIndex()
	if e.KeyExpr != nil {
		wanted, rest = at.cutKey()
	}
	if e.Group {
		_, rest = rest.cutIndex()
	}
	collection := t.value(e.CollExpr)
	elements := func(yield func(key, value cty.Value) bool) { yield(cty.DynamicVal, cty.DynamicVal) }
	// An empty collection may be a module that is switched off.
	listed := collection.IsKnown() && !collection.IsNull() && collection.CanIterateElements() && collection.LengthInt() > 0
	if listed {
		elements = collection.Elements()
	}
	var found []Origin
	for key, value := range elements {
		if t.in.config.watch.stopped(e.SrcRange) {
			break
		}
		from := selectorOf(key)
		if collection.Type().IsSetType() {
			from = anyElement
		} else if e.KeyExpr == nil && e.CondExpr == nil && collection.Type().IsTupleType() && !wanted.admits(from) {
			continue
		}
		inner := t.bind(e.ValVar, func(of selection) []Origin { return t.expression(e.CollExpr, from.then(of)) })
		inner.bound = map[string]cty.Value{}
		maps.Copy(inner.bound, t.bound)
		inner.bound[e.KeyVar], inner.bound[e.ValVar] = key, value
		if e.KeyVar != "" {
			inner = inner.bind(e.KeyVar, func(selection) []Origin { return nil })
		}
		if e.CondExpr != nil && text(inner.value(e.CondExpr)) == "false" ||
			e.KeyExpr != nil && !wanted.admits(selectorOf(inner.value(e.KeyExpr))) {
			continue
		}
		found = append(append(found, inner.whole(e.KeyExpr, e.CondExpr)...), inner.expression(e.ValExpr, rest)...)
	}
	return alteredIf(len(at) == 0, found)
}

// reference traces a selection that starts at a name in the scope.
func (t trace) reference(at selection) []Origin {
	in, root := t.in, at[0].name
	if origins := t.names[root]; origins != nil {
		return origins(at[1:])
	}
	second, rest := at[1:].cut()
	switch root {
	case "local":
		return trace{scope: scope{in: in}}.named(in, in.locals[second.name], rest)
	case "var":
		if in.call == nil {
			return nil
		}
		return in.caller.enter(in.call).named(in, in.call.attrs[second.name], rest)
	case "module":
		return in.callOrigins(in.declared["module."+second.name], rest)
	case "data", "ephemeral", "resource":
		third, rest := rest.cut()
		return in.resourceOrigins(in.declared[root+"."+second.name+"."+third.name], rest)
	}
	return in.resourceOrigins(in.declared["resource."+root+"."+second.name], rest)
}

func (in *instance) callOrigins(call *block, at selection) []Origin {
	if call == nil {
		return nil
	}
	key, at := at.cutInstance(call)
	children, _ := in.instances(call)
	if key.IsKnown() || len(children) == 0 {
		children = []*instance{in.child(call, key)}
	}
	name, rest := at.cutKey()
	var found []Origin
	for _, child := range children {
		outputs := child.outputs
		if !name.any {
			outputs = []*block{child.declared["output."+name.name]}
		}
		for _, output := range outputs {
			if output != nil {
				found = append(found, child.outputOrigins(output, rest)...)
			}
		}
	}
	return alteredIf(name.any, found)
}

func (in *instance) resourceOrigins(b *block, at selection) []Origin {
	if b == nil {
		return nil
	}
	key, at := at.cutInstance(b)
	attribute, rest := at.cutKey()
	o := Origin{standIn: in.standIn, Source: Source{
		Address:   in.address + b.resourceName() + scope{in: in}.suppose(b, key).key,
		Block:     in.path + b.resourceName(),
		Type:      b.labels[0],
		Data:      b.kind == "data",
		Attribute: attribute.name,
	}}
	for _, s := range rest {
		o.Below = strings.TrimPrefix(o.Below+"."+cmp.Or(s.name, AnyKey), ".")
	}
	return []Origin{o}
}
