package eval

import (
	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"
)

// Work is counted in values handled, not in time, so that the same questions
// always get the same answers. What would take more is unknown.
const (
	workPerExpression = 200_000
	workPerConfig     = 3_000_000
	workPerByte       = 20
	plainString       = 16 // in work
	bytesPerWork      = 16
	maxDepth          = 10_000  // of references that wait for each other
	maxInstances      = 500_000 // of modules and resources
	maxExponent       = 1024    // binary; printing a far larger number takes minutes
)

type budget struct {
	total      int
	expression int
	instances  int
	depth      int
	unknowns   int // how many unknown values were met, for try to compare
}

func newBudget() budget { return budget{total: workPerConfig, instances: maxInstances} }

// run evaluates a compiled expression. One that fails is unknown: Terraform
// will report it, or knows something that this package does not.
func (b *budget) run(e hclsyntax.Expression, ctx *hcl.EvalContext) (result cty.Value) {
	defer unknownOnPanic(&result)
	b.expression = workPerExpression
	v, diags := e.Value(ctx)
	if diags.HasErrors() || !b.charge(v) {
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

// charge pays for a value by its size, and reports whether it could. Once the
// total is spent, plain values still pass.
func (b *budget) charge(v cty.Value) bool {
	b.expression--
	b.total--
	switch {
	case b.expression < 0:
	case !v.IsKnown():
		b.unknowns++
	case v.IsNull():
	case v.Type() == cty.String:
		size := len(v.AsString()) / bytesPerWork
		b.expression -= size
		b.total -= size
		if b.total < 0 && size > plainString {
			b.expression = -1
		}
	case v.Type() == cty.Number:
		if exp := v.AsBigFloat().MantExp(nil); max(exp, -exp) > maxExponent {
			b.expression = -1
		}
	case v.CanIterateElements():
		if b.total < 0 {
			b.expression = -1
		}
		for it := v.ElementIterator(); b.expression >= 0 && it.Next(); {
			_, element := it.Element()
			b.charge(element)
		}
	}
	return b.expression >= 0
}

// metered charges for a part of an expression each time it is evaluated.
// Embedding parentheses keeps that part visible to HCL's walks.
type metered struct {
	*hclsyntax.ParenthesesExpr
	budget *budget
}

func (m metered) Value(ctx *hcl.EvalContext) (cty.Value, hcl.Diagnostics) {
	if m.budget.expression < 0 {
		return cty.DynamicVal, nil
	}
	v, diags := m.Expression.Value(ctx)
	if diags.HasErrors() {
		return v, diags
	}
	if !m.budget.charge(v) {
		return cty.DynamicVal, nil
	}
	return v, diags
}

// meter wraps the parts of a node through which work can multiply.
func (b *budget) meter(n hclsyntax.Node) {
	wrap := func(parts ...*hclsyntax.Expression) {
		for _, part := range parts {
			inner := *part
			if old, ok := inner.(metered); ok {
				inner = old.Expression
			}
			if inner != nil {
				*part = metered{&hclsyntax.ParenthesesExpr{Expression: inner, SrcRange: inner.Range()}, b}
			}
		}
	}
	switch n := n.(type) {
	case *hclsyntax.ForExpr:
		wrap(&n.CollExpr, &n.KeyExpr, &n.ValExpr, &n.CondExpr)
	case *hclsyntax.BinaryOpExpr:
		wrap(&n.LHS, &n.RHS)
	case *hclsyntax.ConditionalExpr:
		wrap(&n.TrueResult, &n.FalseResult)
	case *hclsyntax.IndexExpr:
		wrap(&n.Key)
	case *hclsyntax.FunctionCallExpr:
		for i := range n.Args {
			wrap(&n.Args[i])
		}
	case *hclsyntax.TemplateExpr:
		for i := range n.Parts {
			wrap(&n.Parts[i])
		}
	}
}
