package config

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

func writePins(t *testing.T, dir, text string) string {
	t.Helper()
	path := filepath.Join(dir, pinsName)
	if err := os.MkdirAll(dir, 0o700); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func TestAFileFurtherDownOnlyTightens(t *testing.T) {
	top := t.TempDir()
	below := filepath.Join(top, "live", "dev")
	outer := writePins(t, top, "\ufeffversion: 2\r\nclusters: {prod: \""+prodARN+"\"}\r\nprotected: [prod, 'live-*']\r\nrequire_pins: true\r\n")
	inner := writePins(t, below, "version: 2\nprotected: https://hub.example\nrequire_pins: false\n")
	team, err := TeamOf(below, top)
	want := []Protected{{"https://hub.example", inner + ":2", ""}, {prodARN, outer + ":3", "prod"}, {"live-*", outer + ":3", ""}}
	if err != nil || !slices.Equal(team.Protected, want) || team.RequiresPins != outer+":4" {
		t.Errorf("got %+v, %v", team, err)
	}
	if team, _ := TeamOf(top); len(team.Protected) != 2 {
		t.Errorf("above the inner file it is %+v", team)
	}
}

func TestAMistakeInTheTeamsKeysHasItsLine(t *testing.T) {
	for text, want := range map[string]string{
		"protected: [prd]":                   `:3: protected: unknown cluster name; the nearest under clusters is "prod"`,
		"protected:\n- prod\n- prod staging": ":5: protected: unknown cluster name",
		"protected: ['prod-{']":              ":3: protected: a pattern has",
		"protected: {prod: true}":            ":3: protected:",
		"protect: [prod]":                    `:3: unknown key "protect"`,
		"require_pins: always":               ":3: require_pins: want true or false",
		"require_pins:":                      ":3: require_pins: want true or false",
	} {
		dir := t.TempDir()
		writePins(t, dir, "version: 2\nclusters: {prod: \""+prodARN+"\"}\n"+text+"\n")
		if _, err := TeamOf(dir); err == nil || !strings.Contains(err.Error(), pinsName+want) {
			t.Errorf("%q: got %v, want %s", text, err, want)
		}
	}
}
