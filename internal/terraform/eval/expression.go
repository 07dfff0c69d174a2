package eval

import (
	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/function"
)

// An expression is an attribute's syntax, made ready to evaluate.
type expression struct {
	tree       hclsyntax.Expression
	references []hcl.Traversal
	functions  map[string]function.Function
}

func compile(tree hclsyntax.Expression, w *watch) *expression {
	e := &expression{tree: tree, functions: map[string]function.Function{}}
	// HCL ends a reference at a computed index or a splat. What follows it
	// names the one output that module.x[each.key].name needs.
	rest := map[hcl.Range]hcl.Traversal{}
	extend := func(source hclsyntax.Expression, with hcl.Traversal) {
		if start, ok := source.(*hclsyntax.ScopeTraversalExpr); ok {
			rest[start.Traversal.SourceRange()] = append(hcl.Traversal{hcl.TraverseIndex{Key: cty.DynamicVal}}, with...)
		}
	}
	_ = hclsyntax.VisitAll(tree, func(n hclsyntax.Node) hcl.Diagnostics {
		switch n := n.(type) {
		case *hclsyntax.FunctionCallExpr:
			e.functions[n.Name] = functionNamed(n.Name)
		case *hclsyntax.ForExpr:
			n.CollExpr = w.wrap(n.CollExpr)
		case *hclsyntax.RelativeTraversalExpr:
			if index, ok := n.Source.(*hclsyntax.IndexExpr); ok {
				extend(index.Collection, n.Traversal)
			}
		case *hclsyntax.SplatExpr:
			if each, ok := n.Each.(*hclsyntax.RelativeTraversalExpr); ok && each.Source == hclsyntax.Expression(n.Item) {
				extend(n.Source, each.Traversal)
			}
		}
		return nil
	})
	for _, ref := range tree.Variables() {
		e.references = append(e.references, append(ref[:len(ref):len(ref)], rest[ref.SourceRange()]...))
	}
	return e
}

// nativeSyntax translates a JSON expression, so that there is one kind to evaluate.
func nativeSyntax(e hcl.Expression) hclsyntax.Expression {
	if native, ok := e.(hclsyntax.Expression); ok {
		return native
	}
	at := e.Range()
	if items, diags := hcl.ExprList(e); !diags.HasErrors() {
		tuple := &hclsyntax.TupleConsExpr{SrcRange: at}
		for _, item := range items {
			tuple.Exprs = append(tuple.Exprs, nativeSyntax(item))
		}
		return tuple
	}
	if pairs, diags := hcl.ExprMap(e); !diags.HasErrors() {
		object := &hclsyntax.ObjectConsExpr{SrcRange: at}
		for _, p := range pairs {
			object.Items = append(object.Items, hclsyntax.ObjectConsItem{KeyExpr: nativeSyntax(p.Key), ValueExpr: nativeSyntax(p.Value)})
		}
		return object
	}
	v, _ := e.Value(nil) // a JSON string, number, bool or null, which cannot fail
	if v.Type() == cty.String {
		template, diags := hclsyntax.ParseTemplate([]byte(v.AsString()), at.Filename, at.Start)
		if !diags.HasErrors() {
			return template
		}
		v = cty.DynamicVal
	}
	return &hclsyntax.LiteralValueExpr{Val: v, SrcRange: at}
}

// parseExpression returns false for one that is wrong or too deep.
func parseExpression(text string, at hcl.Range) (hclsyntax.Expression, bool) {
	if tooDeep([]byte(text)) {
		return nil, false
	}
	e, diags := hclsyntax.ParseExpression([]byte(text), at.Filename, at.Start)
	return e, !diags.HasErrors()
}

// A step is a name in an address, with the key that follows it, if any.
type step struct {
	name string
	key  *attribute
}

// parseAddress reads an address whose keys may be computed, as in an import's
// "to". It returns nil for any other expression.
func parseAddress(e hcl.Expression) []step {
	var steps []step
	index := func(key hcl.Expression) {
		if len(steps) > 0 {
			steps[len(steps)-1].key = &attribute{Attribute: &hcl.Attribute{Expr: key}}
		}
	}
	var traversal hcl.Traversal
	switch e := e.(type) {
	case *hclsyntax.ScopeTraversalExpr:
		traversal = e.Traversal
	case *hclsyntax.RelativeTraversalExpr:
		steps, traversal = parseAddress(e.Source), e.Traversal
	case *hclsyntax.IndexExpr:
		steps = parseAddress(e.Collection)
		index(e.Key)
	case *hclsyntax.ObjectConsKeyExpr:
		return parseAddress(e.Wrapped)
	default: // a string: JSON, or the quoted form of old configurations
		if parsed, ok := parseExpression(literal(e), e.Range()); ok && len(parsed.Variables()) > 0 {
			return parseAddress(parsed)
		}
	}
	for i, t := range traversal {
		if key, ok := t.(hcl.TraverseIndex); ok {
			index(&hclsyntax.LiteralValueExpr{Val: key.Key})
		} else {
			steps = append(steps, step{name: nameAt(traversal, i)})
		}
	}
	return steps
}

// nameAt returns the name that a reference has at a position, else "".
func nameAt(ref hcl.Traversal, i int) string {
	if i < len(ref) {
		switch t := ref[i].(type) {
		case hcl.TraverseRoot:
			return t.Name
		case hcl.TraverseAttr:
			return t.Name
		case hcl.TraverseIndex:
			return text(t.Key)
		}
	}
	return ""
}
