package escape

import (
	"os/exec"
	"strconv"
	"strings"
	"testing"
	"unicode/utf8"
)

// FuzzCommand wants a line that prints as it is, and that bash splits into the same words. The shell has
// no PATH and an empty directory, so a word that got out of its quotes would find nothing.
func FuzzCommand(f *testing.F) {
	f.Add("it's $HOME", "\x1b[2J\n\xff\\")
	f.Add("", "~é*{a,b}!#")
	dir := f.TempDir()
	f.Fuzz(func(t *testing.T, a, b string) {
		if strings.Contains(a+b, "\x00") || len(a+b) > 4096 { // no argument can hold the one, or be much longer
			return
		}
		line := Command(a, b)
		for _, shown := range []string{line, Text(a), Line(b)} {
			if !utf8.ValidString(shown) || strings.ContainsFunc(shown, func(r rune) bool { return !strconv.IsGraphic(r) }) {
				t.Fatalf("%q does not print", shown)
			}
		}
		shell := exec.CommandContext(t.Context(), "bash", "--norc", "--restricted", "-c", `printf '%s\0' `+line)
		shell.Dir, shell.Env = dir, []string{"PATH=" + dir, "HOME=" + dir}
		if out, err := shell.Output(); err != nil || string(out) != a+"\x00"+b+"\x00" {
			t.Fatalf("%s gives %q, %v", line, out, err)
		}
	})
}
