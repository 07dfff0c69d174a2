package kubeconfig

import (
	"strings"
	"testing"
)

func TestParseNamesTheCause(t *testing.T) {
	for text, want := range map[string]string{
		"# caf\xe9\nkind: Config\n":     "not saved as UTF-8",
		"current-context: !!int hush\n": "a tag",
		"apiVersion: v1\nkind: Pod\n":   "not a kubeconfig",
	} {
		if _, err := parse("config", []byte(text)); err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "hush") {
			t.Errorf("%q: %v", text, err)
		}
	}
}
