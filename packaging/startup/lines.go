package startup

import (
	_ "embed"
	"strings"

	"kguard/internal/escape"
)

// Version managers put their own directories first on PATH again whenever the directory changes. So these
// lines come back at each prompt and after each cd, and also make the shim for a program that has just appeared.
var (
	//go:embed lines.sh
	posixLines string
	//go:embed lines.fish
	fishLines string
)

// Lines returns what goes between the markers in a file.
func (f File) Lines(shims, kguard string) string {
	text, quote := posixLines, func(word string) string { return escape.Command(word) }
	if f.fish {
		text, quote = fishLines, func(word string) string {
			return "'" + strings.NewReplacer(`\`, `\\`, `'`, `\'`).Replace(word) + "'"
		}
	}
	return strings.NewReplacer("@SHIMS@", quote(shims), "@KGUARD@", quote(kguard)).Replace(text)
}
