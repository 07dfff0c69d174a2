package yamledit

import (
	"bytes"
	"encoding/json"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
)

const bom = "\ufeff"

// layout is how a file was written, as far as its tree does not say.
type layout struct {
	bom, crlf    bool
	json         bool
	jsonIndent   string // empty for JSON on one line
	marker       bool   // the file opens with ---
	indent       int
	compactLists bool // a list's dashes stand right under its key
	lines        []string
}

// layoutOf takes a file as it was read, as plain text with no BOM or CRLF, and as a tree.
func layoutOf(data, text []byte, doc *yaml.Node, dialect Dialect) layout {
	l := layout{
		bom:    bytes.HasPrefix(data, []byte(bom)),
		crlf:   bytes.Contains(data, []byte("\r\n")),
		json:   json.Valid(text),
		marker: bytes.HasPrefix(text, []byte("---\n")),
		indent: 2,
		lines:  strings.Split(string(text), "\n"),
	}
	if _, rest, ok := bytes.Cut(bytes.TrimSpace(text), []byte("\n")); ok && l.json {
		l.jsonIndent = string(rest[:len(rest)-len(bytes.TrimLeft(rest, " \t"))])
	}
	if step, ok := firstIndent(doc, yaml.MappingNode); ok {
		l.indent = step
	}
	step, hasList := firstIndent(doc, yaml.SequenceNode)
	l.compactLists = step == 0 && (hasList || dialect.compactLists)
	return l
}

// firstIndent returns how far the first block of this kind is indented under its key.
func firstIndent(doc *yaml.Node, kind yaml.Kind) (step int, found bool) {
	walk(doc, func(m *yaml.Node) {
		for i := 0; !found && m.Kind == yaml.MappingNode && i < len(m.Content); i += 2 {
			// A block with an anchor or a tag has the position of that, on its key's line.
			if key, value := m.Content[i], m.Content[i+1]; value.Kind == kind && value.Style == 0 && value.Line > key.Line {
				step, found = value.Column-key.Column, true
			}
		}
	})
	return step, found
}

func (l layout) encode(docs []*yaml.Node) ([]byte, error) {
	encode := l.encodeInPieces
	if l.json {
		encode = l.encodeJSON
	}
	data, err := encode(docs)
	if l.crlf {
		data = bytes.ReplaceAll(data, []byte("\n"), []byte("\r\n"))
	}
	if l.bom {
		data = append([]byte(bom), data...)
	}
	return data, err
}

func (l layout) encodeYAML(docs []*yaml.Node) ([]byte, error) {
	var out bytes.Buffer
	if l.marker {
		out.WriteString("---\n")
	}
	encoder := yaml.NewEncoder(&out)
	encoder.SetIndent(l.indent)
	if l.compactLists {
		encoder.CompactSeqIndent()
	}
	for _, doc := range docs {
		steady(doc, false)
		if err := encoder.Encode(doc); err != nil {
			return nil, err
		}
	}
	if err := encoder.Close(); err != nil {
		return nil, err
	}
	return l.keepLines(docs[0], out.Bytes()), nil
}

// keepLines keeps the difference small. It puts back the empty lines above keys, which the
// encoder drops, and the lines that it has changed in nothing but quotes and spacing.
func (l layout) keepLines(doc *yaml.Node, data []byte) []byte {
	var written yaml.Node
	if yaml.Unmarshal(data, &written) != nil {
		return data // the caller reads it back, and reports that
	}
	before, after := keys(nil, doc), keys(nil, &written)
	lines := strings.Split(string(data), "\n")
	bare := strings.NewReplacer(" ", "", "'", "", `"`, "").Replace
	for i := min(len(before), len(after)) - 1; i >= 0; i-- {
		was, is := before[i].Line, after[i].Line
		if was == 0 || was > len(l.lines) || is > len(lines) || i > 0 && (is == after[i-1].Line || was == before[i-1].Line) {
			continue // an edit added it, or it does not start its line
		}
		if old := l.lines[was-1]; before[i].Column == after[i].Column && old != lines[is-1] && bare(old) == bare(lines[is-1]) {
			lines[is-1] = old
		}
		if _, had := gapAbove(l.lines, was); had {
			if at, has := gapAbove(lines, is); !has && at > 0 {
				lines[at] = "\n" + lines[at]
			}
		}
	}
	return []byte(strings.Join(lines, "\n"))
}

// keys appends every key under n, from the top.
func keys(found []*yaml.Node, n *yaml.Node) []*yaml.Node {
	for i, c := range n.Content {
		if n.Kind == yaml.MappingNode && i%2 == 0 {
			found = append(found, c)
		}
		found = keys(found, c)
	}
	return found
}

// gapAbove returns the index at which a line's comments start, and whether an empty line comes before them.
func gapAbove(lines []string, line int) (at int, gap bool) {
	at = min(line, len(lines)) - 1
	for at > 0 && strings.HasPrefix(strings.TrimSpace(lines[at-1]), "#") {
		at--
	}
	return at, at > 0 && strings.TrimSpace(lines[at-1]) == ""
}

// steady rewrites the nodes that the encoder would not give back as they were read.
func steady(n *yaml.Node, inFlow bool) {
	switch {
	case IsMerge(n):
		n.Tag = "" // or it is written as "!!merge <<"
	case inFlow && n.Tag == "!!null" && n.Value == "":
		n.Value = "null" // or it becomes an empty string
	case n.Style&yaml.FoldedStyle != 0 && strings.Contains(n.Value, "\n"):
		n.Style = yaml.LiteralStyle // or it can gain empty lines
	}
	for i, c := range n.Content {
		if n.Kind == yaml.MappingNode && i%2 == 1 && (c.Anchor != "" || c.Kind != yaml.ScalarNode && (len(c.Content) == 0 || c.Style != 0)) {
			// A comment after the key would come between the key and an anchor or bracket.
			key := n.Content[i-1]
			keepAbove(key, key.LineComment)
			key.LineComment = ""
		}
		steady(c, inFlow || n.Style&yaml.FlowStyle != 0)
	}
}

func (l layout) encodeJSON(docs []*yaml.Node) ([]byte, error) {
	var flat, out bytes.Buffer
	err := writeJSON(&flat, docs[0].Content[0])
	if err != nil {
		return nil, err
	}
	if l.jsonIndent == "" {
		err = json.Compact(&out, flat.Bytes())
	} else {
		err = json.Indent(&out, bytes.TrimSpace(flat.Bytes()), "", l.jsonIndent)
	}
	return append(out.Bytes(), '\n'), err
}

// writeJSON keeps the order of keys and the spelling of numbers, which decoding into Go values would lose.
func writeJSON(out *bytes.Buffer, n *yaml.Node) error {
	if n.Kind == yaml.ScalarNode {
		if n.Style == 0 && slices.Contains([]string{"!!null", "!!bool", "!!int", "!!float"}, n.ShortTag()) {
			out.WriteString(n.Value)
			return nil
		}
		encoder := json.NewEncoder(out)
		encoder.SetEscapeHTML(false)
		return encoder.Encode(n.Value)
	}
	brackets, separators := "[]", ",,"
	if n.Kind == yaml.MappingNode {
		brackets, separators = "{}", ",:"
	}
	out.WriteByte(brackets[0])
	for i, c := range n.Content {
		if i > 0 {
			out.WriteByte(separators[i%2])
		}
		if err := writeJSON(out, c); err != nil {
			return err
		}
	}
	return out.WriteByte(brackets[1])
}
