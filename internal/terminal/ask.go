package terminal

import (
	"fmt"
	"os"
	"strings"
)

// CanAsk reports whether a person would see a question, and can answer it.
func CanAsk() bool { return Is(os.Stdin) && Is(os.Stderr) }

// Ask takes no more than one line, since a terminal gives one at a time and the rest is for whoever runs next.
func Ask(question string) string {
	fmt.Fprint(os.Stderr, question)
	line := make([]byte, 4096)
	n, _ := os.Stdin.Read(line) // no answer is a wrong one
	return strings.TrimSpace(string(line[:n]))
}
