package gate

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"kguard/internal/caller"
	"kguard/internal/process"
	"kguard/internal/shim"
	"kguard/internal/store/cache"
	"kguard/internal/terraform"
)

// startedVariable names the process and the run that the gate has last started, and then each program that has
// been handed that run. A version manager or a wrapper may hand it back, to a shim or to kguard exec.
const startedVariable = "KGUARD_STARTED"

// A command is what the gate has been asked to start.
type command struct {
	program string
	argv    []string
	// admitted is set for a run that has been through the gate, and for kguard's own calls of Terraform.
	admitted bool
	// started is the next value of startedVariable.
	started []string
}

// findCommand looks a command up as a shell would, but passes over shims and the programs that have had this run.
func findCommand(argv []string) (command, error) {
	name := filepath.Base(argv[0])
	if !shim.IsName(name) || name != argv[0] && !shim.Is(argv[0]) {
		program, err := exec.LookPath(argv[0])
		return command{program: program, argv: argv}, err
	}
	self, err := process.Find(os.Getpid())
	if err != nil {
		return command{}, err
	}
	dir, _ := os.Getwd() // it only tells runs apart
	run := cache.Key(append([]string{dir, name}, argv[1:]...))[:16]
	var tried []string
	var judged bool
	if last := filepath.SplitList(os.Getenv(startedVariable)); len(last) > 2 && (last[1] == run || !caller.BelowARun(last[0])) {
		tried, judged = last[2:], last[1] == run
	}
	programs := slices.DeleteFunc(shim.Programs(name), func(program string) bool {
		return slices.Contains(tried, program)
	})
	if len(programs) == 0 {
		return command{}, &exec.Error{Name: argv[0], Err: fmt.Errorf("%w, apart from kguard's shim", exec.ErrNotFound)}
	}
	return command{
		program:  programs[0],
		argv:     append([]string{name}, argv[1:]...),
		admitted: judged || os.Getenv(terraform.Pulling) != "",
		started:  slices.Concat([]string{self.ID(), run}, tried, programs[:1]),
	}, nil
}

// mark notes in the environment which programs have had the run.
func (c command) mark() {
	setenv(startedVariable, strings.Join(c.started, string(os.PathListSeparator)))
}

// become replaces this process with the command.
func (c command) become() error {
	c.mark()
	return process.Become(c.program, c.argv)
}
