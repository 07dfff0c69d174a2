package config

import (
	"bytes"
	"encoding/json"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
)

// pinsLayout is how a file was written, as far as its tree does not say.
type pinsLayout struct {
	bom, crlf, json bool
	indent          int
	compactLists    bool     // dashes stand right under their key
	lines           []string // of the file as it was
}

func (f *pinsFile) layout() pinsLayout {
	l := pinsLayout{
		bom:   bytes.HasPrefix(f.data, []byte(bom)),
		crlf:  bytes.Contains(f.data, []byte("\r\n")),
		json:  json.Valid(f.text),
		lines: strings.Split(string(f.text), "\n"),
	}
	eachPair(f.doc, func(key, value *yaml.Node) {
		switch step := value.Column - key.Column; {
		case value.Line <= key.Line || value.Style != 0:
		case value.Kind == yaml.SequenceNode:
			l.compactLists = step == 0
		case value.Kind == yaml.MappingNode && l.indent == 0:
			l.indent = step
		}
	})
	l.indent = max(l.indent, 2)
	return l
}

func (l pinsLayout) encode(doc *yaml.Node) ([]byte, error) {
	encode := l.encodeYAML
	if l.json {
		encode = encodeJSON
	}
	data, err := encode(doc)
	if l.crlf {
		data = bytes.ReplaceAll(data, []byte("\n"), []byte("\r\n"))
	}
	if l.bom {
		data = append([]byte(bom), data...)
	}
	return data, err
}

func (l pinsLayout) encodeYAML(doc *yaml.Node) ([]byte, error) {
	eachPair(doc, steady)
	var out bytes.Buffer
	if l.lines[0] == "---" {
		out.WriteString("---\n")
	}
	encoder := yaml.NewEncoder(&out)
	encoder.SetIndent(l.indent)
	if l.compactLists {
		encoder.CompactSeqIndent()
	}
	if err := encoder.Encode(doc); err != nil {
		return nil, err
	}
	if err := encoder.Close(); err != nil {
		return nil, err
	}
	return l.restore(doc, out.Bytes())
}

// steady rewrites what the encoder would not give back as it was read.
func steady(key, value *yaml.Node) {
	if isMerge(key) {
		key.Tag = "" // or it is written as "!!merge <<"
	}
	if value.Anchor != "" || value.Kind != yaml.ScalarNode && (len(value.Content) == 0 || value.Style != 0) {
		// A comment after the key would come between the key and an anchor or bracket.
		keepAbove(key, key.LineComment)
		key.LineComment = ""
	}
	if value.Style&yaml.FlowStyle != 0 {
		walk(value, func(n *yaml.Node) {
			if n.Tag == "!!null" && n.Value == "" {
				n.Value = "null" // or it becomes an empty string
			}
		})
	}
}

// restore keeps the difference small in a file that people review. It puts back the empty lines above keys,
// the lines that differ only in quotes and spacing, and any comment that the parser gave to no node.
func (l pinsLayout) restore(doc *yaml.Node, data []byte) ([]byte, error) {
	var written yaml.Node
	if err := yaml.Unmarshal(data, &written); err != nil {
		return nil, err
	}
	var before, after []*yaml.Node
	eachPair(doc, func(key, _ *yaml.Node) { before = append(before, key) })
	eachPair(&written, func(key, _ *yaml.Node) { after = append(after, key) })
	lines := strings.Split(string(data), "\n")
	bare := strings.NewReplacer(" ", "", "'", "", `"`, "").Replace
	for i := min(len(before), len(after)) - 1; i >= 0; i-- {
		was, is := before[i].Line, after[i].Line
		if was == 0 || was > len(l.lines) || is > len(lines) || i > 0 && is == after[i-1].Line {
			continue
		}
		if before[i].Column == after[i].Column && bare(l.lines[was-1]) == bare(lines[is-1]) {
			lines[is-1] = l.lines[was-1]
		}
		if _, had := gapAbove(l.lines, was); had {
			if at, has := gapAbove(lines, is); !has && at > 0 {
				lines = slices.Insert(lines, at, "")
			}
		}
	}

	kept := map[string]bool{}
	for _, line := range lines {
		kept[commentOf(line)] = true
	}
	var lost []string
	for _, line := range l.lines {
		if comment := commentOf(line); comment != "" && !kept[comment] {
			lost = append(lost, comment)
		}
	}
	return []byte(strings.Join(append(lost, lines...), "\n")), nil
}

func commentOf(line string) string {
	if _, comment, ok := strings.Cut(" "+strings.ReplaceAll(line, "\t", " "), " #"); ok {
		return strings.TrimSpace("#" + comment)
	}
	return ""
}

// gapAbove returns the index at which a line's comments start, and whether an empty line comes before them.
func gapAbove(lines []string, line int) (at int, gap bool) {
	at = line - 1
	for at > 0 && strings.HasPrefix(strings.TrimSpace(lines[at-1]), "#") {
		at--
	}
	return at, at > 0 && strings.TrimSpace(lines[at-1]) == ""
}

// eachPair visits every key and its value, from the top of the file down.
func eachPair(n *yaml.Node, visit func(key, value *yaml.Node)) {
	for i, c := range n.Content {
		if n.Kind == yaml.MappingNode && i%2 == 0 {
			visit(c, n.Content[i+1])
		}
		eachPair(c, visit)
	}
}

func encodeJSON(doc *yaml.Node) ([]byte, error) {
	data, err := json.MarshalIndent(jsonNode{doc.Content[0]}, "", "  ")
	return append(data, '\n'), err
}

// jsonNode keeps the order of keys, which decoding into Go values would lose.
type jsonNode struct{ *yaml.Node }

func (n jsonNode) MarshalJSON() ([]byte, error) {
	if n.Kind == yaml.ScalarNode {
		if tag := n.ShortTag(); tag == "!!int" || tag == "!!null" {
			return []byte(n.Value), nil
		}
		return json.Marshal(n.Value)
	}
	brackets, separators := "[]", ",,"
	if n.Kind == yaml.MappingNode {
		brackets, separators = "{}", ",:"
	}
	out := []byte{brackets[0]}
	for i, c := range n.Content {
		if i > 0 {
			out = append(out, separators[i%2])
		}
		item, err := jsonNode{c}.MarshalJSON()
		if err != nil {
			return nil, err
		}
		out = append(out, item...)
	}
	return append(out, brackets[1]), nil
}
