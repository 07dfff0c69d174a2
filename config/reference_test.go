package config

import (
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"
)

func TestReferenceHasEverySetting(t *testing.T) {
	page, err := os.ReadFile("../docs/reference.md")
	if err != nil {
		t.Fatal(err)
	}
	var want []string
	for _, s := range defaults {
		want = append(want, "| `"+s.key+"` | `KGUARD_"+strings.ToUpper(s.key)+"`")
	}
	if got := regexp.MustCompile("(?m)^\\| `\\w+` \\| `KGUARD_\\w+`").FindAllString(string(page), -1); !slices.Equal(got, want) {
		t.Errorf("the reference has\n%s\nbut the settings are\n%s", strings.Join(got, "\n"), strings.Join(want, "\n"))
	}
}
