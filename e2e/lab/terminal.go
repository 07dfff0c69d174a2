package lab

import (
	"os"
	"strings"
	"syscall"
)

// OnTerminal runs a command line in the root on a terminal, and returns what that
// would show, with its colours and with ~ for the home directory.
func (r *Stack) OnTerminal(line string) string {
	r.s.t.Helper()
	p := r.s.start(r.path(""), []string{"TERM=xterm", "script", "--quiet", "--command", "stty cols 130; " + line, "/dev/null"})
	p.Wait().Succeeds()
	return strings.NewReplacer("\r\n", "\n", r.s.home, "~").Replace(p.output.String())
}

// StartOnTerminal starts a command line in the root on a terminal, and returns a function that types there.
func (r *Stack) StartOnTerminal(line string) (p *Process, press func(keys string)) {
	r.s.t.Helper()
	path := r.path("keyboard")
	r.s.must(syscall.Mkfifo(path, 0o600))
	keyboard, err := os.OpenFile(path, os.O_RDWR, 0)
	r.s.must(err)
	r.s.t.Cleanup(func() { _ = keyboard.Close() })
	p = r.Start("TERM=xterm", "sh", "-c", `exec script --quiet --return --command "$0" /dev/null <keyboard`, line)
	return p, func(keys string) {
		_, err := keyboard.WriteString(keys)
		r.s.must(err)
	}
}

// AwaitText waits until the command has written the text.
func (p *Process) AwaitText(text string) {
	p.s.t.Helper()
	p.Until("it said "+text, func() bool { return strings.Contains(p.output.String(), text) })
}
