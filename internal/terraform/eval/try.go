package eval

import (
	"errors"
	"slices"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/ext/customdecode"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"
)

// HCL's own try and can take every error at its word. Here far more is unknown
// than in Terraform, and of unknown type, which itself causes errors.

// lookupFailures hold whatever an unknown value turns out to be.
var lookupFailures = []string{
	"Unsupported attribute",
	"Invalid index",
	"Attempt to get attribute from null value",
	"Attempt to index null value",
}

// attempt evaluates an argument of try or can, and reports whether it
// certainly fails. It is unknown where it may.
func attempt(arg cty.Value) (v cty.Value, fails bool) {
	closure := customdecode.ExpressionClosureFromVal(arg)
	v, diags := closure.Value()
	if diags.HasErrors() {
		isLookup := func(d *hcl.Diagnostic) bool { return slices.Contains(lookupFailures, d.Summary) }
		return cty.DynamicVal, slices.ContainsFunc(diags, isLookup) || !meetsUnknown(closure)
	}
	if !v.IsWhollyKnown() {
		return cty.DynamicVal, false
	}
	return v, false
}

// meetsUnknown reports whether an expression refers to a value, or calls a function, that is unknown.
func meetsUnknown(closure *customdecode.ExpressionClosure) (meets bool) {
	for _, ref := range closure.Expression.Variables() {
		if v, diags := ref.TraverseAbs(closure.EvalContext); !diags.HasErrors() && !v.IsWhollyKnown() {
			return true
		}
	}
	_ = hclsyntax.VisitAll(nativeSyntax(closure.Expression), func(n hclsyntax.Node) hcl.Diagnostics {
		if call, ok := n.(*hclsyntax.FunctionCallExpr); ok && functionNamed(call.Name) == opaque {
			meets = true
		}
		return nil
	})
	return meets
}

func try(args []cty.Value) (cty.Value, error) {
	for _, arg := range args {
		if v, fails := attempt(arg); !fails {
			return v, nil
		}
	}
	return cty.NilVal, errors.New("no expression succeeded")
}

func can(args []cty.Value) (cty.Value, error) {
	v, fails := attempt(args[0])
	if !fails && !v.IsKnown() {
		return cty.UnknownVal(cty.Bool), nil
	}
	return cty.BoolVal(!fails), nil
}
