package yamledit

import (
	"fmt"
	"strings"
	"testing"
)

func TestALongListIsWrittenInPiecesAsItWouldBeWhole(t *testing.T) {
	for _, indent := range []string{"", "  ", "    "} {
		text := "---\n# top\nusers: # all\n"
		for i := range 6*pieceItems + 5 {
			item := fmt.Sprintf("- name:  'u%d'\n  user: {token: t}\n  args:\n  - a\n", i)
			switch i {
			case pieceItems - 1:
				item += "  # below\n\n"
			case 2*pieceItems + 7:
				item += "  shared: &a {b: c}\n"
			case 4 * pieceItems:
				item = "# above\n" + item + "  again: *a\n  text: |+\n    kept\n\n"
			case pieceItems, pieceItems + 1, pieceItems + 50, 2*pieceItems - 2, 2*pieceItems - 1:
				item += "\n"
			}
			for line := range strings.Lines(item) {
				text += strings.TrimRight(indent+line, " \n") + "\n"
			}
		}
		f, err := Parse([]byte(text+"kind: Config\n---\nother: 1\n"), Kubectl)
		if err != nil {
			t.Fatal(err)
		}
		f.Set(f.Entry(f.Root(), "users", "u150"), "added", f.Node("value"))
		if _, pieces := outline(f.docs[0]); len(pieces) != 3 {
			t.Errorf("indent %q: %d pieces", indent, len(pieces))
		}
		got, err := f.Encode()
		want, wholeErr := f.layout.encodeYAML(f.docs)
		if err != nil || wholeErr != nil || string(got) != string(want) {
			t.Errorf("indent %q: %d bytes in pieces and %d whole; %v, %v", indent, len(got), len(want), err, wholeErr)
		}
	}
}
