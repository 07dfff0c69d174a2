package issuer

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"syscall"
	"time"
)

// Failure is a command that ran and did not succeed. It has said why itself.
type Failure struct {
	Program string
	Code    int
}

func (f *Failure) Error() string {
	return fmt.Sprintf("%s failed with exit code %d", f.Program, f.Code)
}

// Run runs the command and returns what it printed. Stdin and stderr stay
// connected and there is no deadline, since a person may be logging in.
func (c Command) Run() ([]byte, error) {
	var reply bytes.Buffer
	cmd := exec.Command(c.Argv[0], c.Argv[1:]...)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = os.Stdin, &reply, os.Stderr
	// A browser that a login opens may hold stdout long after the command ends.
	cmd.WaitDelay = time.Second

	signals := make(chan os.Signal, 1)
	signal.Notify(signals, os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	defer signal.Stop(signals)
	if err := cmd.Start(); err != nil {
		return nil, fmt.Errorf("cannot run the token command: %w", err)
	}
	done := make(chan error, 1)
	go func() { done <- cmd.Wait() }()
	for {
		select {
		case sig := <-signals:
			_ = cmd.Process.Signal(sig) // it may have ended already
		case err := <-done:
			if err != nil && !errors.Is(err, exec.ErrWaitDelay) {
				return nil, &Failure{Program: c.Argv[0], Code: exitCode(cmd.ProcessState)}
			}
			return reply.Bytes(), nil
		}
	}
}

func exitCode(state *os.ProcessState) int {
	if status, ok := state.Sys().(syscall.WaitStatus); ok && status.Signaled() {
		return 128 + int(status.Signal())
	}
	return max(state.ExitCode(), 1)
}
