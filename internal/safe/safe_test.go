package safe

import (
	"os/exec"
	"strings"
	"testing"
)

func TestText(t *testing.T) {
	for in, want := range map[string]string{
		"dév 集群":         "dév 集群",
		"a\x1b[2Jb":      `a\x1b[2Jb`,
		"a\r\nb\tc":      `a\r\nb\tc`,
		"\u009b\u202eab": `\u009b\u202eab`,
	} {
		if got := Text(in); got != want {
			t.Errorf("Text(%q) = %q, want %q", in, got, want)
		}
	}
}

func TestCommandSurvivesAShell(t *testing.T) {
	words := []string{"", "a b", "it's", "$(false)", "`false`", "~", "*", "a=b", "=ls", "!!", "x\n'; false #", "\x1b[2J", "é\xff\\"}
	line := Command(append([]string{"printf", `%s\0`}, words...)...)
	if Text(line) != line {
		t.Errorf("%q holds a character that does not print", line)
	}
	out, err := exec.CommandContext(t.Context(), "bash", "-c", line).Output()
	if want := strings.Join(words, "\x00") + "\x00"; err != nil || string(out) != want {
		t.Errorf("bash read %s as %q (%v), want %q", line, out, err, want)
	}
}
