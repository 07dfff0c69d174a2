package terraform

import (
	"strings"
	"testing"

	"kguard/internal/store/safefile"
)

const clusterAfter = `{"version":4,"resources":[{"type":"kind_cluster","instances":[{"attributes":{"ATTRIBUTE":"TEXT","endpoint":"https://a"}}]}]}`

func TestLongStringIsClippedAtAnyPointOfAnEscape(t *testing.T) {
	const escapes = `\\\"\ud83d`
	for shift := range len(escapes) {
		text := strings.Repeat("a", int(maxText)-3*len(escapes)+shift) + strings.Repeat(escapes, 10) + `\\`
		state, err := ParseState(strings.NewReader(strings.Replace(clusterAfter, "TEXT", text, 1)))
		if err != nil || len(state.Managed) != 1 || state.Managed[0].Server != "https://a" {
			t.Errorf("shifted by %d: %v, %v", shift, state.Managed, err)
		}
	}
}

func TestClippedStringIsNeverUsed(t *testing.T) {
	long := strings.Repeat("a", 2*int(maxText))
	for _, r := range []*strings.Replacer{strings.NewReplacer("ATTRIBUTE", "name", "TEXT", long), strings.NewReplacer("kind_cluster", long)} {
		if _, err := ParseState(strings.NewReader(r.Replace(clusterAfter))); !safefile.IsPast(err) {
			t.Errorf("got %v, want a limit", err)
		}
	}
}
