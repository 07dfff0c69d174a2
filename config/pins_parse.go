package config

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/url"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"go.yaml.in/yaml/v3"
)

const bom = "\ufeff"

// pinsFile is a .kguard.yaml that is valid throughout.
type pinsFile struct {
	path  string
	data  []byte                // as read
	text  []byte                // with no BOM or CRLF
	doc   *yaml.Node            // nil if the file holds no value
	roots map[string]pinnedRoot // by absolute directory
}

type pinnedRoot struct {
	key  string              // as the file spells it
	pins map[string][]string // by workspace; not nil for a root that is listed
}

func parsePins(path string, data []byte) (*pinsFile, error) {
	f := &pinsFile{path: path, data: data, roots: map[string]pinnedRoot{}}
	// The parser takes the two bytes of a CRLF after a comment for two line ends.
	f.text = bytes.ReplaceAll(bytes.TrimPrefix(data, []byte(bom)), []byte("\r\n"), []byte("\n"))
	if json.Valid(f.text) {
		// JSON may escape a slash, which the parser does not know.
		f.text = []byte(strings.NewReplacer(`\\`, `\\`, `\/`, `/`).Replace(string(f.text)))
	}
	for decoder := yaml.NewDecoder(bytes.NewReader(f.text)); ; {
		var doc yaml.Node
		switch err := decoder.Decode(&doc); {
		case errors.Is(err, io.EOF) && f.doc == nil:
			return f, nil
		case errors.Is(err, io.EOF):
			return f, f.readTop(f.doc.Content[0])
		case err != nil:
			return nil, f.syntaxError(err)
		case isNull(doc.Content[0]):
		case f.doc != nil:
			return nil, f.errorAt(doc.Line, "a second yaml document; want one")
		default:
			f.doc = &doc
		}
	}
}

func (f *pinsFile) errorAt(line int, format string, args ...any) error {
	return fmt.Errorf("%s:%d: %s", f.path, line, fmt.Sprintf(format, args...))
}

// syntaxError finds the line for the errors that the parser gives without one.
func (f *pinsFile) syntaxError(err error) error {
	cause := strings.TrimPrefix(err.Error(), "yaml: ")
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

// checkAliases bounds the tree as every later step sees it, with its aliases written out.
func (f *pinsFile) checkAliases(top *yaml.Node) error {
	costs := map[*yaml.Node]int{} // of anchored nodes that have ended
	total := 0
	var visit func(*yaml.Node) error
	visit = func(n *yaml.Node) error {
		start := total
		total += 1 + len(n.Value)/16
		if n.Kind == yaml.AliasNode {
			if costs[n.Alias] == 0 {
				return f.errorAt(n.Line, "anchor %q contains itself, or is in another document", n.Value)
			}
			total += costs[n.Alias]
		}
		if total > maxPinsNodes {
			return f.errorAt(n.Line, "too many values once aliases are expanded")
		}
		for _, c := range n.Content {
			if err := visit(c); err != nil {
				return err
			}
		}
		if n.Anchor != "" {
			costs[n] = total - start
		}
		return nil
	}
	return visit(top)
}

func (f *pinsFile) readTop(top *yaml.Node) error {
	if err := f.checkAliases(top); err != nil {
		return err
	}
	fields, err := f.entries(top, "the keys version and roots")
	if err != nil {
		return err
	}
	// The version comes first, because a newer one explains any other fault.
	at := slices.IndexFunc(fields, func(e entry) bool { return e.name == "version" })
	if at < 0 {
		return f.errorAt(top.Line, "no version; add \"version: %d\"", pinsVersion)
	}
	if version, _ := strconv.Atoi(resolve(fields[at].value).Value); version > pinsVersion {
		return f.errorAt(fields[at].key.Line, "version %d needs a newer kguard", version)
	} else if version != pinsVersion {
		return f.errorAt(fields[at].key.Line, "want version %d", pinsVersion)
	}
	for _, e := range fields {
		switch e.name {
		case "version":
		case "roots":
			if err := f.readRoots(e.value); err != nil {
				return err
			}
		default:
			return f.errorAt(e.key.Line, "unknown key %.60q; want version or roots", e.name)
		}
	}
	return nil
}

func (f *pinsFile) readRoots(n *yaml.Node) error {
	roots, err := f.entries(n, "a mapping of roots to their workspaces")
	if err != nil {
		return err
	}
	for _, root := range roots {
		// A file is looked for only from a root upwards, so any other key would silently pin nothing.
		if !filepath.IsLocal(root.name) {
			return f.errorAt(root.key.Line, "root %q is not a relative path at or below this file", root.name)
		}
		dir := filepath.Join(filepath.Dir(f.path), root.name)
		if other, twice := f.roots[dir]; twice {
			return f.errorAt(root.key.Line, "%q and %q are the same root", other.key, root.name)
		}
		workspaces, err := f.entries(root.value, "a mapping of workspaces to clusters, such as \"default: [ARN]\"")
		if err != nil {
			return err
		}
		pins := map[string][]string{}
		for _, workspace := range workspaces {
			if pins[workspace.name], err = f.readClusters(workspace.value); err != nil {
				return err
			}
		}
		f.roots[dir] = pinnedRoot{key: root.name, pins: pins}
	}
	return nil
}

func (f *pinsFile) readClusters(n *yaml.Node) (clusters []string, err error) {
	if isNull(n) {
		return nil, nil
	}
	for _, item := range items(n) {
		// The value is not quoted, because it could be a secret pasted in the wrong place.
		if err := checkPin(resolve(item).Value); err != nil {
			return nil, f.errorAt(item.Line, "%v", err)
		}
		clusters = append(clusters, resolve(item).Value)
	}
	return clusters, nil
}

func checkPin(pin string) error {
	if !strings.ContainsFunc(pin, func(r rune) bool { return r == ' ' || r == ',' || !unicode.IsPrint(r) }) {
		if p := strings.Split(pin, ":"); len(p) == 6 && p[0] == "arn" && strings.HasPrefix(p[1], "aws") && p[2] == "eks" && p[3] != "" &&
			len(p[4]) == 12 && strings.Trim(p[4], "0123456789") == "" {
			if name, ok := strings.CutPrefix(p[5], "cluster/"); ok && name != "" && !strings.ContainsAny(name, "/*") {
				return nil
			}
		}
		if u, err := url.Parse(pin); err == nil && (u.Scheme == "https" || u.Scheme == "http") && u.Hostname() != "" {
			if u.User != nil {
				return errors.New("a pinned URL cannot hold a user name or password")
			}
			return nil
		}
	}
	return errors.New("a pin must be an EKS cluster ARN, or an https or http URL")
}

// entry is a key of a mapping and its value. The name is the key's text, whatever type YAML would give it.
type entry struct {
	name       string
	key, value *yaml.Node
}

// entries lists a mapping's own keys, then those that its merge keys add. Null is an empty mapping.
func (f *pinsFile) entries(n *yaml.Node, want string) ([]entry, error) {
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
