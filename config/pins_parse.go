package config

import (
	"errors"
	"maps"
	"net/url"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"go.yaml.in/yaml/v3"

	"kguard/internal/store/safefile"
	"kguard/internal/yamledit"
)

// backendKeys are the settings of a backend that a pin may name. None is a secret.
var backendKeys = []string{
	"address", "bucket", "config_context", "conn_str", "container_name", "datacenter", "endpoint", "endpoints.s3",
	"host", "hostname", "key", "namespace", "organization", "path", "prefix", "schema_name", "secret_suffix",
	"storage_account_name", "workspace_dir", "workspace_key_prefix", "workspaces.name", "workspaces.prefix",
	"workspaces.project",
}

// pinsFile is what a valid .kguard.yaml says. It never changes, so all roots can share it.
type pinsFile struct {
	path string
	// version is 0 for a file that is empty.
	version int
	// names are the file's own names for clusters.
	names map[string]string
	pins  []Pin
	// under has the positions of the pins, as index files them.
	under map[string][]int
	team  Team
}

// pinsParser fills a pinsFile from a document.
type pinsParser struct {
	*document
	file *pinsFile
	// patternSize is the sum of writtenOut over the patterns read so far.
	patternSize safefile.Size
}

// parsePins also returns the document, for an edit.
func parsePins(path string, data []byte) (*pinsFile, *document, error) {
	doc, err := parseDocument(path, data)
	if err != nil {
		return nil, nil, err
	}
	p := pinsParser{document: doc, file: &pinsFile{path: path, names: map[string]string{}}}
	if err := p.read(); err != nil {
		return nil, nil, err
	}
	p.file.index()
	return p.file, doc, nil
}

const wantTop = "the keys version and pins"

// read starts with the version, because a newer one explains any other fault.
func (p *pinsParser) read() error {
	if p.top.Line == 0 {
		return nil
	}
	fields, err := p.fields(p.top, wantTop)
	if err != nil {
		return err
	}
	i := slices.IndexFunc(fields, func(f field) bool { return f.name == "version" })
	if i < 0 {
		return p.errorAt(p.top.Line, "no version; add \"version: %d\"", pinsVersion)
	}
	version, _ := strconv.Atoi(yamledit.Resolve(fields[i].value).Value)
	p.file.version = version
	switch {
	case version == 1:
		return p.readVersion1()
	case version == pinsVersion:
		return p.readVersion2()
	case version > pinsVersion:
		return p.errorAt(fields[i].line, "version %d needs a newer kguard", version)
	}
	return p.errorAt(fields[i].line, "want version 1 or %d", pinsVersion)
}

func (p *pinsParser) readVersion2() error {
	top, err := p.knownFields(p.top, wantTop, "version", "pins", "clusters", "protected", "require_pins")
	if err != nil {
		return err
	}
	if top["clusters"] != nil {
		if err := p.readNames(top["clusters"]); err != nil {
			return err
		}
	}
	if err := p.readTeam(top["protected"], top["require_pins"]); err != nil {
		return err
	}
	list := top["pins"]
	if list == nil || isNull(list) {
		return nil
	}
	if yamledit.Resolve(list).Kind != yaml.SequenceNode {
		return p.errorAt(list.Line, `want a list of pins, each starting "- path:"`)
	}
	for _, item := range items(list) {
		pin, err := p.readPin(item)
		if err != nil {
			return err
		}
		p.file.pins = append(p.file.pins, pin)
	}
	return nil
}

func (p *pinsParser) readNames(n *yaml.Node) error {
	names, err := p.fields(n, "a mapping of names to ARNs or URLs")
	for _, f := range names {
		cluster := yamledit.Resolve(f.value).Value
		if err := checkCluster(cluster); err != nil {
			return p.errorAt(f.value.Line, "%v", err)
		}
		p.file.names[f.name] = cluster
	}
	return err
}

func (p *pinsParser) readPin(n *yaml.Node) (Pin, error) {
	pin := Pin{File: p.path, Line: n.Line}
	values, err := p.knownFields(n, "a pin, with a path and clusters", "path", "workspace", "backend", "clusters", "bind")
	if err != nil {
		return pin, err
	}
	if values["path"] == nil || values["clusters"] == nil {
		return pin, p.errorAt(n.Line, "a pin needs a path and clusters")
	}
	if pin.Path, err = p.readPattern(values["path"]); err != nil {
		return pin, err
	}
	if !filepath.IsLocal(pin.Path) {
		return pin, p.errorAt(values["path"].Line, "path %q is not a relative path at or below this file", pin.Path)
	}
	pin.Path = filepath.Clean(pin.Path)
	if workspace := values["workspace"]; workspace != nil {
		if pin.Workspace, err = p.readPattern(workspace); err != nil {
			return pin, err
		}
	}
	if backend := values["backend"]; backend != nil {
		if pin.Backend, err = p.readBackend(backend); err != nil {
			return pin, err
		}
	}
	if bind := values["bind"]; bind != nil {
		var word string
		if err := oneOf(&word, strings.TrimSpace(yamledit.Resolve(bind).Value), "terraform", "all"); err != nil {
			return pin, p.errorAt(bind.Line, "bind: %v", err)
		}
		pin.BindsAll = word == "all"
	}
	pin.Clusters, err = p.readClusters(values["clusters"])
	return pin, err
}

func (p *pinsParser) readPattern(n *yaml.Node) (string, error) {
	pattern := yamledit.Resolve(n).Value
	if pattern == "" || isNull(n) {
		return "", p.errorAt(n.Line, "want one name or pattern; write {a,b} in quotes for several")
	}
	if err := checkPattern(pattern, p.patternSize); err != nil {
		return "", p.errorAt(n.Line, "%v", err)
	}
	p.patternSize += writtenOut(pattern)
	return pattern, nil
}

func (p *pinsParser) readBackend(n *yaml.Node) (map[string]string, error) {
	values, err := p.knownFields(n, `the backend's settings, such as "{key: prod/*}"`, backendKeys...)
	if err != nil {
		return nil, err
	}
	backend := map[string]string{}
	for _, name := range slices.Sorted(maps.Keys(values)) {
		if backend[name], err = p.readPattern(values[name]); err != nil {
			return nil, err
		}
	}
	return backend, nil
}

// readClusters quotes no value in its errors, because that could be a secret pasted in the wrong place.
func (p *pinsParser) readClusters(n *yaml.Node) (clusters []string, err error) {
	names := p.file.names
	for _, item := range items(n) {
		cluster := yamledit.Resolve(item).Value
		if named, ok := names[cluster]; ok {
			cluster = named
		}
		switch err := checkCluster(cluster); {
		case err == nil:
			clusters = append(clusters, cluster)
		case len(names) > 0 && !strings.Contains(cluster, ":"):
			return nil, p.errorAt(item.Line, "unknown cluster name; the nearest under clusters is %.60q", nearest(cluster, slices.Sorted(maps.Keys(names))))
		case p.file.version > 1:
			return nil, p.errorAt(item.Line, "%v; list a short name under clusters at the top of the file, or remove this entry and run kguard pin NAME", err)
		default:
			return nil, p.errorAt(item.Line, "%v", err)
		}
	}
	return clusters, nil
}

var (
	clusterARN     = regexp.MustCompile(`^arn:aws[^:]*:eks:[^:]+:\d{12}:cluster/[^:/*]+$`)
	errNotACluster = errors.New("a pin must be an EKS cluster ARN, or an https or http URL")
)

func checkCluster(text string) error {
	if strings.ContainsFunc(text, func(r rune) bool { return r == ' ' || r == ',' || !unicode.IsPrint(r) }) {
		return errNotACluster
	}
	if clusterARN.MatchString(text) {
		return nil
	}
	address, err := url.Parse(text)
	if err != nil || address.Scheme != "https" && address.Scheme != "http" || address.Hostname() == "" {
		return errNotACluster
	}
	if address.User != nil {
		return errors.New("a pinned URL cannot hold a user name or password")
	}
	return nil
}
