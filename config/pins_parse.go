package config

import (
	"errors"
	"net/url"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"kguard/internal/yamledit"

	"go.yaml.in/yaml/v3"
)

// pinsFile is a .kguard.yaml that is valid throughout.
type pinsFile struct {
	yamlFile
	roots map[string]pinnedRoot // by absolute directory
}

type pinnedRoot struct {
	key  string              // as the file spells it
	pins map[string][]string // by workspace; not nil for a root that is listed
}

func parsePins(path string, data []byte) (*pinsFile, error) {
	tree, err := parseYAML(path, data)
	f := &pinsFile{yamlFile: tree, roots: map[string]pinnedRoot{}}
	if err != nil || f.top == nil {
		return f, err
	}
	return f, f.readTop(f.top)
}

func (f *pinsFile) readTop(top *yaml.Node) error {
	fields, err := f.entries(top, "the keys version and roots")
	if err != nil {
		return err
	}
	// The version comes first, because a newer one explains any other fault.
	at := slices.IndexFunc(fields, func(e entry) bool { return e.name == "version" })
	if at < 0 {
		return f.errorAt(top.Line, "no version; add \"version: %d\"", pinsVersion)
	}
	if version, _ := strconv.Atoi(yamledit.Resolve(fields[at].value).Value); version > pinsVersion {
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
	if yamledit.IsNull(n) {
		return nil, nil
	}
	for _, item := range items(n) {
		// The value is not quoted, because it could be a secret pasted in the wrong place.
		if err := checkPin(yamledit.Resolve(item).Value); err != nil {
			return nil, f.errorAt(item.Line, "%v", err)
		}
		clusters = append(clusters, yamledit.Resolve(item).Value)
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
