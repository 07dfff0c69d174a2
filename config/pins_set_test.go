package config

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
)

// squeezed leaves out what an edit may change: white space, and quotes that are not needed.
func squeezed(text string) string {
	return strings.NewReplacer(" ", "", "\r", "", "\n", "", "'", "").Replace(text)
}

func TestSetPinChangesLittle(t *testing.T) {
	const added = "  - path: .\n    workspace: w\n    clusters:\n      - https://a\n"
	const other, own = "  - {path: ., workspace: v, clusters: 'https://b'}\n", "  - {path: ., workspace: w, clusters: 'https://a'}"
	const compact = header2 + "- path: ./\n  workspace: w\n  clusters:\n  - https://a # why\n"
	sample := contents(t, "testdata/pins-v2.yaml")
	windows := func(s string) string { return bom + strings.ReplaceAll(s, "\n", "\r\n") }
	for _, c := range []struct {
		name, before, after string
		pins                []string
	}{
		{"sample", sample, sample + added, []string{urlA, urlA}},
		{"windows", windows(sample), windows(sample + added), []string{urlA}},
		{"by the file's name", sample, sample + strings.Replace(added, urlA, "dev", 1), []string{devARN}},
		{"comments alone", "# one\n# two\n", "# one\n# two\n" + header2 + added, []string{urlA}},
		{"compact list", compact, compact + "  - https://b\n", []string{urlA, urlB}},
		{"anchors elsewhere", header2 + "- {path: x, clusters: &l [https://b]}\n- {path: y, clusters: *l}\n", header2 + "- {path: x, clusters: &l [https://b]}\n- {path: y, clusters: *l}\n" + added, []string{urlA}},
		{"clear", header2 + other + own + "\n", header2 + other, nil},
		{"clear the last", header2 + own + " # why\n", "version: 2\n# why\npins: []\n", nil},
		{"json", `{"version":2,"pins":[{"path":".","workspace":"w","clusters":"https://a"}]}`, `{"version":2,"pins":[]}` + "\n", nil},
		{"version 1", header + "  ./:\n    w:\n    - https://a # why\n", header2 + "# why\n- path: .\n  workspace: w\n  clusters:\n  - https://a\n  - https://b\n", []string{urlA, urlB}},
		{"version 1, clear", header + "  .:\n    w: https://a\n    v: https://b\n", header2 + "  - path: .\n    workspace: v\n    clusters:\n      - https://b\n", nil},
		{"version 1, clear the last", header + "  .:\n    w: https://a # why\n", "version: 2\n# why\npins: []\n", nil},
		{"version 1, json", `{"version":1,"roots":{".":{"w":"https://a"}}}`, `{"version":2,"pins":[]}` + "\n", nil},
	} {
		dir := t.TempDir()
		path := savePins(t, dir, c.before)
		if file, err := setExact(dir, "w", c.pins); err != nil || file != path || squeezed(contents(t, path)) != squeezed(c.after) {
			t.Errorf("%s: got %q, %v and\n%s\nwant\n%s", c.name, file, err, contents(t, path), c.after)
		}
	}
}

func TestSetPinLeavesOtherPinsAndCommentsAlone(t *testing.T) {
	const text = `# c01
version: 1 # c02
roots: # c03
  <<: {m: {u: https://b}}
  # c04
  a: &a # c05
    u: &list # c06
      # c07
      - &one https://a # c08
      - https://b # c09
      - *one
    v: *list # c10
    w: &flow [*one, https://c] # c11
    # c12

  b: *a # c13
  c: &c
    <<: *a # c14
    v: *one # c15
  d: {<<: [*c, *a], w: *flow, u: } # c16
  e: # c17
  f: {} # c18
  g:
    u: # c19
    v: ~ # c20
    w: # c21
      - https://c
# c22
`
	random := rand.New(rand.NewPCG(1, 2))
	for range 100 {
		data := []byte(text)
		f, _, err := parsePins("/repo/"+pinsName, data)
		noError(t, err)
		want := f.allPins()
		for range 4 {
			root, workspace := "/repo/"+string("abcdefgm"[random.IntN(8)]), string("uvwx"[random.IntN(4)])
			var pins []string
			for _, i := range random.Perm(4)[:random.IntN(4)] {
				pins = append(pins, []string{urlA, urlB, "https://c", devARN}[i])
			}
			if want[[2]string{root, workspace}] = pins; pins == nil {
				delete(want, [2]string{root, workspace})
			}
			data, err = f.withExact(data, root, workspace, pins)
			if err != nil {
				t.Fatalf("%s %s %v: %v\n%s", root, workspace, pins, err, data)
			}
			f, _, err = parsePins(f.path, data)
			noError(t, err)
			if !maps.EqualFunc(f.allPins(), want, slices.Equal) {
				t.Fatalf("want %v, got\n%s", want, data)
			}
			for i := range 22 {
				if comment := fmt.Sprintf("# c%02d", i+1); strings.Count(string(data), comment) != 1 {
					t.Fatalf("want %s once in\n%s", comment, data)
				}
			}
		}
	}
}

func TestSetPinWritesOnlyAChange(t *testing.T) {
	dir := t.TempDir()
	if file, err := setExact(dir, "w", nil); file != "" || err != nil {
		t.Errorf("clearing nothing gave %q, %v", file, err)
	}
	if _, err := setExact(dir, "w", []string{"dev"}); err == nil {
		t.Error("a bare name was pinned")
	}
	if entries, _ := os.ReadDir(dir); len(entries) > 0 {
		t.Errorf("left %v", entries)
	}

	const text = "version:   1\nroots: {x: {w: https://a}}"
	path := savePins(t, dir, text)
	if file, err := setExact(dir+"/x", "w", []string{urlA}); file != path || err != nil {
		t.Errorf("the same pins gave %q, %v", file, err)
	}
	if file, err := setExact(dir+"/x", "v", nil); file != "" || err != nil {
		t.Errorf("clearing nothing gave %q, %v", file, err)
	}
	noError(t, os.Chmod(path, 0o444))
	if _, err := setExact(dir+"/x", "w", nil); err == nil || contents(t, path) != text {
		t.Errorf("the file was rewritten: %v", err)
	}

	noError(t, os.Mkdir(dir+"/y", 0o755))
	_, err := setExact(dir+"/y", "w", []string{urlB})
	noError(t, err)
	wantPins(t, dir+"/y", "w", filepath.Join(dir, "y", pinsName), urlB)
}

func TestSetPinKeepsLinkAndMode(t *testing.T) {
	dir, elsewhere := t.TempDir(), t.TempDir()
	link, target := filepath.Join(dir, pinsName), filepath.Join(elsewhere, pinsName)
	noError(t, os.Symlink(target, link))
	_, err := setExact(dir, "w", []string{urlA})
	if _, missing := os.Stat(target); err == nil || missing == nil {
		t.Fatalf("a dangling link was followed: %v", err)
	}

	noError(t, os.Chmod(savePins(t, elsewhere, ""), 0o660))
	_, err = setExact(dir, "w", []string{urlA})
	noError(t, err)
	wantPins(t, dir, "w", link, urlA)
	info, err := os.Stat(target)
	noError(t, err)
	if to, _ := os.Readlink(link); to != target || info.Mode() != 0o660 {
		t.Errorf("the link leads to %q, with mode %v", to, info.Mode())
	}
}

func TestSetPinAtOnceLosesNothing(t *testing.T) {
	dir := t.TempDir()
	var writers sync.WaitGroup
	for i := range 12 {
		writers.Go(func() {
			if _, err := setExact(dir, fmt.Sprint(i), []string{urlA}); err != nil {
				t.Error(err)
			}
		})
	}
	writers.Wait()
	for i := range 12 {
		wantPins(t, dir, fmt.Sprint(i), filepath.Join(dir, pinsName), urlA)
	}
	if entries, _ := os.ReadDir(dir); len(entries) != 1 {
		t.Errorf("left %v", entries)
	}
}

// allPins returns the lists that are not empty, by root and workspace.
func (f *pinsFile) allPins() map[[2]string][]string {
	all := map[[2]string][]string{}
	for _, p := range f.pins {
		if len(p.Clusters) > 0 {
			all[[2]string{filepath.Join(filepath.Dir(f.path), literal(p.Path)), literal(p.Workspace)}] = p.Clusters
		}
	}
	return all
}

// withExact returns the contents of a file that was read from data, with an exact pin.
func (f *pinsFile) withExact(data []byte, root, workspace string, clusters []string) ([]byte, error) {
	pin := Pin{File: f.path, Clusters: clusters}
	at, err := pin.selecting(Place{Dir: root, Workspace: workspace}, Wider{})
	if err != nil {
		return nil, err
	}
	_, doc, err := parsePins(f.path, data)
	if err != nil {
		return nil, err
	}
	if edited, err := f.with(doc, pin, at); edited != nil || err != nil {
		return edited, err
	}
	return data, nil
}
