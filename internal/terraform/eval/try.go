package eval

import (
	"errors"
	"slices"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/ext/customdecode"
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/function"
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
func (w *watch) attempt(arg cty.Value) (v cty.Value, fails bool) {
	before := w.unknowns
	v, diags := customdecode.ExpressionClosureFromVal(arg).Value()
	if diags.HasErrors() {
		return cty.DynamicVal, w.unknowns == before || slices.ContainsFunc(diags, func(d *hcl.Diagnostic) bool {
			return slices.Contains(lookupFailures, d.Summary)
		})
	}
	if !v.IsWhollyKnown() {
		return cty.DynamicVal, false
	}
	return v, false
}

func (w *watch) try() function.Function {
	return variadic(function.Parameter{Type: customdecode.ExpressionClosureType}, func(args []cty.Value) (cty.Value, error) {
		for _, arg := range args {
			if v, fails := w.attempt(arg); !fails {
				return v, nil
			}
		}
		return cty.NilVal, errors.New("no expression succeeded")
	})
}

func (w *watch) can() function.Function {
	return fixed(func(args []cty.Value) (cty.Value, error) {
		v, fails := w.attempt(args[0])
		if !fails && !v.IsKnown() {
			return cty.UnknownVal(cty.Bool), nil
		}
		return cty.BoolVal(!fails), nil
	}, customdecode.ExpressionClosureType)
}
