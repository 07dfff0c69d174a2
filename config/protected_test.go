package config

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

func saveSettings(t *testing.T, text string) (path string) {
	t.Helper()
	clearEnv(t)
	t.Setenv("XDG_CONFIG_HOME", t.TempDir())
	path = settingsFile()
	if text != "" {
		noError(t, os.MkdirAll(filepath.Dir(path), 0o700))
		noError(t, os.WriteFile(path, []byte(text), 0o600))
	}
	return path
}

func TestChangeProtectedKeepsTheRest(t *testing.T) {
	for text, old := range map[string][]string{
		"":                                     nil,
		"# one\n# two\n":                       nil,
		"# one\nmode: warn # two\n":            nil,
		"protected: # one\nmode: warn # two\n": nil,
		"# one\nProtected: a, b # two\nmode: warn\n":               {"a", "b"},
		"protected: a # one\nmode: warn # two\n":                   {"a"},
		"protected: [a] # one\nmode: warn\n# two\n":                {"a"},
		"mode: warn\nprotected: # one\n  - a # two\n":              {"a"},
		"<<: {mode: warn, protected: [a]} # one\n# two\n":          {"a"},
		"<<: {mode: warn, Protected: [a]} # one\n":                 {"a"},
		"protected: &l [hub] # one\ncluster: *l # two\n":           {"hub"},
		bom + "# one\r\nmode: warn # two\r\nprotected: [a]\r\n":    {"a"},
		`{"mode": "warn", "cluster": ["hub"], "protected": ["a"]}`: {"a"},
	} {
		t.Run(text, func(t *testing.T) {
			path := saveSettings(t, text)
			before, err := Load()
			noError(t, err)
			for _, want := range [][]string{append(slices.Clone(old), "*prod*", prodARN), nil} {
				file, err := ChangeProtected(func(got []string) ([]string, error) {
					if !slices.Equal(got, old) {
						t.Errorf("was given %q, want %q", got, old)
					}
					return want, nil
				})
				noError(t, err)
				after, err := Load()
				if err != nil || file != path || !slices.Equal(after.Protected, want) || after.Mode != before.Mode || !slices.Equal(after.Clusters, before.Clusters) {
					t.Errorf("%+v, %v from\n%s", after, err, contents(t, path))
				}
				for _, comment := range []string{"# one", "# two"} {
					if strings.Count(contents(t, path), comment) != strings.Count(text, comment) {
						t.Errorf("%s is lost or doubled in\n%s", comment, contents(t, path))
					}
				}
				old = want
			}
		})
	}
}

func TestChangeProtectedWritesOnlyAChange(t *testing.T) {
	for _, c := range []struct {
		text, want string
		err        error
	}{
		{"protected:   a", "", nil},
		{"protected:   b", "refused", errors.New("refused")},
		{"mdoe: warn", `:1: unknown key "mdoe"`, nil},
		{"mode: warn\nprotected: *\n", ":2: did not find expected alphabetic or numeric character; a pattern that starts with * needs quotes", nil},
	} {
		path := saveSettings(t, c.text)
		_, err := ChangeProtected(func([]string) ([]string, error) { return []string{"a"}, c.err })
		if (err == nil) != (c.want == "") || err != nil && !strings.Contains(err.Error(), c.want) || contents(t, path) != c.text {
			t.Errorf("%q: %v, and the file holds %q", c.text, err, contents(t, path))
		}
	}
}

func TestProtects(t *testing.T) {
	s := Settings{Protected: []string{"hub", "*prod", "https://[::1]:6443"}}
	for name, want := range map[string]string{"hub": "hub", prodARN: "*prod", "https://[::1]:6443": "https://[::1]:6443", "hub2": "", devARN: ""} {
		var got string
		for _, entry := range s.Protections() {
			if entry.Matches("", name) {
				got = entry.Name
			}
		}
		if got != want {
			t.Errorf("%s: got %q, want %q", name, got, want)
		}
	}
}
