package yamledit

import (
	"slices"
	"testing"
)

func TestLostComments(t *testing.T) {
	for _, c := range []struct {
		before, after string
		want          []string
	}{
		{"a: [ # why\n  x]\nb: y # why not\n", "a: [x]\nb: y # why not\n", []string{"# why"}},
		{"a: [ # why\n  x]\nb: y # why\n", "a: [x]\nb: y # why\n", []string{"# why"}},
		{"a: 'se #cret' # see #1\nb: |\n  # secret\nc: se#cret\n", "", []string{"# see #1"}},
		{"# alone", "a: '# alone'\n", []string{"# alone"}},
		{"a: b # kept\n", "# kept\na: c\n", nil},
	} {
		if got := LostComments(c.before, c.after); !slices.Equal(got, c.want) {
			t.Errorf("%q: got %q", c.before, got)
		}
	}
}
