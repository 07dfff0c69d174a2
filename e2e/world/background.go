package world

import (
	"flag"
	"os"
	"regexp"
	"syscall"
	"time"
)

// The commands with which scripts follow a program in the background.

const (
	awaitDeadline = 30 * time.Second
	awaitPoll     = 10 * time.Millisecond
)

// `await [-count N] FILE REGEXP` waits until the file has that many matches, or more.
// With `-count 0` it waits until there is none.
func (w *world) await(args []string) {
	flags := flag.NewFlagSet("await", flag.ContinueOnError)
	want := flags.Int("count", 1, "")
	w.ts.Check(flags.Parse(args))
	pattern, err := regexp.Compile("(?m)" + flags.Arg(1))
	w.ts.Check(err)
	for deadline := time.Now().Add(awaitDeadline); ; time.Sleep(awaitPoll) {
		text, err := os.ReadFile(w.ts.MkAbs(flags.Arg(0)))
		got := len(pattern.FindAll(text, -1))
		if err == nil && (got == *want || got > *want && *want > 0) {
			return
		}
		if time.Now().After(deadline) {
			w.ts.Check(err)
			w.ts.Fatalf("%d matches in:\n%s", got, text)
		}
	}
}

// `terminate` sends SIGTERM, which testscript's kill lacks, to all that runs in the background.
func (w *world) terminate([]string) {
	for _, cmd := range w.ts.BackgroundCmds() {
		w.ts.Check(cmd.Process.Signal(syscall.SIGTERM))
	}
}
