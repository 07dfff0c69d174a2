package config

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
)

// SetPins replaces the clusters pinned for a root and workspace (none clears them) in the file that lists
// the root, else in one in the root, and returns the file ("" if there was nothing to clear).
func SetPins(root, workspace string, clusters []string) (file string, err error) {
	set, err := SetPin(Place{Dir: root, Workspace: workspace}, Wider{}, clusters)
	return set.File, err
}

// Wider is how a pin differs from an exact one. What is empty stays exact.
type Wider struct {
	// Path is a pattern, relative to the place's directory. With one, the pin is for any backend, and by default any workspace.
	Path, Workspace string
	// Bind is "all" or "terraform". By default it stays as it is for that place.
	Bind string
	// Add keeps the clusters of the pin that has these patterns, and of the one in force for them.
	Add bool
}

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
		if err := checkPin(cluster); err != nil {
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
		f, err := parsePins(set.File, data)
		if err != nil {
			return nil, err
		}
		current, own := f.first(at), slices.IndexFunc(f.pins, set.selectsAs)
		if own >= 0 {
			current = min(current, own) // a pattern such as {a,b} does not match its own text
		}
		if set.BindsAll = wider.Bind == "all"; wider.Bind == "" && current < len(f.pins) {
			set.BindsAll = f.pins[current].BindsAll
		}
		for _, kept := range []int{own, current} {
			if wider.Add && kept >= 0 && kept < len(f.pins) {
				had := f.pins[kept].Clusters
				set.Clusters = slices.Concat(had, slices.DeleteFunc(set.Clusters, func(c string) bool { return slices.Contains(had, c) }))
			}
		}
		if current < len(f.pins) {
			set.Dropped = slices.DeleteFunc(slices.Clone(f.pins[current].Clusters), func(c string) bool { return slices.Contains(set.Clusters, c) })
		}
		data, err = f.with(set.Pin, at)
		set.Upgraded = f.version == 1 && data != nil
		return data, err
	})
	if !changed && len(clusters) == 0 {
		set.File = ""
	}
	return set, err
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
	if filepath.IsAbs(wider.Path) || !filepath.IsLocal(p.Path) {
		return at, fmt.Errorf("path %q is not a relative path at or below %s", wider.Path, p.File)
	}
	return at, cmp.Or(checkPattern(p.Path, 0), checkPattern(p.Workspace, 0))
}

// fileFor returns the file that lists dir, else the nearest of version 2 in its repository, else
// a new one in dir. That is never among the files that Terragrunt makes and throws away.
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
		if f, _ := readPins(filepath.Join(above, pinsName)); shared == "" && f != nil && f.version == pinsVersion {
			shared = f.path
		}
		if _, err := os.Stat(filepath.Join(above, ".git")); err == nil && shared != "" {
			return shared, nil
		} else if err == nil {
			break
		}
	}
	return filepath.Join(lasting, pinsName), nil
}

// first returns the index of the first pin for a place, or else the number of pins.
func (f *pinsFile) first(at Place) int {
	if i := slices.IndexFunc(f.pins, func(p Pin) bool { return p.isFor(at) }); i >= 0 {
		return i
	}
	return len(f.pins)
}

// with returns the contents of the file with this pin above any that would hide it, or nil if that
// changes nothing. It reads them back to see that no other pin has changed.
func (f *pinsFile) with(pin Pin, at Place) ([]byte, error) {
	own, first := slices.IndexFunc(f.pins, pin.selectsAs), f.first(at)
	inForce := own >= 0 && own <= first
	if inForce && f.pins[own].equal(pin) || len(pin.Clusters) == 0 && (own < 0 || len(f.pins[own].Clusters) == 0) {
		return nil, nil
	}
	switch f.version {
	case 0:
		f.Set(f.Root(), "version", f.Node(pinsVersion))
	case 1:
		f.upgrade()
	}
	want := slices.Clone(f.pins)
	switch {
	case len(pin.Clusters) == 0 && !f.keepsOut(own, at.Dir):
		f.Splice(f.Root(), "pins", own, own+1)
		want = slices.Delete(want, own, own+1)
	case inForce || len(pin.Clusters) == 0:
		item := f.Item(f.Root(), "pins", own)
		f.SetTexts(item, "clusters", f.named(pin.Clusters))
		if want[own] = pin; pin.BindsAll != f.pins[own].BindsAll {
			f.Set(item, "bind", f.Node(map[bool]string{true: "all", false: "terraform"}[pin.BindsAll]))
		}
	default:
		if own >= 0 {
			f.Splice(f.Root(), "pins", own, own+1)
			want = slices.Delete(want, own, own+1)
		}
		f.Splice(f.Root(), "pins", first, first, f.nodeOf(pin))
		want = slices.Insert(want, first, pin)
	}
	data, err := f.Encode()
	if err != nil {
		return nil, fmt.Errorf("%s: %w", f.path, err)
	}
	if got, err := parsePins(f.path, data); err != nil || len(data) > int(maxFile) || !slices.EqualFunc(got.pins, want, Pin.equal) {
		return nil, fmt.Errorf("%s: cannot edit this file without changing what else it means, so it is left as it was", f.path)
	}
	return data, nil
}

// keepsOut reports whether, but for this pin, a version 1 file further up would take over a directory.
// A version 2 file is a team's, and should.
func (f *pinsFile) keepsOut(index int, dir string) bool {
	others := pinsFile{pins: slices.Delete(slices.Clone(f.pins), index, index+1)}
	above, _ := findPinsFrom(filepath.Dir(filepath.Dir(f.path)), dir)
	return above != nil && above.version == 1 && above.path != f.path && !others.lists(dir)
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
	written := struct {
		Path      string            `yaml:"path"`
		Workspace string            `yaml:"workspace,omitempty"`
		Backend   map[string]string `yaml:"backend,omitempty"`
		Clusters  []string          `yaml:"clusters"`
		Bind      string            `yaml:"bind,omitempty"`
	}{Path: p.Path, Workspace: p.Workspace, Backend: p.Backend, Clusters: f.named(p.Clusters)}
	if p.BindsAll {
		written.Bind = "all"
	}
	return f.Node(written)
}
