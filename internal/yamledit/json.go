package yamledit

import (
	"bytes"
	"cmp"
	"encoding/json"
	"slices"

	"go.yaml.in/yaml/v3"
)

// EncodeJSON writes a tree that has no aliases as JSON.
func EncodeJSON(root *yaml.Node) (string, error) {
	var out bytes.Buffer
	err := json.Indent(&out, appendJSON(nil, root), "", "  ")
	return out.String() + "\n", err
}

// appendJSON keeps the order of keys and the spelling of numbers, which decoding into Go values would lose.
func appendJSON(out []byte, n *yaml.Node) []byte {
	if n.Kind == yaml.ScalarNode {
		if n.Style == 0 && slices.Contains([]string{"!!null", "!!bool", "!!int", "!!float"}, n.ShortTag()) {
			return append(out, cmp.Or(n.Value, "null")...)
		}
		quoted, _ := json.Marshal(n.Value) // any string can be
		return append(out, quoted...)
	}
	brackets, separators := "[]", ",,"
	if n.Kind == yaml.MappingNode {
		brackets, separators = "{}", ",:"
	}
	out = append(out, brackets[0])
	for i, c := range n.Content {
		if i > 0 {
			out = append(out, separators[i%2])
		}
		out = appendJSON(out, c)
	}
	return append(out, brackets[1])
}
