package config

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/agext/levenshtein"
	"go.yaml.in/yaml/v3"

	"kguard/internal/store/safefile"
	"kguard/internal/yamledit"
)

// The limits on pins and settings. A cloned repository controls its pins.
const (
	maxFile = safefile.Size(1 << 20)
	// maxExpanded is for a file with its aliases written out, in which each value counts as its text, its depth and nodeSize.
	maxExpanded = safefile.Size(16 << 20)
	nodeSize    = 32
	// maxKeys is for one mapping, since the decoder compares each key with every other.
	maxKeys = 10_000
)

// A document is a file of pins or of settings, as a tree.
type document struct {
	path string
	// saved is the file as it was read, and text is that in UTF-8 with plain line ends.
	saved, text []byte
	// root holds top, which is an empty mapping on line 0 if the file has no value.
	root, top *yaml.Node
}

func parseDocument(path string, data []byte) (*document, error) {
	text := yamledit.Text(data)
	d := &document{path: path, saved: data, text: []byte(text), top: &yaml.Node{Kind: yaml.MappingNode}}
	d.root = &yaml.Node{Kind: yaml.DocumentNode, Content: []*yaml.Node{d.top}}
	decoder := yaml.NewDecoder(bytes.NewReader(d.text))
	for count := 0; ; count++ {
		var root yaml.Node
		switch err := decoder.Decode(&root); {
		case errors.Is(err, io.EOF):
			return d, d.prepare()
		case err != nil:
			return nil, d.syntaxError(err)
		case isNull(root.Content[0]):
		case count > 0:
			return nil, d.errorAt(root.Content[0].Line, "a second yaml document; want one")
		default:
			d.root, d.top = &root, root.Content[0]
		}
	}
}

// prepare holds the tree to the limits, and makes each key a string, so that a workspace may be called 1.10 or null.
func (d *document) prepare() error {
	if yamledit.RoomAfter(d.top, nodeSize, int(maxExpanded)) < 0 {
		return fmt.Errorf("%s: it %w", d.path, safefile.Past("%s once its aliases are written out", maxExpanded))
	}
	for _, n := range yamledit.Nodes(d.top) {
		if n.Kind != yaml.MappingNode {
			continue
		}
		if len(n.Content) > 2*maxKeys {
			return d.errorAt(n.Line, "the mapping %v", safefile.Past("%d keys", maxKeys))
		}
		seen := map[string]bool{}
		for pair := range slices.Chunk(n.Content, 2) {
			key := yamledit.Resolve(pair[0])
			switch {
			case key.Kind != yaml.ScalarNode:
				return d.errorAt(pair[0].Line, "want a name as the key")
			case seen[key.Value]:
				return d.errorAt(pair[0].Line, "key %.60q appears twice", key.Value)
			case key.Tag != "!!merge":
				key.Tag = "!!str"
			}
			seen[key.Value] = true
		}
	}
	return nil
}

func (d *document) errorAt(line int, format string, args ...any) error {
	return fmt.Errorf("%s:%d: %s", d.path, line, fmt.Sprintf(format, args...))
}

var (
	errorWithLine = regexp.MustCompile(`^line (\d+): (.*)`)
	// In these errors alone, the parser counts lines from 0.
	errorFromZero = regexp.MustCompile(`^did not find expected (',' or|'-' ind|key|node content|<document start>)`)
)

// syntaxError finds the line where the parser gives none, or the wrong one.
func (d *document) syntaxError(err error) error {
	cause := strings.TrimPrefix(err.Error(), "yaml: ")
	lineAt := func(offset int) int { return 1 + bytes.Count(d.text[:max(offset, 0)], []byte("\n")) }
	line := 1
	if match := errorWithLine.FindStringSubmatch(cause); match != nil {
		line, _ = strconv.Atoi(match[1])
		cause = match[2]
		if errorFromZero.MatchString(cause) {
			line++
		}
	} else if rest, ok := strings.CutPrefix(cause, "unknown anchor '"); ok {
		anchor, _, _ := strings.Cut(rest, "'")
		line = lineAt(bytes.Index(d.text, []byte("*"+anchor)))
	} else if strings.Contains(cause, "UTF-8") || strings.Contains(cause, "control characters") {
		line = lineAt(bytes.IndexFunc(d.text, isNotText))
	}
	return d.errorAt(line, "%s%s", cause, d.hintFor(cause))
}

// hintFor names a likely mistake that the parser's words, and an editor, do not show.
func (d *document) hintFor(cause string) string {
	switch {
	case strings.Contains(cause, "unknown anchor"), strings.Contains(cause, "expected alphabetic or numeric"):
		return "; a pattern that starts with * needs quotes"
	case strings.Contains(cause, "cannot start any token") && bytes.Contains(d.text, []byte("\n\t")):
		return "; indent with spaces, not tabs"
	case bytes.Contains(d.text, []byte(":\u00a0")):
		return "; a colon in this file is followed by a no-break space"
	}
	return ""
}

func isNotText(r rune) bool {
	return r == utf8.RuneError || unicode.IsControl(r) && !unicode.IsSpace(r)
}

// A field is a key of a mapping, with its line and its value.
type field struct {
	name  string
	line  int
	value *yaml.Node
}

// fields decodes a mapping, with what its merge keys add, in the order of the file. Null is an empty mapping.
// The error says what is wanted in place of the decoder's own, which quotes values.
func (d *document) fields(n *yaml.Node, want string) ([]field, error) {
	var values map[string]yaml.Node
	if n.Decode(&values) != nil {
		return nil, d.errorAt(n.Line, "want %s", want)
	}
	lines := map[string]int{}
	for pair := range slices.Chunk(yamledit.Resolve(n).Content, 2) {
		lines[pair[0].Value] = pair[0].Line
	}
	var all []field
	for name, value := range values {
		all = append(all, field{name, cmp.Or(lines[name], value.Line), &value})
	}
	slices.SortFunc(all, func(a, b field) int { return cmp.Or(a.line-b.line, a.value.Column-b.value.Column) })
	return all, nil
}

// knownFields decodes a mapping whose keys must all be among these.
func (d *document) knownFields(n *yaml.Node, want string, keys ...string) (map[string]*yaml.Node, error) {
	fields, err := d.fields(n, want)
	values := map[string]*yaml.Node{}
	for _, f := range fields {
		if !slices.Contains(keys, f.name) {
			return nil, d.unknownKey(f, keys)
		}
		values[f.name] = f.value
	}
	return values, err
}

func (d *document) unknownKey(f field, keys []string) error {
	return d.errorAt(f.line, "unknown key %.60q; the nearest is %s", f.name, nearest(f.name, keys))
}

func nearest(name string, known []string) string {
	distance := func(other string) int {
		return levenshtein.Distance(strings.ToLower(name), strings.ToLower(other), nil)
	}
	return slices.MinFunc(known, func(a, b string) int { return distance(a) - distance(b) })
}

// items returns the items of a list, or else the one value that stands in its place. Null has none.
func items(n *yaml.Node) []*yaml.Node {
	switch {
	case isNull(n):
		return nil
	case yamledit.Resolve(n).Kind == yaml.SequenceNode:
		return yamledit.Resolve(n).Content
	}
	return []*yaml.Node{n}
}

func isNull(n *yaml.Node) bool {
	return yamledit.Resolve(n).Kind == yaml.ScalarNode && n.ShortTag() == "!!null"
}
