package eval

import (
	"slices"
	"strconv"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"
)

// A selection is the part of a value that is wanted: all of it when empty.
type selection []selector

// A selector is an attribute's name, a key or an index.
type selector struct {
	name  string
	any   bool
	splat bool // it is passed over at a value that is not a list
}

var anyElement = selector{any: true}

func selectorOf(key cty.Value) selector {
	if !key.IsKnown() || key.IsNull() || !key.Type().IsPrimitiveType() {
		return anyElement
	}
	return selector{name: text(key)}
}

func selectionOf(ref hcl.Traversal) selection {
	at := make(selection, len(ref))
	for i := range ref {
		at[i].name = nameAt(ref, i)
	}
	return at
}

func (s selector) key() cty.Value {
	if s.any {
		return cty.DynamicVal
	}
	return cty.StringVal(s.name)
}

func (s selector) then(rest selection) selection { return slices.Concat(selection{s}, rest) }

// admits reports whether two selectors may mean the same element.
func (s selector) admits(other selector) bool { return s.any || other.any || s.name == other.name }

// cut splits off the first selector. The whole of a value is the whole of any element.
func (at selection) cut() (selector, selection) {
	if len(at) == 0 {
		return anyElement, nil
	}
	return at[0], at[1:]
}

// cutKey is cut for a value that is not a list.
func (at selection) cutKey() (selector, selection) {
	for len(at) > 0 && at[0].splat {
		at = at[1:]
	}
	return at.cut()
}

// cutIndex is cut for a list. A name goes to every element, as JSON repeats a block.
func (at selection) cutIndex() (selector, selection) {
	first, rest := at.cut()
	if _, err := strconv.Atoi(first.name); err != nil && !first.any {
		return anyElement, at
	}
	return first, rest
}

// cutInstance splits off the key of a block's instance, if the block has keys.
func (at selection) cutInstance(b *block) (cty.Value, selection) {
	first := anyElement
	switch {
	case b.attrs["count"] != nil:
		first, at = at.cutIndex()
	case b.attrs["for_each"] != nil:
		first, at = at.cutKey()
	}
	return first.key(), at
}

// settled reports whether the selected part of a value is wholly known.
func (at selection) settled(v cty.Value) bool {
	for _, s := range at {
		if s.any || s.splat || !holds(v, s) {
			break
		}
		v, _ = hcl.Index(v, s.key(), nil)
	}
	return v.IsWhollyKnown()
}

// holds reports whether a value certainly has an element.
func holds(v cty.Value, s selector) bool {
	if s.any || !v.IsKnown() {
		return false
	}
	_, diags := hcl.Index(v, s.key(), nil)
	return !diags.HasErrors()
}
