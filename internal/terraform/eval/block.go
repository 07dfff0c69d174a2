package eval

import (
	"maps"
	"slices"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"
)

// A block is a block of either syntax, read without a provider's schema. In
// JSON a nested block looks like an object, and is kept as an attribute.
type block struct {
	kind    string
	labels  []string
	header  hcl.Range
	attrs   map[string]*attribute
	nested  []*block
	dynamic bool
}

type attribute struct {
	*hcl.Attribute
	compiled *expression // made on first use
	fixed    *cty.Value  // likewise
}

func (a *attribute) compile(w *watch) *expression {
	if a.compiled == nil {
		a.compiled = compile(nativeSyntax(a.Expr), w)
	}
	return a.compiled
}

// constant is the attribute's value if it refers to nothing.
func (a *attribute) constant(w *watch) cty.Value {
	if a.fixed == nil {
		a.fixed = new(w.constant(a.Expr))
	}
	return *a.fixed
}

func newBlock(from *hcl.Block) *block {
	b := &block{kind: from.Type, labels: from.Labels, header: from.DefRange, attrs: map[string]*attribute{}}
	if b.kind == "dynamic" && len(b.labels) == 1 {
		b.kind, b.dynamic = b.labels[0], true
	}
	if native, ok := from.Body.(*hclsyntax.Body); ok {
		for name, a := range native.Attributes {
			b.attrs[name] = &attribute{Attribute: a.AsHCLAttribute()}
		}
		for _, nested := range native.Blocks {
			b.nested = append(b.nested, newBlock(nested.AsHCLBlock()))
		}
		return b
	}

	// Repeated keys are reported here, but are how JSON repeats a block.
	attrs, _ := from.Body.JustAttributes()
	takesBlocks := !slices.Contains([]string{"locals", "variable", "output", "module"}, b.kind)
	var schema hcl.BodySchema
	for name, a := range attrs {
		switch {
		case takesBlocks && name == "dynamic":
			schema.Blocks = append(schema.Blocks, hcl.BlockHeaderSchema{Type: name, LabelNames: []string{"type"}})
		case b.dynamic && name == "content", takesBlocks && holdsDynamic(a.Expr):
			schema.Blocks = append(schema.Blocks, hcl.BlockHeaderSchema{Type: name})
		default:
			b.attrs[name] = &attribute{Attribute: a}
		}
	}
	content, _, _ := from.Body.PartialContent(&schema)
	for _, nested := range content.Blocks {
		b.nested = append(b.nested, newBlock(nested))
	}
	return b
}

// holdsDynamic reports whether a JSON value has a dynamic block somewhere in it.
func holdsDynamic(e hcl.Expression) bool {
	items, _ := hcl.ExprList(e)
	pairs, _ := hcl.ExprMap(e)
	return slices.ContainsFunc(items, holdsDynamic) || slices.ContainsFunc(pairs, func(p hcl.KeyValuePair) bool {
		return literal(p.Key) == "dynamic" && literal(p.Value) == "" || holdsDynamic(p.Value)
	})
}

// override replaces attributes by name, and nested blocks by type.
func (b *block) override(with *block) {
	replaced := map[string]bool{}
	for _, nested := range with.nested {
		replaced[nested.kind] = true
		delete(b.attrs, nested.kind)
	}
	b.nested = slices.DeleteFunc(b.nested, func(n *block) bool {
		// A lifecycle block merges by argument.
		return n.kind != "lifecycle" && (replaced[n.kind] || with.attrs[n.kind] != nil)
	})
	for _, nested := range with.nested {
		if old := b.child("lifecycle"); old != nil && nested.kind == old.kind {
			old.override(nested)
		} else {
			b.nested = append(b.nested, nested)
		}
	}
	maps.Copy(b.attrs, with.attrs)
}

func (b *block) child(kind string) *block {
	for _, nested := range b.nested {
		if nested.kind == kind {
			return nested
		}
	}
	return nil
}

// text returns an attribute that is a literal primitive, else "".
func (b *block) text(name string) string {
	if a := b.attrs[name]; a != nil {
		return text(a.constant(newWatch()))
	}
	return ""
}

// literal is for names and sources, which Terraform does not compute either.
func literal(e hcl.Expression) string { return text(newWatch().constant(e)) }

// constant evaluates an expression that may refer to nothing.
func (w *watch) constant(e hcl.Expression) cty.Value {
	w.enter(e.Range())
	defer w.leave()
	if native, ok := e.(hclsyntax.Expression); ok {
		return run(compile(native, w).tree, nil)
	}
	v, diags := e.Value(nil)
	if diags.HasErrors() {
		return cty.DynamicVal
	}
	return v
}
