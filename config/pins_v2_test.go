package config

import (
	"encoding/binary"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"unicode/utf16"
)

func setPin(t *testing.T, at Place, wider Wider, clusters ...string) PinChange {
	t.Helper()
	set, err := SetPin(at, wider, clusters)
	noError(t, err)
	return set
}

func wantOrder(t *testing.T, dir string, want ...string) {
	t.Helper()
	f, err := readPins(filepath.Join(dir, pinsName))
	var pins []Pin
	if f != nil {
		pins = f.pins
	}
	noError(t, err)
	var got []string
	for _, p := range pins {
		got = append(got, p.String())
	}
	if !slices.Equal(got, want) {
		t.Errorf("the pins are %q, want %q", got, want)
	}
}

// savedForms gives a text as editors save it.
func savedForms(text string) map[string]string {
	crlf := strings.ReplaceAll(text, "\n", "\r\n")
	wide, _ := binary.Append(nil, binary.LittleEndian, utf16.Encode([]rune(bom+crlf)))
	return map[string]string{
		"plain": text, "crlf": crlf, "bom": bom + text, "bom and crlf": bom + crlf, "utf-16": string(wide),
		"cr":              strings.ReplaceAll(text, "\n", "\r"),
		"no last newline": strings.TrimSuffix(text, "\n"),
		"trailing spaces": strings.ReplaceAll(text, "\n", "  \n"),
		"empty lines":     "\n" + text + "\n\n",
	}
}

func TestPinsReadVersion2(t *testing.T) {
	dir := t.TempDir()
	file := savePins(t, dir, contents(t, "testdata/pins-v2.yaml"))
	wantPins(t, dir+"/apps", "default", file, devARN)
	wantPins(t, dir+"/platform", "dev-ann", file, devARN)
	wantPins(t, dir+"/platform", "prod", file)
	wantPins(t, dir+"/live/dev/eu/db", "any", file, devARN, "https://hub.example.com:6443")
	wantPins(t, dir+"/live/devel", "default", "")
	for key, want := range map[string]Pin{"prod/eu/app": {Line: 8, Clusters: []string{prodARN}}, "dev/app": {Line: 11, Clusters: []string{devARN}}} {
		got, err := FindPin(Place{Dir: dir + "/apps", Workspace: "default", Backend: map[string]string{"key": key}})
		if err != nil || got.Where() != fmt.Sprintf("%s:%d", file, want.Line) || !slices.Equal(got.Clusters, want.Clusters) || got.BindsAll {
			t.Errorf("%s: %+v, %v", key, got, err)
		}
	}
	if got, err := FindPin(Place{Dir: dir + "/live/dev"}); err != nil || !got.BindsAll {
		t.Errorf("%+v, %v", got, err)
	}
}

func TestFirstMatchCounts(t *testing.T) {
	const wide, exact = "- {path: '**', clusters: https://a}\n", "- {path: x, workspace: w, clusters: https://b}\n"
	dir := t.TempDir()
	wantPins(t, dir+"/x", "w", savePins(t, dir, header2+wide+exact), urlA)
	wantPins(t, dir+"/x", "w", savePins(t, dir, header2+exact+wide), urlB)
	wantPins(t, dir+"/x", "w", savePins(t, dir, header2+"- {path: x, clusters: []}\n"+wide))
}

func TestPathPatterns(t *testing.T) {
	deep := strings.Repeat("a/", 60)
	for _, c := range []struct{ pattern, matches, misses string }{
		{".", ".", "a"},
		{"./a/", "a", ". a/b A"},
		{"*", "a .a", ". a/b"},
		{"**", ". a a/b", ".."},
		{"live/**", "live live/a/b", ". lively"},
		{"live/*/**", "live/a live/a/b", "live"},
		{"**/db", "db a/b/db", "a/db/b adb"},
		{"{dev,qa}/app-?", "dev/app-1 qa/app-é", "prod/app-1 qa/app-10"},
		{`a\[1\]`, "a[1]", "a1"},
		{"stack", "stack stack/.terragrunt-stack/db stack/.terragrunt-stack/a/.terragrunt-stack/b", "stack/db other/.terragrunt-stack/db"},
		{"stack/db", "stack/.terragrunt-stack/db", "stack stack/.terragrunt-stack/web"},
		{"stack/.terragrunt-stack/db", "stack/.terragrunt-stack/db", "stack/.terragrunt-stack/web"},
		{".", ".terragrunt-stack/db", "a/.terragrunt-stack/db"},
		// A matcher that tries each way to split the path would not end.
		{strings.Repeat("**/a/", 30) + "b", deep + "b", deep + "c"},
		{strings.Repeat("*a", 30) + "b", strings.Repeat("a", 99) + "b", strings.Repeat("a", 99)},
		{strings.Repeat("**/{a,a}/", 8) + "b", deep + "b", deep + "c"},
	} {
		dir := t.TempDir() + "/repo"
		file := savePins(t, dir, header2+"- {clusters: https://a, path: '"+c.pattern+"'}")
		for rel := range strings.FieldsSeq(c.matches) {
			wantPins(t, filepath.Join(dir, rel), "w", file, urlA)
		}
		for rel := range strings.FieldsSeq(c.misses) {
			wantPins(t, filepath.Join(dir, rel), "w", "")
		}
	}
}

func TestWorkspaceAndBackendPatterns(t *testing.T) {
	type settings = map[string]string
	for _, c := range []struct {
		selector    string
		match, miss Place
	}{
		{"workspace: dev-*", Place{Workspace: "dev-ann"}, Place{Workspace: "Dev-ann"}},
		{"workspace: '{dev,qa}'", Place{Workspace: "qa"}, Place{Workspace: "qa2"}},
		{"workspace: 1.10", Place{Workspace: "1.10"}, Place{Workspace: "1.1"}},
		{"backend: {key: prod/*}", Place{Backend: settings{"key": "prod/eu/app"}}, Place{Backend: settings{"key": "dev/prod/app"}}},
		{"backend: {key: '**/prod/*'}", Place{Backend: settings{"key": "prod/app"}}, Place{Backend: settings{"key": "preprod/app"}}},
		{"backend: {key: '*'}", Place{Backend: settings{"key": "a"}}, Place{Backend: settings{"bucket": "a"}}},
		{"backend: {bucket: b, key: k}", Place{Backend: settings{"bucket": "b", "key": "k", "host": "h"}}, Place{Backend: settings{"bucket": "c", "key": "k"}}},
	} {
		dir := t.TempDir()
		savePins(t, dir, header2+"- path: .\n  clusters: https://a\n  "+c.selector)
		c.match.Dir, c.miss.Dir = dir, dir
		if got, err := FindPin(c.match); err != nil || len(got.Clusters) != 1 {
			t.Errorf("%s misses %+v: %v", c.selector, c.match, err)
		}
		if got, err := FindPin(c.miss); err != nil || got.Clusters != nil {
			t.Errorf("%s matches %+v: %v", c.selector, c.miss, err)
		}
	}
}

func TestEveryFormGivesTheSamePins(t *testing.T) {
	for name, text := range map[string]string{
		"1":         "# ours\n" + header + "  x:\n    w: [https://a] # why\n  y:\n    w: [https://a]\n",
		"1 anchors": "# ours\n" + header + "  x: &x\n    w: [https://a] # why\n  y: *x\n",
		"1 json":    `{"version": 1, "roots": {"x": {"w": ["https:\/\/a"]},` + "\n\t" + `"y": {"w": "https://a"}}}` + "\n",
		"2":         "# ours\n" + header2 + "  - path: x\n    workspace: w\n    clusters: [https://a] # why\n  - {path: y, workspace: w, clusters: https://a}\n",
		"2 anchors": "---\n# ours\n" + header2 + "  - path: x\n    workspace: &w w\n    clusters: &l [https://a] # why\n  - {path: y, workspace: *w, clusters: *l}\n",
		"2 merge":   "# ours\n" + header2 + "  - &x\n    path: x\n    workspace: w\n    clusters: [https://a] # why\n  - <<: *x\n    path: y\n",
		"2 json": `{"version": 2, "clusters": {"a": "https:\/\/a"}, "pins": [` + "\n\t" +
			`{"path": "x", "workspace": "w", "clusters": ["a"]}, {"path": "y", "workspace": "w", "clusters": "a"}]}` + "\n",
	} {
		for form, saved := range savedForms(text) {
			t.Run(name+" "+form, func(t *testing.T) {
				dir := t.TempDir()
				file := savePins(t, dir, saved)
				wantPins(t, dir+"/x", "w", file, urlA)
				for _, clusters := range [][]string{{urlB, devARN}, nil} {
					_, err := setExact(dir+"/x", "w", clusters)
					noError(t, err)
					if got, _, err := pinsFor(dir+"/x", "w"); err != nil || !slices.Equal(got, clusters) {
						t.Errorf("got %v, %v; want %v", got, err, clusters)
					}
					wantPins(t, dir+"/y", "w", file, urlA)
					wantPins(t, dir+"/y", "v", file)
					after := contents(t, file)
					for _, comment := range []string{"# ours", "# why"} {
						if strings.Count(after, comment) != strings.Count(text, comment) {
							t.Errorf("%s is lost or doubled in\n%s", comment, after)
						}
					}
					if json.Valid([]byte(strings.TrimPrefix(after, bom))) != json.Valid([]byte(text)) ||
						strings.HasPrefix(after, bom) != strings.HasPrefix(saved, bom) ||
						form != "utf-16" && strings.Contains(after, "\r\n") != strings.Contains(saved, "\r\n") {
						t.Errorf("the form changed: %q", after)
					}
				}
			})
		}
	}
}

func TestVersion1SurvivesItsRewrite(t *testing.T) {
	dir := t.TempDir()
	text := contents(t, "testdata/pins-v1.yaml") + "  a[1]: {'on': https://a, none: []} # brackets\n  bare: # nothing yet\n# the end\n"
	file := savePins(t, dir, text)
	lookUp := func() (found []string) {
		for _, root := range []string{".", "live", "live/addons", "live/addons/sub", "a[1]", "a1", "bare"} {
			for _, workspace := range []string{"default", "prod", "on", "none"} {
				clusters, from, err := pinsFor(filepath.Join(dir, root), workspace)
				noError(t, err)
				found = append(found, fmt.Sprintln(root, workspace, clusters, from))
			}
		}
		return found
	}
	before := lookUp()
	if setPin(t, Place{Dir: dir + "/live/addons", Workspace: "default"}, Wider{}, devARN).Upgraded || contents(t, file) != text {
		t.Error("a pin that changes nothing rewrote the file")
	}
	if !setPin(t, Place{Dir: dir, Workspace: "w"}, Wider{}, urlA).Upgraded || setPin(t, Place{Dir: dir, Workspace: "w"}, Wider{}, urlB).Upgraded {
		t.Error("want the first change alone to report a rewrite")
	}
	if after := lookUp(); !slices.Equal(before, after) {
		t.Errorf("before %q\nafter %q", before, after)
	}
	for line := range strings.Lines(text) {
		if _, comment, ok := strings.Cut(line, "#"); ok && strings.Count(contents(t, file), "#"+comment) != 1 {
			t.Errorf("want %q once in\n%s", comment, contents(t, file))
		}
	}
}

func TestSetPinPutsExactAboveWider(t *testing.T) {
	dir := t.TempDir()
	noError(t, os.Mkdir(dir+"/.git", 0o755))
	top, app := Place{Dir: dir, Workspace: "w"}, Place{Dir: dir + "/live/app", Workspace: "w"}
	file := setPin(t, top, Wider{Path: "live/*", Bind: "all"}, urlA).File
	setPin(t, top, Wider{Path: "**"}, urlA)
	setPin(t, top, Wider{Path: "live/**"}, urlA)
	if !setPin(t, app, Wider{}, urlB).BindsAll {
		t.Error("an exact pin unbound its directory")
	}
	setPin(t, app, Wider{Workspace: "*"}, devARN)
	chosen := Place{Dir: app.Dir, Workspace: "w", Backend: map[string]string{"key": "a*", "bucket": "b"}, AtInit: []string{"key"}}
	setPin(t, chosen, Wider{}, prodARN)
	wantOrder(t, dir, `live/app, workspace w, backend key a\*`, "live/app, workspace w", "live/app, workspace *", "live/*", "live/**", "**")
	wantPins(t, app.Dir, "w", file, urlB)
	setPin(t, app, Wider{})
	wantPins(t, app.Dir, "w", file, devARN)

	savePins(t, dir, header2+"- {path: '**', clusters: https://a}\n- {path: live/app, workspace: w, clusters: https://b}\n")
	setPin(t, app, Wider{}, urlB)
	wantOrder(t, dir, "live/app, workspace w", "**")
}

func TestSetPinKeepsBindUnlessTold(t *testing.T) {
	at := Place{Dir: t.TempDir(), Workspace: "w"}
	for _, c := range []struct {
		bind  string
		binds bool
	}{{"all", true}, {"", true}, {"terraform", false}, {"", false}} {
		setPin(t, at, Wider{Path: "{a,b}", Bind: c.bind}, urlA)
		if got, err := FindPin(Place{Dir: at.Dir + "/a"}); err != nil || got.BindsAll != c.binds {
			t.Errorf("bind %q: %+v, %v", c.bind, got, err)
		}
	}
}

func TestSetPinRefusesABadPattern(t *testing.T) {
	dir := t.TempDir()
	for want, wider := range map[string]Wider{
		`"../x" is not`: {Path: "../x"}, `"/x" is not`: {Path: "/x"}, "not closed": {Workspace: "{a"}, "limit of": {Path: strings.Repeat("{,}", 80)},
	} {
		if _, err := SetPin(Place{Dir: dir, Workspace: "w"}, wider, []string{urlA}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("want %s, got %v", want, err)
		}
	}
	if entries, _ := os.ReadDir(dir); len(entries) > 0 {
		t.Errorf("left %v", entries)
	}
}

func TestWhereSetPinWrites(t *testing.T) {
	for _, c := range []struct{ name, git, top, root, want string }{
		{"no file", ".", "", "a/b", "."},
		{"no repository", "other", "", "a/b", "a/b"},
		{"the repository's file", ".", header2, "a/b", "."},
		{"not one of version 1", ".", header, "a/b", "a/b"},
		{"not one above the repository", "a", header2, "a/b", "a"},
		{"unless that lists the root", "a", header2 + "- {path: a/*, clusters: []}", "a/b", "."},
		{"a stack's unit", "other", "", "a/.terragrunt-stack/b/.terragrunt-stack/c", "a"},
		{"a cache", "other", "", "a/.terragrunt-cache/x/y", "a"},
		{"the cache of a stack's unit", "other", "", "a/.terragrunt-stack/b/.terragrunt-cache/x", "a"},
	} {
		t.Run(c.name, func(t *testing.T) {
			dir := t.TempDir()
			root, want := filepath.Join(dir, c.root), filepath.Join(dir, c.want, pinsName)
			noError(t, os.MkdirAll(root, 0o755))
			noError(t, os.MkdirAll(filepath.Join(dir, c.git, ".git"), 0o755))
			if c.top != "" {
				savePins(t, dir, c.top)
			}
			if got := setPin(t, Place{Dir: root, Workspace: "w"}, Wider{}, urlA).File; got != want {
				t.Errorf("wrote %s, want %s", got, want)
			}
			wantPins(t, root, "w", want, urlA)
		})
	}
}

func TestSetPinLeavesTerragruntsCopyAlone(t *testing.T) {
	const text = header2 + "- {path: ., clusters: https://a}\n"
	for _, made := range []string{stackDir, cacheDir} {
		unit := filepath.Join(t.TempDir(), made, "db")
		file := savePins(t, unit, text)
		if _, err := setExact(unit, "w", []string{urlB}); err == nil || !strings.Contains(err.Error(), "a copy that Terragrunt") || contents(t, file) != text {
			t.Errorf("%s: %v", made, err)
		}
	}
}

func TestClearingLetsOnlyAVersion2FileAboveTakeOver(t *testing.T) {
	dir := t.TempDir()
	savePins(t, dir, header+"  x: {w: https://a}")
	near := savePins(t, dir+"/x", header+"  .: {w: https://b}")
	setPin(t, Place{Dir: dir + "/x", Workspace: "w"}, Wider{})
	wantPins(t, dir+"/x", "w", near)

	far := savePins(t, dir, header2+"- {path: '**', clusters: https://a}")
	savePins(t, dir+"/x", header+"  .: {w: https://b}")
	setPin(t, Place{Dir: dir + "/x", Workspace: "w"}, Wider{})
	wantPins(t, dir+"/x", "w", far, urlA)
}

func TestMayBind(t *testing.T) {
	dir := t.TempDir()
	if MayBind(dir) {
		t.Error("no file binds")
	}
	for text, want := range map[string]bool{
		contents(t, "testdata/pins-v2.yaml"):                                    true,
		contents(t, "testdata/pins-v1.yaml"):                                    false,
		`{"version":2,"pins":[{"path":"c#","clusters":[],"bind":"all"}]}`:       true,
		header2 + "- {path: &a all, clusters: [], 'bind' : *a}\n":               true,
		header2 + "- path: [\n  Bind: all\n":                                    true,
		header2 + "- path: [\n":                                                 false,
		header2 + "- path: unbind\n  clusters: []\n  # bind: all\n#bind: all\n": false,
	} {
		for form, saved := range savedForms(text) {
			if savePins(t, dir, saved); MayBind(dir) != want || MayBind(dir+"/a/b") != want {
				t.Errorf("%s: want %v for %q", form, want, text)
			}
		}
	}
}
