package terminal

import (
	"bufio"
	"io"
	"os"
	"strings"
	"testing"
)

func TestAPipeGetsNoColourAndNoProgress(t *testing.T) {
	_, pipe, err := os.Pipe()
	if err != nil {
		t.Fatal(err)
	}
	stderr := os.Stderr
	defer func() { os.Stderr = stderr }()
	os.Stderr = pipe
	p := Start("waiting", 0)
	defer p.End()
	if got := Painter(pipe)("refused", Red); got != "refused" || p.ended != nil {
		t.Errorf("got %q, or a line of progress", got)
	}
}

func TestProgressCountsAndLeavesNoTrace(t *testing.T) {
	screen, out := io.Pipe()
	p := &Progress{ended: make(chan struct{})}
	p.Step()
	go p.show(out, "checking roots", 3, func() bool { return true })
	lines := bufio.NewReader(screen)
	if line, _ := lines.ReadString(')'); line != clearLine+"kguard: checking roots (1 of 3)" {
		t.Errorf("got %q", line)
	}
	go func() {
		p.End()
		out.Close()
	}()
	if rest, _ := io.ReadAll(lines); !strings.HasSuffix(string(rest), clearLine) {
		t.Errorf("it ended with %q", rest)
	}
}
