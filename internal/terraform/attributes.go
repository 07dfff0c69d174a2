package terraform

import (
	"bytes"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/convert"
)

// valueOf decodes attributes with no provider's schema: objects stay objects, and lists and sets become tuples.
// The text has already been read as JSON once, or is empty.
func valueOf(text jsontext.Value) cty.Value {
	return decodeValue(jsontext.NewDecoder(bytes.NewReader(text), lenient))
}

func decodeValue(dec *jsontext.Decoder) cty.Value {
	token, _ := dec.ReadToken() // with none, it is null
	more := func(end jsontext.Kind) bool { return dec.PeekKind() != end && dec.PeekKind() != 0 }
	switch token.Kind() {
	case '"':
		return cty.StringVal(token.String())
	case 't', 'f':
		return cty.BoolVal(token.Bool())
	case '0':
		if number, err := cty.ParseNumberVal(token.String()); err == nil {
			return number
		}
	case '[':
		var elements []cty.Value
		for more(']') {
			elements = append(elements, decodeValue(dec))
		}
		_, _ = dec.ReadToken()
		return cty.TupleVal(elements)
	case '{':
		members := map[string]cty.Value{}
		for more('}') {
			name, _ := dec.ReadToken()
			key := name.String()
			members[key] = decodeValue(dec)
		}
		_, _ = dec.ReadToken()
		return objectOf(members)
	}
	return cty.NullVal(cty.DynamicPseudoType)
}

// objectOf unwraps what may be of any type, which state stores beside that type.
func objectOf(members map[string]cty.Value) cty.Value {
	value, hasValue := members["value"]
	kind, hasType := members["type"]
	_, sensitive := members["sensitive"]
	isType := hasType && (kind.Type().IsTupleType() || isPrimitiveName(kind))
	if hasValue && isType && (len(members) == 2 || len(members) == 3 && sensitive) {
		return value
	}
	return cty.ObjectVal(members)
}

func isPrimitiveName(v cty.Value) bool {
	return v.RawEquals(cty.StringVal("string")) || v.RawEquals(cty.StringVal("number")) || v.RawEquals(cty.StringVal("bool"))
}

// attributes holds an instance's known attributes under flat keys, such as
// "certificate_authority.0.data", as state version 3 does.
type attributes map[string]string

func flatten(v cty.Value) attributes {
	a := attributes{}
	a.add("", v)
	return a
}

func (a attributes) add(path string, v cty.Value) {
	switch {
	case v.IsNull() || !v.IsKnown():
	case v.CanIterateElements():
		for key, element := range v.Elements() {
			a.add(strings.TrimPrefix(path+"."+primitiveText(key), "."), element)
		}
	default:
		a[path] = primitiveText(v)
	}
}

func primitiveText(v cty.Value) string {
	text, _ := convert.Convert(v, cty.String) // every primitive converts
	return text.AsString()
}

func (i instance) attributes() attributes { return flatten(valueOf(i.values)) }
