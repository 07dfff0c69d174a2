// Package terminal owns how kguard looks to a person: colour, the progress of slow work, and a refusal's lines.
// A pipe or a file gets no colour and no progress.
package terminal

import (
	"os"

	"golang.org/x/term"
)

// Is reports whether f is a terminal.
func Is(f *os.File) bool { return term.IsTerminal(int(f.Fd())) }

func takesEscapes(f *os.File) bool { return f != nil && os.Getenv("TERM") != "dumb" && Is(f) }

// Colour is a way to mark a text.
type Colour string

// The colours.
const (
	Plain  Colour = ""
	Red    Colour = "31"
	Green  Colour = "32"
	Yellow Colour = "33"
	Bold   Colour = "1"
)

// Painter returns a function that marks texts for out, or leaves them as they are.
func Painter(out *os.File) func(text string, c Colour) string {
	coloured := os.Getenv("NO_COLOR") == "" && takesEscapes(out)
	return func(text string, c Colour) string {
		if !coloured || c == Plain {
			return text
		}
		return "\x1b[" + string(c) + "m" + text + "\x1b[0m"
	}
}
