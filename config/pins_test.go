package config

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
)

const (
	devARN   = "arn:aws:eks:us-west-2:111122223333:cluster/dev"
	urlA     = "https://a"
	urlB     = "https://b"
	bom      = "\ufeff"
	maxBytes = int(maxFile)
	header   = "version: 1\nroots:\n"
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

func wantPins(t *testing.T, root, workspace, file string, want ...string) {
	t.Helper()
	if got, from, err := Pins(root, workspace); err != nil || from != file || !slices.Equal(got, want) {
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
	if _, _, err := Pins("a/x", "w"); err == nil {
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
			_, err := SetPins(dir+"/x", c.workspace, []string{devARN})
			noError(t, err)
			wantPins(t, dir+"/x", c.workspace, file, devARN)
		})
	}
}

func TestBadPinsAreNamedAndNeverRewritten(t *testing.T) {
	bomb := "version: 1\nx: [&a0 [a, a]"
	for i := range 70 {
		bomb += fmt.Sprintf(", &a%d [*a%d, *a%[2]d]", i+1, i)
	}
	for _, c := range []struct{ text, want string }{
		{"roots: {}", ":1: no version"},
		{"new: 1\nversion: 2", ":2: version 2 needs a newer kguard"},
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
		{header + "\tx:", ":3: found character"},
		{header + "  x:\n    w: [https://a\n", ":4: did not find expected"},
		{header + "  x: *y", ":3: unknown anchor"},
		{header + "  x: \xff\n", ":3: invalid leading UTF-8"},
		{header + "  x: &x {<<: *x}", ":3: is past kguard's limit of 100 levels"},
		{header + "---\nversion: 1", ":4: a second yaml document"},
		{bomb + "]", ":2: is past kguard's limit of 500000 values"},
		{strings.Repeat("[", maxBytes), ":1: "},
		{strings.Repeat("#", maxBytes+1), " is past kguard's limit of 1 MiB"},
	} {
		dir := t.TempDir()
		file := savePins(t, dir, c.text)
		pins, _, readErr := Pins(dir, "w")
		_, setErr := SetPins(dir, "w", []string{urlA})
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

func TestPinsDoNotWaitOnAFIFO(t *testing.T) {
	dir := t.TempDir()
	noError(t, syscall.Mkfifo(filepath.Join(dir, pinsName), 0o600))
	if _, _, err := Pins(dir, "w"); err == nil || !strings.HasSuffix(err.Error(), "not a regular file") {
		t.Errorf("got %v", err)
	}
}
