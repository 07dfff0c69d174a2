package eval

import (
	"slices"

	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"
)

// call traces a function's result. The functions named here hand on parts of
// their arguments; any other is made from all of them.
func (t trace) call(e *hclsyntax.FunctionCallExpr, at selection) []Origin {
	args := e.Args
	if len(args) == 0 {
		return nil
	}
	// each traces the arguments in turn, up to one that certainly gives the result.
	each := func(args []hclsyntax.Expression, at selection, decides func(cty.Value) bool) []Origin {
		var found []Origin
		for i, arg := range args {
			if e.ExpandFinal && arg == e.Args[len(e.Args)-1] {
				found = append(found, t.expression(arg, anyElement.then(at))...)
				continue
			}
			found = append(found, t.expression(arg, at)...)
			if decides != nil && i < len(args)-1 && decides(t.value(arg)) {
				break
			}
		}
		return found
	}
	_, inElement := at.cutIndex()
	switch e.Name {
	case "sensitive", "nonsensitive", "tostring", "tolist", "tomap":
		return each(args, at, nil)
	case "try":
		return each(args, at, cty.Value.IsKnown)
	case "coalesce":
		return each(args, at, func(v cty.Value) bool { return text(v) != "" })
	case "coalescelist":
		return each(args, at, func(v cty.Value) bool {
			return v.IsKnown() && !v.IsNull() && isSequence(v.Type()) && v.LengthInt() > 0
		})
	case "merge":
		key, _ := at.cutKey()
		lastFirst := slices.Clone(args)
		slices.Reverse(lastFirst)
		return each(lastFirst, at, func(v cty.Value) bool { return holds(v, key) })
	case "one":
		return each(args, anyElement.then(at), nil)
	case "concat", "compact", "distinct", "reverse", "sort", "toset", "values":
		return alteredIf(len(at) == 0, each(args, anyElement.then(inElement), nil))
	case "flatten":
		inner := selector{any: true, splat: true}
		return alteredIf(len(at) == 0, each(args, anyElement.then(inner.then(inElement)), nil))
	case "length", "keys":
		// The number and keys of a resource's instances come from its block.
		return slices.DeleteFunc(t.whole(args...), func(o Origin) bool { return o.Attribute == "" })
	}
	if len(args) < 2 || e.ExpandFinal {
		return t.whole(args...)
	}
	switch e.Name {
	case "lookup":
		found := t.element(args[0], args[1], at)
		if holds(t.value(args[0]), selectorOf(t.value(args[1]))) {
			return found
		}
		return slices.Concat(found, each(args[2:], at, nil))
	case "element":
		// An index beyond the end wraps around.
		if index := selectorOf(t.value(args[1])); index.name == "0" || holds(t.value(args[0]), index) {
			return t.element(args[0], args[1], at)
		}
		return slices.Concat(t.expression(args[0], anyElement.then(at)), t.whole(args[1]))
	case "join":
		// The old way to read a resource whose count is 0 or 1.
		if t.value(args[0]).RawEquals(cty.StringVal("")) {
			return each(args[1:], selection{anyElement}, nil)
		}
	}
	return t.whole(args...)
}
