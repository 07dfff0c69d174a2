package terminal

import (
	"fmt"
	"os"
	"strings"

	"kguard/internal/escape"
	"kguard/internal/process"
)

// CanAsk reports whether a person can answer a question.
func CanAsk() bool { return Is(os.Stdin) && process.InForeground() }

// Ask shows some lines and a question. It takes no more than one line, since the rest is for whoever runs next.
func Ask(question string, lines ...string) string {
	out := os.Stderr
	// Terragrunt would hold back a line that has no end.
	if tty, err := os.OpenFile("/dev/tty", os.O_WRONLY, 0); err == nil {
		defer tty.Close()
		out = tty
	}
	for _, line := range lines {
		fmt.Fprintln(out, "kguard: "+escape.Line(line))
	}
	fmt.Fprint(out, "kguard: "+escape.Line(question)+" ")
	answer := make([]byte, 4096)
	n, _ := os.Stdin.Read(answer) // no answer is a wrong one
	return strings.TrimSpace(string(answer[:n]))
}

// AskName is the deliberate step: it reports whether a person types a protected cluster's name.
func AskName(name string, lines ...string) bool {
	return Ask(name+" is protected. Type its name to go on:", lines...) == escape.Line(name)
}
