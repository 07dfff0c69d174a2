package escape

import (
	"encoding/json"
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

var awkward = []string{
	"", "a b", "it's", "$(false)", "`false`", "~", "*", "a=b", "=ls", "!!", "x\n'; false #", "\x1b[2J", "é\xff\\",
	`\'; echo more #`, `ends\`, "-\a%s7", "{a,b}", "\u202e\"",
}

func TestCommandSurvivesAShell(t *testing.T) {
	for shell, words := range map[string][]string{"sh": awkward, "bash": append(awkward, "ends\n")} {
		line := Command(append([]string{"printf", `%s\0`}, words...)...)
		if Text(line) != line {
			t.Errorf("%q holds a character that does not print", line)
		}
		out, err := exec.CommandContext(t.Context(), shell, "-c", line).Output()
		if want := strings.Join(words, "\x00") + "\x00"; err != nil || string(out) != want {
			t.Errorf("%s read %s as %q (%v), want %q", shell, line, out, err, want)
		}
	}
}

func TestCommandKeepsBackslashesOutOfQuotes(t *testing.T) {
	if got, want := Command(`a\'; b`), `'a'\\''\''; b'`; got != want {
		t.Errorf("got %s, want %s, which fish reads as other shells do", got, want)
	}
}

func TestPrompt(t *testing.T) {
	for in, want := range map[string]string{
		"arn:aws:eks:us-west-2:1:cluster/dév_1": "arn:aws:eks:us-west-2:1:cluster/dév_1",
		"$(id)`id`\\e%F{red}!\x1b\xff ok":       "__id__id__e_F_red_____ok",
	} {
		if got := Prompt(in); got != want {
			t.Errorf("Prompt(%q) = %q, want %q", in, got, want)
		}
	}
}

func TestJSONKeepsItsMeaning(t *testing.T) {
	const name = "é\\\x7f\u009b\u202e\U000e0041\n"
	encoded, _ := json.Marshal(name)
	shown := JSON(string(encoded))
	var read string
	if err := json.Unmarshal([]byte(shown), &read); err != nil || read != name || Text(shown) != shown {
		t.Errorf("%q reads as %q (%v)", shown, read, err)
	}
}
