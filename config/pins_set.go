package config

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"

	"kguard/internal/yamledit"
)

// Wider is how a pin differs from an exact one. What is empty stays exact.
type Wider struct {
	// Path is a pattern, relative to the place's directory. With one, the pin is for any backend, and by default any workspace.
	Path, Workspace string
	// Backend has patterns for the backend's settings. With any, it is for every backend that matches them.
	Backend map[string]string
	// Bind is "all" or "terraform". By default it stays as it is for that place.
	Bind string
	// Add keeps the clusters of the pin that has these patterns, and of the one in force for them.
	Add bool
}

// IsWide reports whether the pin is for more than one state.
func (w Wider) IsWide() bool { return w.Path+w.Workspace != "" || len(w.Backend) > 0 }

// PinChange is a pin as it was set. Its File is empty if there was nothing to clear.
type PinChange struct {
	Pin
	// Dropped are the clusters that the file allowed there before, and no longer does.
	Dropped []string
	// Upgraded is set if the file was rewritten from version 1.
	Upgraded bool
}

// SetPin gives a place's pin these clusters, or removes it if there are none.
func SetPin(at Place, wider Wider, clusters []string) (set PinChange, err error) {
	if at.Workspace == "" {
		return set, errors.New("a pin needs a workspace")
	}
	for _, cluster := range clusters {
		if err := checkCluster(cluster); err != nil {
			return set, err
		}
		if !slices.Contains(set.Clusters, cluster) {
			set.Clusters = append(set.Clusters, cluster)
		}
	}
	if set.File, err = fileFor(filepath.Clean(at.Dir)); err != nil {
		return set, err
	}
	if at, err = set.selecting(at, wider); err != nil {
		return set, err
	}
	changed, err := editFile(set.File, func(data []byte) ([]byte, error) {
		f, doc, err := parsePins(set.File, data)
		if err != nil {
			return nil, err
		}
		set.inherit(f, at, wider)
		data, err = f.with(doc, set.Pin, at)
		set.Upgraded = f.version == 1 && data != nil
		return data, err
	})
	if !changed && len(clusters) == 0 {
		set.File = ""
	}
	return set, err
}

// inherit takes over what the change keeps of the pins that it replaces, and notes what it drops.
func (c *PinChange) inherit(f *pinsFile, at Place, wider Wider) {
	var own, current Pin
	first := f.first(at)
	if i := slices.IndexFunc(f.pins, c.selectsAs); i >= 0 {
		own = f.pins[i]
		first = min(first, i) // a pattern such as {a,b} does not match its own text
	}
	if first < len(f.pins) {
		current = f.pins[first]
	}
	c.BindsAll = wider.Bind == "all" || wider.Bind == "" && current.BindsAll
	if wider.Add {
		c.Clusters = slices.Concat(own.Clusters, without(c.Clusters, own.Clusters))
		c.Clusters = slices.Concat(current.Clusters, without(c.Clusters, current.Clusters))
	}
	c.Dropped = without(current.Clusters, c.Clusters)
}

func without(all, unwanted []string) []string {
	return slices.DeleteFunc(slices.Clone(all), func(text string) bool { return slices.Contains(unwanted, text) })
}

// selecting gives the pin its patterns, and returns the place by which it is ranked among the others.
func (p *Pin) selecting(at Place, wider Wider) (Place, error) {
	rel, _ := filepath.Rel(filepath.Dir(p.File), at.Dir) // both are absolute
	p.Path, p.Workspace = filepath.Join(quoted(rel), wider.Path), wider.Workspace
	if wider.Path == "" {
		p.Workspace, p.Backend = cmp.Or(wider.Workspace, quoted(at.Workspace)), map[string]string{}
		for _, name := range at.AtInit {
			p.Backend[name] = quoted(at.Backend[name])
		}
		at.Workspace = cmp.Or(wider.Workspace, at.Workspace)
	} else {
		// A pin that matches this one's own text is the wider of the two. In that text, ** is many levels, or * would match it.
		text := strings.ReplaceAll(wider.Path, "**", strings.Repeat("*/", 15)+"*")
		at = Place{Dir: filepath.Join(at.Dir, text), Workspace: cmp.Or(wider.Workspace, "*")}
	}
	if len(wider.Backend) > 0 {
		p.Backend, at.Backend = wider.Backend, wider.Backend
	}
	for name, pattern := range wider.Backend {
		if !slices.Contains(backendKeys, name) {
			return at, fmt.Errorf("%q is no setting that says where a state is; the nearest is %s", name, nearest(name, backendKeys))
		}
		if err := checkPattern(pattern, 0); err != nil {
			return at, err
		}
	}
	if filepath.IsAbs(wider.Path) || !filepath.IsLocal(p.Path) {
		return at, fmt.Errorf("path %q is not a relative path at or below %s", wider.Path, p.File)
	}
	return at, cmp.Or(checkPattern(p.Path, 0), checkPattern(p.Workspace, 0))
}

// fileFor returns the file that lists dir, else the nearest of version 2 in its repository, else
// the one at the top of that, so that a copied directory does not bring its pin along. Outside
// a repository it is a new one in dir. That is never among the files that Terragrunt makes and throws away.
func fileFor(dir string) (string, error) {
	lasting := dir
	for _, made := range []string{stackDir, cacheDir} {
		if before, _, found := strings.Cut(lasting+"/", "/"+made+"/"); found {
			lasting = cmp.Or(before, "/")
		}
	}
	switch f, err := findPins(dir); {
	case err != nil:
		return "", err
	case f != nil && len(filepath.Dir(f.path)) > len(lasting):
		return "", fmt.Errorf("%s is a copy that Terragrunt has made; change the file that it comes from", f.path)
	case f != nil:
		return f.path, nil
	}
	shared := ""
	for above := range upwards(lasting) {
		f, _ := readPins(filepath.Join(above, pinsName))
		if shared == "" && f != nil && f.version == pinsVersion {
			shared = f.path
		}
		if _, err := os.Stat(filepath.Join(above, ".git")); err != nil {
			continue
		}
		if shared == "" && f != nil && f.version == 1 {
			break // colleagues with an older release may still read it
		}
		return cmp.Or(shared, filepath.Join(above, pinsName)), nil
	}
	return filepath.Join(lasting, pinsName), nil
}

// with puts a pin in the file's document, above any that would hide it. It returns the new contents, or nil if
// nothing changes. It reads them back to see that no other pin has changed.
func (f *pinsFile) with(doc *document, pin Pin, at Place) ([]byte, error) {
	own := slices.IndexFunc(f.pins, pin.selectsAs)
	first := f.first(at)
	inForce := own >= 0 && own <= first
	clears := len(pin.Clusters) == 0
	if inForce && f.pins[own].equal(pin) || clears && (own < 0 || len(f.pins[own].Clusters) == 0) {
		return nil, nil
	}
	key, list := f.listIn(doc)
	if len(list.Content) != len(f.pins) {
		return nil, f.cannotEdit()
	}
	want := slices.Clone(f.pins)
	remove := func() {
		doc.unshare(list.Content[own])
		yamledit.AddAbove(key, yamledit.TakeComments(yamledit.Nodes(list.Content[own])...)...)
		list.Content = slices.Delete(list.Content, own, own+1)
		want = slices.Delete(want, own, own+1)
	}
	switch {
	case clears && !f.keepsOut(own, at.Dir):
		remove()
	case clears || inForce:
		item := list.Content[own]
		doc.unshare(item)
		doc.setList(item, "clusters", f.named(pin.Clusters))
		if pin.BindsAll != f.pins[own].BindsAll {
			doc.set(item, "bind", bindNode(pin))
		}
		want[own] = pin
	default:
		if own >= 0 {
			remove()
		}
		list.Content = slices.Insert(list.Content, first, f.nodeOf(pin))
		want = slices.Insert(want, first, pin)
	}
	data, err := doc.encode()
	if err != nil {
		return nil, err
	}
	got, _, err := parsePins(f.path, data)
	if err != nil || len(data) > int(maxFile) || !slices.EqualFunc(got.pins, want, Pin.equal) {
		return nil, f.cannotEdit()
	}
	return data, nil
}

func (f *pinsFile) cannotEdit() error {
	return fmt.Errorf("%s: cannot edit this file without changing what else it means, so it is left as it was", f.path)
}

// listIn brings the document to the present version, and returns its key pins and that list.
func (f *pinsFile) listIn(doc *document) (key, list *yaml.Node) {
	if f.version != pinsVersion {
		doc.set(doc.top, "version", &yaml.Node{Kind: yaml.ScalarNode, Value: strconv.Itoa(pinsVersion)})
	}
	if f.version == 1 {
		f.upgrade(doc)
	}
	if len(f.pins) == 0 {
		doc.setList(doc.top, "pins", nil) // in place of null, or of [], which is no wish for brackets
	}
	return yamledit.Pair(doc.top, "pins")
}

// keepsOut reports whether, but for this pin, a version 1 file further up would take over a directory.
// A version 2 file is a team's, and should.
func (f *pinsFile) keepsOut(index int, dir string) bool {
	others := slices.Delete(slices.Clone(f.pins), index, index+1)
	above, _ := findPinsFrom(filepath.Dir(filepath.Dir(f.path)), dir)
	return above != nil && above.version == 1 && above.path != f.path && !slices.ContainsFunc(others, func(p Pin) bool { return p.Lists(dir) })
}

// named returns clusters by the file's own names for them.
func (f *pinsFile) named(clusters []string) []string {
	texts := slices.Clone(clusters)
	for _, name := range slices.Backward(slices.Sorted(maps.Keys(f.names))) {
		if i := slices.Index(clusters, f.names[name]); i >= 0 {
			texts[i] = name
		}
	}
	return texts
}

func (f *pinsFile) nodeOf(p Pin) *yaml.Node {
	item := &yaml.Node{Kind: yaml.MappingNode}
	add := func(mapping *yaml.Node, name string, value *yaml.Node) {
		mapping.Content = append(mapping.Content, yamledit.TextNode(name), value)
	}
	add(item, "path", yamledit.TextNode(p.Path))
	if p.Workspace != "" {
		add(item, "workspace", yamledit.TextNode(p.Workspace))
	}
	if len(p.Backend) > 0 {
		backend := &yaml.Node{Kind: yaml.MappingNode}
		for _, name := range slices.Sorted(maps.Keys(p.Backend)) {
			add(backend, name, yamledit.TextNode(p.Backend[name]))
		}
		add(item, "backend", backend)
	}
	clusters := &yaml.Node{Kind: yaml.SequenceNode}
	for _, name := range f.named(p.Clusters) {
		clusters.Content = append(clusters.Content, yamledit.TextNode(name))
	}
	add(item, "clusters", clusters)
	if p.BindsAll {
		add(item, "bind", bindNode(p))
	}
	return item
}

func bindNode(p Pin) *yaml.Node {
	if p.BindsAll {
		return yamledit.TextNode("all")
	}
	return yamledit.TextNode("terraform")
}
