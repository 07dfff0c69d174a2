package eval

import (
	"cmp"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/convert"
)

// Value is what is certain about an argument or a nested block. Of repeated
// blocks, the first that sets the path gives it.
type Value struct {
	Set   bool // present and not certainly null
	Known bool // set, and its whole value is certain; of a block, that it exists

	value   cty.Value
	where   hcl.Range
	written hcl.Expression
}

// Arguments are those of an instance of a resource, or of a provider's configuration.
type Arguments struct {
	block *block
	scope scope
}

// Value returns the argument at a path of nested blocks and object attributes.
func (a Arguments) Value(path ...string) Value { return a.scope.lookup(a.block, path) }

// Range is where the argument or block is written, and zero if it is not.
func (v Value) Range() hcl.Range { return v.where }

// Text returns a known string, number or bool as text, and otherwise "".
func (v Value) Text() string {
	if !v.Known {
		return ""
	}
	return text(v.value)
}

// Texts returns the elements of a known list or set as Text would.
func (v Value) Texts() []string {
	if !v.Known || !isSequence(v.value.Type()) {
		return nil
	}
	var texts []string
	for _, element := range v.value.Elements() {
		texts = append(texts, text(element))
	}
	return texts
}

// Elements is Texts for a list of which only some elements may be known. The others are "".
func (v Value) Elements() []string {
	v.Known = v.Set && v.value.IsKnown()
	return v.Texts()
}

func text(v cty.Value) string {
	if !v.IsKnown() || v.IsNull() || !v.Type().IsPrimitiveType() {
		return ""
	}
	s, _ := convert.Convert(v, cty.String) // every primitive converts
	return s.AsString()
}

func isSequence(t cty.Type) bool { return t.IsListType() || t.IsTupleType() || t.IsSetType() }

func (s scope) lookup(b *block, path []string) Value {
	if len(path) == 0 {
		return Value{Set: true, Known: true, value: cty.EmptyObjectVal, where: b.header}
	}
	if a := b.attrs[path[0]]; a != nil {
		v := descend(s.eval(a), path[1:])
		v.where = a.Range
		if e, reached := within(a.Expr, path[1:]); reached {
			v.written = e
		}
		return v
	}
	for _, nested := range b.nested {
		if nested.kind != path[0] {
			continue
		}
		content, all := s.generate(nested)
		for _, r := range all {
			if v := r.lookup(content, path[1:]); v.Set {
				v.Known = v.Known && r.certain
				return v
			}
		}
	}
	return Value{}
}

// generate returns the content of a nested block, and the times it occurs.
func (s scope) generate(b *block) (*block, []repetition) {
	if !b.dynamic {
		return b, []repetition{{scope: s, certain: true}}
	}
	return cmp.Or(b.child("content"), &block{}), s.forEach(b.iterator(), s.eval(b.attrs["for_each"]))
}

func (b *block) iterator() string {
	if a := b.attrs["iterator"]; a != nil {
		return hcl.ExprAsKeyword(a.Expr)
	}
	return b.kind
}

func descend(v cty.Value, path []string) Value {
	switch t := v.Type(); {
	case v.IsNull():
	case len(path) == 0 || !v.IsKnown():
		return Value{Set: true, Known: v.IsWhollyKnown(), value: v}
	case t.IsObjectType() && t.HasAttribute(path[0]):
		return descend(v.GetAttr(path[0]), path[1:])
	case t.IsMapType() && v.HasIndex(cty.StringVal(path[0])).True():
		return descend(v.Index(cty.StringVal(path[0])), path[1:])
	case isSequence(t):
		for _, element := range v.Elements() {
			if found := descend(element, path); found.Set {
				return found
			}
		}
	}
	return Value{}
}
