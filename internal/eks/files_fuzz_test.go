package eks

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"testing"
)

// FuzzINI wants what was read to read the same once it is written out plainly, and no error to quote the file.
func FuzzINI(f *testing.F) {
	f.Add("[DEFAULT]\nregion: r\n; why\n[profile a] # x\nKey = v # kept\ns3 =\n  endpoint_url = u\n\n[b]\n  k=1\n  l=2\n")
	f.Add("[a]\r\nk=1\r\nk=2")
	ownWords := regexp.MustCompile(`^line \d+: (the (heading|setting) is there twice; remove one|expected a \[heading\], or name = value under one)$`)
	same := func(a, b namedSection) bool { return a.name == b.name && maps.Equal(a.section, b.section) }
	f.Fuzz(func(t *testing.T, text string) {
		sections, err := parseINI(text)
		if err != nil {
			if !ownWords.MatchString(err.Error()) {
				t.Fatalf("the error may quote the file: %v", err)
			}
			return
		}
		var plain strings.Builder
		for _, s := range sections {
			fmt.Fprintf(&plain, "[%s]\n", s.name)
			for key, value := range s.section {
				fmt.Fprintf(&plain, "%s=%s\n", key, strings.ReplaceAll(value, "\n", "\n "))
			}
		}
		for _, other := range []string{plain.String(), strings.ReplaceAll(text, "\n", "\r\n")} {
			if again, err := parseINI(other); err != nil || !slices.EqualFunc(sections, again, same) {
				t.Fatalf("%q, but %q, %v from %q", sections, again, err, other)
			}
		}
	})
}
