package eval

import (
	"math/big"
	"strconv"

	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/convert"
)

// anyKey stands in an address for a key that is unknown.
const anyKey = "[*]"

// A repetition is one instance of a block, or stands for all if they are unknown.
type repetition struct {
	scope
	key     string // as in an address: "", [0], ["a"] or anyKey
	name    string // the key of for_each
	certain bool
}

// repeat expands a block by count, for_each or OpenTofu's enabled. The weight is
// what one instance costs.
func (s scope) repeat(b *block, weight int) []repetition {
	if a := b.attrs["count"]; a != nil {
		return s.count(s.eval(a), weight)
	}
	if a := b.attrs["for_each"]; a != nil {
		return s.forEach("each", s.eval(a), weight)
	}
	if enabled := s.lookup(b, []string{"lifecycle", "enabled"}); enabled.Set {
		if enabled.Text() == "false" {
			return nil
		}
		return []repetition{{scope: s, certain: enabled.Text() == "true"}}
	}
	return []repetition{{scope: s, certain: true}}
}

// suppose gives the instance that a block would have under a key, which may be
// unknown. It evaluates nothing.
func (s scope) suppose(b *block, key cty.Value) repetition {
	switch {
	case b.attrs["count"] != nil:
		index, err := convert.Convert(key, cty.Number)
		if err != nil {
			index = cty.UnknownVal(cty.Number)
		}
		return repetition{scope: s.with("count", map[string]cty.Value{"index": index}), key: keyText(index)}
	case b.attrs["for_each"] != nil:
		return repetition{scope: s.with("each", map[string]cty.Value{"key": key, "value": cty.DynamicVal}), key: keyText(key)}
	}
	return repetition{scope: s}
}

func (s scope) count(v cty.Value, weight int) []repetition {
	if v, err := convert.Convert(v, cty.Number); err == nil && v.IsKnown() && !v.IsNull() {
		n, accuracy := v.AsBigFloat().Int64()
		if accuracy == big.Exact && n >= 0 && n <= maxInstances && s.afford(int(n), weight) {
			all := make([]repetition, n)
			for i := range n {
				index := cty.NumberIntVal(i)
				all[i] = repetition{scope: s.with("count", map[string]cty.Value{"index": index}), key: keyText(index), certain: true}
			}
			return all
		}
	}
	return []repetition{{scope: s.with("count", map[string]cty.Value{"index": cty.UnknownVal(cty.Number)}), key: anyKey}}
}

func (s scope) forEach(iterator string, v cty.Value, weight int) []repetition {
	bind := func(key, value cty.Value) scope {
		return s.with(iterator, map[string]cty.Value{"key": key, "value": value})
	}
	// A set's unknown elements may turn out equal, and are its keys.
	if !v.IsKnown() || v.IsNull() || !v.CanIterateElements() ||
		v.Type().IsSetType() && !v.IsWhollyKnown() || !s.afford(v.LengthInt(), weight) {
		return []repetition{{scope: bind(cty.DynamicVal, cty.DynamicVal), key: anyKey}}
	}
	var all []repetition
	for key, value := range v.Elements() {
		all = append(all, repetition{scope: bind(key, value), key: keyText(key), name: text(key), certain: true})
	}
	return all
}

func (s scope) afford(n, weight int) bool {
	b := &s.in.config.budget
	cost := max(n-1, 0) * weight
	if cost > b.instances {
		return false
	}
	b.instances -= cost
	return true
}

func keyText(key cty.Value) string {
	switch {
	case !key.IsKnown() || key.IsNull():
		return anyKey
	case key.Type() == cty.Number:
		return "[" + text(key) + "]"
	}
	return "[" + strconv.Quote(text(key)) + "]"
}
