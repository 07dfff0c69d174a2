package config

import (
	"bytes"
	"encoding/json"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"unicode"
	"unicode/utf8"

	"go.yaml.in/yaml/v3"
)

// FuzzPins holds the parser to the YAML library's own decoder, and wants every valid file to take an edit.
func FuzzPins(f *testing.F) {
	for _, text := range []string{
		"", "# alone\n",
		header2 + "  - &a {path: a, workspace: w, clusters: &l [https://a]} # why\n  - <<: *a\n    path: .\n",
		header + "  .: # why\n    w:\n      - https://a # this\n\n  b: {v: " + devARN + "}\n",
		header + "  a: &a {w: &l [https://a, https://b]}\n  .:\n    <<: *a\n    v: *l\n",
		bom + "version: 1\r\nroots:\r\n  ./:\r\n    w: ~\r\n",
		"# old\rversion: 1\rroots:\r  .:\r    w: [https://a]\r",
		"\xff\xfe#\x00 \x00a\x00\r\x00\n\x00",
		"--- # marked\n{version: 1, roots: {.: {w: , v: https://a}}} # flow\n...\n",
		header + "  ? .\n  : w:\n    - >-\n      https://a\n  'a #b': !!map {}\n",
		`{"version": 1, "roots": {".": {"w": ["https:\/\/a"]}}}`,
	} {
		f.Add([]byte(text), "w", true)
		f.Add([]byte(text), "no", false)
		f.Add([]byte(text), "<<", true)
	}
	f.Fuzz(func(t *testing.T, data []byte, workspace string, pin bool) {
		const path = "/repo/" + pinsName
		file, _, err := parsePins(path, data)
		if err != nil {
			if !strings.HasPrefix(err.Error(), path+":") {
				t.Fatalf("the error names no file: %v", err)
			}
			return
		}
		want := file.allPins()
		var plain struct {
			Roots map[string]map[string][]string
		}
		if yaml.Unmarshal(data, &plain) == nil {
			for root, workspaces := range plain.Roots {
				for name, pins := range workspaces {
					if got := want[[2]string{filepath.Join("/repo", root), name}]; !slices.Equal(got, pins) {
						t.Fatalf("%s %s: read %q, the library %q", root, name, got, pins)
					}
				}
			}
		}

		// Terraform has no such workspace.
		if workspace == "" || !utf8.ValidString(workspace) || strings.ContainsFunc(workspace, func(r rune) bool { return !unicode.IsPrint(r) }) {
			return
		}
		var pins []string
		if delete(want, [2]string{"/repo", workspace}); pin {
			pins = []string{urlB, devARN}
			want[[2]string{"/repo", workspace}] = pins
		}
		wasJSON := json.Valid(data)
		edited, err := file.withExact(data, "/repo", workspace, pins)
		if err != nil {
			t.Fatal(err)
		}
		after, _, err := parsePins(path, edited)
		if err != nil || !maps.EqualFunc(after.allPins(), want, slices.Equal) || wasJSON && !json.Valid(edited) {
			t.Fatalf("%v: want %q in\n%s", err, want, edited)
		}
	})
}

// FuzzSettings holds the parser to the YAML library's own decoder, and wants a Windows editor to change nothing.
func FuzzSettings(f *testing.F) {
	for _, text := range []string{
		"mode: warn # for now\ncluster: [dev, 1.10]\n", "Mode: off\nmode: warn", "cluster: [[dev]]",
		`{"tf_dir": "\/srv", "token_cache": false}`, "<<: {mode: &m warn}\ncluster: *m\nfirst_use:\n",
	} {
		f.Add([]byte(text))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		got, err := settingsIn("config.yaml", data)
		if err != nil {
			if !strings.HasPrefix(err.Error(), "settings config.yaml:") {
				t.Fatalf("the error names no file: %v", err)
			}
			return
		}
		var plain map[string]string
		if yaml.Unmarshal(data, &plain) == nil && !bytes.Contains(data, []byte("!")) { // a tag can ask for decoding
			for key, want := range plain {
				if got[strings.ToLower(key)] != want && strings.TrimSpace(want) != "" {
					t.Fatalf("read %q, the library %q", got, plain)
				}
			}
		}
		if utf8.Valid(data) && !bytes.ContainsAny(data, "\r"+bom) {
			windows, err := settingsIn("config.yaml", []byte(bom+strings.ReplaceAll(string(data), "\n", "\r\n")))
			if err != nil || !maps.Equal(windows, got) {
				t.Fatalf("read %q, and from Windows %q, %v", got, windows, err)
			}
		}
	})
}

func settingsIn(path string, data []byte) (map[string]string, error) {
	v, err := readSettings(path, data)
	if err != nil {
		return nil, err
	}
	texts := map[string]string{}
	for _, key := range v.AllKeys() {
		texts[key] = strings.Join(valuesOf(v, key), ",")
	}
	return texts, nil
}
