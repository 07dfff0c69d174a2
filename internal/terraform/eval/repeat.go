package eval

import (
	"math/big"
	"strconv"

	"kguard/internal/store/safefile"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/convert"
)

// AnyKey stands in an address for a key that is unknown.
const AnyKey = "[*]"

// maxInstances is for those of a block, of the resources of some types, and of modules.
const maxInstances = 100_000

var errInstances = safefile.Past("%d instances", maxInstances)

// A repetition is one instance of a block, or stands for all if they are unknown.
type repetition struct {
	scope
	key     string // as in an address: "", [0], ["a"] or AnyKey
	name    string // the key of for_each
	certain bool
}

// repeat expands a block by count, for_each or OpenTofu's enabled.
func (s scope) repeat(b *block) []repetition {
	if a := b.attrs["count"]; a != nil {
		return s.count(s.eval(a), a.Range)
	}
	if a := b.attrs["for_each"]; a != nil {
		return s.forEach("each", s.eval(a))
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

func (s scope) count(v cty.Value, at hcl.Range) []repetition {
	if v, err := convert.Convert(v, cty.Number); err == nil && v.IsKnown() && !v.IsNull() {
		if n, accuracy := v.AsBigFloat().Int64(); accuracy == big.Exact && n >= 0 {
			w := s.in.config.watch
			if n > maxInstances {
				w.stop(at, errInstances)
			}
			var all []repetition
			for i := int64(0); i < n && !w.stopped(at); i++ {
				index := cty.NumberIntVal(i)
				all = append(all, repetition{scope: s.with("count", map[string]cty.Value{"index": index}), key: keyText(index), certain: true})
			}
			return all
		}
	}
	return []repetition{{scope: s.with("count", map[string]cty.Value{"index": cty.UnknownVal(cty.Number)}), key: AnyKey}}
}

func (s scope) forEach(iterator string, v cty.Value) []repetition {
	bind := func(key, value cty.Value) scope {
		return s.with(iterator, map[string]cty.Value{"key": key, "value": value})
	}
	// A set's unknown elements may turn out equal, and are its keys.
	if !v.IsKnown() || v.IsNull() || !v.CanIterateElements() || v.Type().IsSetType() && !v.IsWhollyKnown() {
		return []repetition{{scope: bind(cty.DynamicVal, cty.DynamicVal), key: AnyKey}}
	}
	var all []repetition
	for key, value := range v.Elements() {
		all = append(all, repetition{scope: bind(key, value), key: keyText(key), name: text(key), certain: true})
	}
	return all
}

func keyText(key cty.Value) string {
	switch {
	case !key.IsKnown() || key.IsNull():
		return AnyKey
	case key.Type() == cty.Number:
		return "[" + text(key) + "]"
	}
	return "[" + strconv.Quote(text(key)) + "]"
}
