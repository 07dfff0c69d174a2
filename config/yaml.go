package config

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"unicode"
	"unicode/utf8"

	"go.yaml.in/yaml/v3"
	encoding "golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

const (
	bom = "\ufeff"
	// A cloned repository controls its pins, so what a file can cost is bounded.
	maxBytes  = 1 << 20
	maxValues = 500_000 // with every alias written out
	maxDepth  = 100
)

var tooDeep = "nests deeper than the limit of " + strconv.Itoa(maxDepth) + " levels"

// yamlFile is a file of pins or of settings, as a tree.
type yamlFile struct {
	path string
	data []byte     // as read
	text []byte     // with no BOM or CRLF
	doc  *yaml.Node // nil if the file holds no value
}

// readRegular is os.ReadFile for a file that may be of any kind and size.
func readRegular(path string) ([]byte, error) {
	// Without O_NONBLOCK, opening a FIFO waits for a writer.
	in, err := os.OpenFile(path, os.O_RDONLY|syscall.O_NONBLOCK|syscall.O_NOCTTY, 0)
	if err != nil {
		return nil, err
	}
	defer in.Close()

	info, err := in.Stat()
	switch {
	case err != nil:
		return nil, err
	case !info.Mode().IsRegular():
		return nil, fmt.Errorf("%s: not a regular file", path)
	case info.Size() > maxBytes:
		return nil, fmt.Errorf("%s: larger than %d MiB, which is the limit", path, maxBytes>>20)
	}
	// Some files of the kernel's are regular, have no size, and block a reader.
	return io.ReadAll(io.LimitReader(in, info.Size()))
}

func (f *yamlFile) parse(data []byte) error {
	f.data = data
	// The parser takes the two bytes of a CRLF after a comment for two line ends.
	// In UTF-16 they are no pair, so the text is made UTF-8 first.
	text, _, err := transform.Bytes(encoding.BOMOverride(transform.Nop), data)
	if err != nil {
		return f.errorAt(1, "%v", err)
	}
	f.text = []byte(strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(string(text)))
	if json.Valid(f.text) {
		// JSON may escape a slash, which the parser does not know.
		f.text = []byte(strings.NewReplacer(`\\`, `\\`, `\/`, `/`).Replace(string(f.text)))
	}
	for decoder := yaml.NewDecoder(bytes.NewReader(f.text)); ; {
		var doc yaml.Node
		switch err := decoder.Decode(&doc); {
		case errors.Is(err, io.EOF) && f.doc == nil:
			return nil
		case errors.Is(err, io.EOF):
			return f.checkLimits(f.doc.Content[0])
		case err != nil:
			return f.syntaxError(err)
		case isNull(doc.Content[0]):
		case f.doc != nil:
			return f.errorAt(doc.Line, "a second yaml document; want one")
		default:
			f.doc = &doc
		}
	}
}

func (f *yamlFile) errorAt(line int, format string, args ...any) error {
	return fmt.Errorf("%s:%d: %s", f.path, line, fmt.Sprintf(format, args...))
}

// syntaxError finds the line for the errors that the parser gives without one.
func (f *yamlFile) syntaxError(err error) error {
	cause := regexp.MustCompile(`exceeded max depth.*`).ReplaceAllString(strings.TrimPrefix(err.Error(), "yaml: "), tooDeep)
	if m := regexp.MustCompile(`^line (\d+): (.*)`).FindStringSubmatch(cause); m != nil {
		line, _ := strconv.Atoi(m[1])
		if regexp.MustCompile(`^did not find expected (',' or|'-' ind|key|node content|<document start>)`).MatchString(m[2]) {
			line++ // the parser counts from 0 in these errors alone
		}
		return f.errorAt(line, "%s", m[2])
	}
	at := 0
	if m := regexp.MustCompile(`^unknown anchor '(.*)'`).FindStringSubmatch(cause); m != nil {
		at = bytes.Index(f.text, []byte("*"+m[1]))
	} else if strings.Contains(cause, "UTF-8") || strings.Contains(cause, "control characters") {
		at = bytes.IndexFunc(f.text, func(r rune) bool { return r == utf8.RuneError || unicode.IsControl(r) && !unicode.IsSpace(r) })
	}
	return f.errorAt(1+bytes.Count(f.text[:max(at, 0)], []byte("\n")), "%s", cause)
}

// checkLimits bounds the tree as every later step sees it, with its aliases written out.
func (f *yamlFile) checkLimits(top *yaml.Node) error {
	costs := map[*yaml.Node]int{} // of anchored nodes that have ended
	total := 0
	var visit func(*yaml.Node, int) error
	visit = func(n *yaml.Node, depth int) error {
		if depth > maxDepth {
			return f.errorAt(n.Line, "%s", tooDeep)
		}
		start := total
		total += 1 + len(n.Value)/16
		if n.Kind == yaml.AliasNode {
			if costs[n.Alias] == 0 {
				return f.errorAt(n.Line, "anchor %q contains itself, or is in another document", n.Value)
			}
			total += costs[n.Alias]
		}
		if total > maxValues {
			return f.errorAt(n.Line, "too many values once aliases are expanded; the limit is %d", maxValues)
		}
		for _, c := range n.Content {
			if err := visit(c, depth+1); err != nil {
				return err
			}
		}
		if n.Anchor != "" {
			costs[n] = total - start
		}
		return nil
	}
	return visit(top, 1)
}

// entry is a key of a mapping and its value. The name is the key's text, whatever type YAML would give it.
type entry struct {
	name       string
	key, value *yaml.Node
}

// entries lists a mapping's own keys, then those that its merge keys add. Null is an empty mapping.
func (f *yamlFile) entries(n *yaml.Node, want string) ([]entry, error) {
	var all []entry
	listed := map[string]bool{}
	var add func(*yaml.Node) error
	add = func(m *yaml.Node) error {
		if isNull(m) {
			return nil
		}
		if resolve(m).Kind != yaml.MappingNode {
			return f.errorAt(m.Line, "want %s", want)
		}
		own := map[string]bool{}
		var merged []*yaml.Node
		for pair := range slices.Chunk(resolve(m).Content, 2) {
			e := entry{resolve(pair[0]).Value, pair[0], pair[1]}
			switch {
			case isMerge(e.key):
				merged = append(merged, items(e.value)...)
				continue
			case resolve(e.key).Kind != yaml.ScalarNode:
				return f.errorAt(e.key.Line, "want a name as the key")
			case own[e.name]:
				return f.errorAt(e.key.Line, "key %.60q appears twice", e.name)
			case !listed[e.name]:
				all = append(all, e)
			}
			own[e.name], listed[e.name] = true, true
		}
		for _, source := range merged {
			if err := add(source); err != nil {
				return err
			}
		}
		return nil
	}
	err := add(n)
	return all, err
}

// items returns the items of a list, or else the one value that stands in its place.
func items(n *yaml.Node) []*yaml.Node {
	if list := resolve(n); list.Kind == yaml.SequenceNode {
		return list.Content
	}
	return []*yaml.Node{n}
}

func resolve(n *yaml.Node) *yaml.Node { return cmp.Or(n.Alias, n) }
func isNull(n *yaml.Node) bool        { return resolve(n).Kind == yaml.ScalarNode && n.ShortTag() == "!!null" }
func isMerge(key *yaml.Node) bool     { return key.Value == "<<" && key.ShortTag() == "!!merge" }
