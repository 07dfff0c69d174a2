package lab

import "strings"

// OnTerminal runs a command line in the root on a terminal, and returns what that
// would show, with its colours and with ~ for the home directory.
func (r *Stack) OnTerminal(line string) string {
	r.s.t.Helper()
	p := r.s.start(r.path(""), []string{"TERM=xterm", "script", "--quiet", "--command", "stty cols 130; " + line, "/dev/null"})
	p.Wait().Succeeds()
	return strings.NewReplacer("\r\n", "\n", r.s.home, "~").Replace(p.output.String())
}
