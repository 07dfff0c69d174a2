package config

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"kguard/internal/terraform"
)

const bom = "\ufeff"

const (
	devARN   = "arn:aws:eks:us-west-2:111122223333:cluster/dev"
	urlA     = "https://a"
	urlB     = "https://b"
	maxBytes = int(maxFile)
	header   = "version: 1\nroots:\n"
	header2  = "version: 2\npins:\n"
	prodARN  = "arn:aws:eks:us-west-2:444455556666:cluster/prod"
)

func noError(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func savePins(t *testing.T, dir, text string) (path string) {
	t.Helper()
	path = filepath.Join(dir, pinsName)
	noError(t, os.MkdirAll(dir, 0o755))
	noError(t, os.WriteFile(path, []byte(text), 0o644))
	return path
}

func contents(t *testing.T, path string) string {
	t.Helper()
	data, err := os.ReadFile(path)
	noError(t, err)
	return string(data)
}

func pinsFor(root, workspace string) (clusters []string, file string, err error) {
	pin, err := FindPin(Place{Dir: root, Workspace: workspace})
	return pin.Clusters, pin.File, err
}

func setExact(root, workspace string, clusters []string) (file string, err error) {
	set, err := SetPin(Place{Dir: root, Workspace: workspace}, Wider{}, clusters)
	return set.File, err
}

func wantPins(t *testing.T, root, workspace, file string, want ...string) {
	t.Helper()
	if got, from, err := pinsFor(root, workspace); err != nil || from != file || !slices.Equal(got, want) {
		t.Errorf("Pins(%s, %s) = %v, %q, %v; want %v, %q", root, workspace, got, from, err, want, file)
	}
}

func TestPinsReadVersion1(t *testing.T) {
	dir := t.TempDir()
	file := savePins(t, dir, contents(t, "testdata/pins-v1.yaml"))
	wantPins(t, dir+"/live/addons", "default", file, devARN)
	wantPins(t, dir+"/live/addons/", "prod", file, "arn:aws:eks:us-west-2:444455556666:cluster/prod", "https://hub.example.com:6443")
	wantPins(t, dir+"/live/addons", "other", file)
	wantPins(t, dir, "default", file, "https://127.0.0.1:6443")
	wantPins(t, dir+"/live", "default", "")
}

func TestNearestFileThatListsTheRootCounts(t *testing.T) {
	dir := t.TempDir()
	far := savePins(t, dir, header+"  a/x: {w: https://a}\n  a/y: {w: https://a}\n  a/z: {w: https://a}\n")
	near := savePins(t, dir+"/a", header+"  ./x: {w: https://b}\n  z/:\n")
	wantPins(t, dir+"/a/x", "w", near, urlB)
	wantPins(t, dir+"/a/z", "w", near)
	for _, empty := range []string{"", "# later\r\n", bom, "---\n", "null", "version: 1\nroots:"} {
		savePins(t, dir+"/a/y", empty)
		wantPins(t, dir+"/a/y", "w", far, urlA)
	}
	if _, _, err := pinsFor("a/x", "w"); err == nil {
		t.Error("a relative root was accepted")
	}
}

func TestPinsAsPeopleWriteThem(t *testing.T) {
	for _, c := range []struct{ workspace, text string }{
		{"w", bom + "# ours\r\nversion: 1\r\nroots:\r\n  x:\r\n    w: [https://a]\r\n"},
		{"w", "{\n\t\"version\": 1,\n\t\"roots\": {\"x\": {\"w\": [\"https://a\"]}}\n}"},
		{"w", `{"version":1,"roots":{"x":{"w":["https:\/\/a"]}}}`},
		{"w", "---\nversion: '1'\nroots: {x: {w: https://a, v: null}}\n---\n"},
		{"w", header + "  y: &y {w: https://a}\n  x: *y"},
		{"w", header + "  y: &y {w: https://a}\n  z: &z {w: https://b}\n  x: {<<: [*y, *z]}"},
		{"w", header + "  y: &y {w: https://b}\n  x: {w: https://a, <<: *y}"},
		{"on", header + "  x: {on: https://a}"},
		{"2024", header + "  x: {2024: https://a}"},
		{"1.10", header + "  x: {1.10: https://a, 1.1: https://b}"},
		{"null", header + "  x: {null: https://a}"},
	} {
		t.Run(c.text, func(t *testing.T) {
			dir := t.TempDir()
			file := savePins(t, dir, c.text)
			wantPins(t, dir+"/x", c.workspace, file, urlA)
			_, err := setExact(dir+"/x", c.workspace, []string{devARN})
			noError(t, err)
			wantPins(t, dir+"/x", c.workspace, file, devARN)
		})
	}
}

func TestBadPinsAreNamedAndNeverRewritten(t *testing.T) {
	const goodPin = header2 + "- {path: ., clusters: https://b}\n- path: x\n  clusters: https://a\n"
	bomb := "version: 1\nx: [&a0 [a, a]"
	for i := range 70 {
		bomb += fmt.Sprintf(", &a%d [*a%d, *a%[2]d]", i+1, i)
	}
	for _, c := range []struct{ text, want string }{
		{"roots: {}", ":1: no version"},
		{"new: 1\nversion: 3", ":2: version 3 needs a newer kguard"},
		{"version: 2\npin: []", `:2: unknown key "pin"; the nearest is pins`},
		{"version: 2\nroots: {}", `:2: unknown key "roots"`},
		{"version: 2\nclusters: [https://a]", ":2: want a mapping of names"},
		{"version: 2\nclusters:\n  dev: secret", ":3: a pin must be"},
		{"version: 2\nclusters: {dev: https://a, prod: https://b}\npins:\n- path: .\n  clusters: [dev, prd]", `:5: unknown cluster name; the nearest under clusters is "prod"`},
		{header2 + "  path: .", ":3: want a list of pins"},
		{header2 + "- x", ":3: want a pin"},
		{header2 + "- path: .", ":3: a pin needs a path and clusters"},
		{header2 + "- clusters: https://a", ":3: a pin needs a path and clusters"},
		{header2 + "- {path: ., clusters: secret}", ":3: a pin must be"},
		{header2 + "- {path: ../x, clusters: []}", `:3: path "../x" is not a relative path`},
		{header2 + "- {path: /x, clusters: []}", `:3: path "/x" is not a relative path`},
		{goodPin + "  workspce: w", `:6: unknown key "workspce"; the nearest is workspace`},
		{goodPin + "  path: y", `:6: key "path" appears twice`},
		{goodPin + "  backend: {buckt: b}", `:6: unknown key "buckt"; the nearest is bucket`},
		{goodPin + "  backend: {password: secret}", `:6: unknown key "password"`},
		{goodPin + "  backend: s3", ":6: want the backend's settings"},
		{goodPin + "  bind: everything", ":6: bind: "},
		{goodPin + "  bind: [all]", ":6: bind: "},
		{goodPin + "  workspace: [a, b]", ":6: want one name or pattern"},
		{goodPin + "  workspace: {a,b}", ":6: want one name or pattern; write {a,b} in quotes"},
		{goodPin + "  workspace:", ":6: want one name or pattern"},
		{goodPin + "  workspace: ~", ":6: want one name or pattern"},
		{goodPin + "  workspace: a[", ":6: the pattern has a bracket"},
		{goodPin + "  workspace: *\n", ":6: did not find expected alphabetic or numeric character; a pattern that starts with * needs quotes"},
		{goodPin + "  workspace: *-dev\n", ":6: unknown anchor '-dev' referenced; a pattern that starts with * needs quotes"},
		{goodPin + "  workspace: x" + strings.Repeat("{,}", 80), ":6: the pattern is past kguard's limit of 1 MiB"},
		{goodPin + "  workspace: x" + strings.Repeat("{", 50_000) + strings.Repeat("}", 50_000), ":6: the pattern is past kguard's limit"},
		{header2 + strings.Repeat("- {clusters: [], path: 'x"+strings.Repeat("{,}", 14)+"'}\n", 100), ":4: the pattern is past kguard's limit"},
		{header + "  live/*: {default: https://a}", `:3: version 1 takes no patterns; write version: 2, and in place of roots: pins: [{path: "live/*", workspace: "default"`},
		{header + "  x:\n    dev-*: https://a", `:4: version 1 takes no patterns; write version: 2, and in place of roots: pins: [{path: "x", workspace: "dev-*"`},
		{"version: one", ":1: want version 1"},
		{"version: 1\nmode: off", `:2: unknown key "mode"`},
		{"- a", ":1: want the keys"},
		{header + "  x: [https://a]", ":3: want a mapping of workspaces"},
		{header + "  x:\n  ./x/:", `:4: "x" and "./x/" are the same root`},
		{header + "  x:\n  x:", `:4: key "x" appears twice`},
		{header + "  /x:", `:3: root "/x" is not a relative path`},
		{header + "  ../x:", `:3: root "../x" is not a relative path`},
		{header + "  x:\n    w:\n      - https://a\n      - secret", ":6: a pin must be"},
		{header + "  x: {w: [[https://a]]}", ":3: a pin must be"},
		{header + "  x: {w: 'arn:aws:iam::111122223333:role/dev'}", ":3: a pin must be"},
		{header + "  x: {w: 'ftp://a'}", ":3: a pin must be"},
		{header + `  x: {w: "https://a/\e[2J"}`, ":3: a pin must be"},
		{header + "  x: {w: 'https://me:secret@a'}", ":3: a pinned URL cannot hold"},
		{header + "\tx:", ":3: found character that cannot start any token; indent with spaces"},
		{"version:\u00a02\npins:\n", ":2: mapping values are not allowed in this context; a colon in this file is followed by a no-break space"},
		{header + "  x:\n    w: [https://a\n", ":4: did not find expected"},
		{header + "  x: *y", ":3: unknown anchor"},
		{header + "  x: \xff\n", ":3: invalid leading UTF-8"},
		{header + "  x: &x {<<: *x}", ": it is past kguard's limit of 16 MiB"},
		{header + "---\nversion: 1", ":4: a second yaml document"},
		{bomb + "]", ": it is past kguard's limit of 16 MiB"},
		{strings.Repeat("[", maxBytes), ":1: "},
		{strings.Repeat("#", maxBytes+1), " is past kguard's limit of 1 MiB"},
	} {
		dir := t.TempDir()
		file := savePins(t, dir, c.text)
		pins, _, readErr := pinsFor(dir, "w")
		_, setErr := setExact(dir, "w", []string{urlA})
		for _, err := range []error{readErr, setErr} {
			if err == nil || !strings.HasPrefix(err.Error(), file+c.want) || strings.Contains(err.Error(), "secret") {
				t.Errorf("%.80q: got %v, want %s", c.text, err, c.want)
			}
		}
		if pins != nil || contents(t, file) != c.text {
			t.Errorf("%.80q gave pins or was rewritten", c.text)
		}
	}
}

func TestAPinMayNameEverySettingThatLocatesAState(t *testing.T) {
	if want := slices.Sorted(slices.Values(terraform.BackendSettings())); !slices.Equal(backendKeys, want) {
		t.Errorf("a pin takes %q, but a backend has %q", backendKeys, want)
	}
}

func TestAFileIsParsedOnceUntilItChanges(t *testing.T) {
	dir := t.TempDir()
	path := savePins(t, dir, header2+"- {path: ., clusters: https://a}")
	first, err := readPins(path)
	noError(t, err)
	if again, _ := readPins(path); again != first {
		t.Error("the same contents were parsed again")
	}
	clusters, _, _ := pinsFor(dir, "w")
	clusters[0] = "changed by a caller"
	wantPins(t, dir, "w", path, urlA)
	savePins(t, dir, header2+"- {path: ., clusters: https://b}")
	wantPins(t, dir, "w", path, urlB)
}

func TestPinsDoNotWaitOnAFIFO(t *testing.T) {
	dir := t.TempDir()
	noError(t, syscall.Mkfifo(filepath.Join(dir, pinsName), 0o600))
	if _, _, err := pinsFor(dir, "w"); err == nil || !strings.HasSuffix(err.Error(), "not a regular file") {
		t.Errorf("got %v", err)
	}
}
