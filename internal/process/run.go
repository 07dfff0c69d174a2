package process

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"syscall"
	"time"
)

// maxReply is far above any token, and any chain of certificates.
const maxReply = 1 << 20

// Failure is a command that ran and did not succeed. It has said why itself.
type Failure struct {
	Program string
	Code    int
	// Interrupted is set if this process was told to end meanwhile.
	Interrupted bool
}

func (f *Failure) Error() string {
	return fmt.Sprintf("%s failed with exit code %d", f.Program, f.Code)
}

// Run runs a command that gives a credential, and returns what it printed. Stdin and stderr stay
// connected and there is no deadline, since a person may be logging in.
func Run(argv []string) ([]byte, error) {
	ctx, kill := context.WithCancel(context.Background())
	defer kill()
	reply := boundedReply{overflow: kill}
	cmd := exec.CommandContext(ctx, argv[0], argv[1:]...)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = os.Stdin, &reply, os.Stderr
	// A browser that a login opens may hold stdout long after the command ends.
	cmd.WaitDelay = time.Second

	signals := CatchSignals()
	defer signals.Release()
	if err := cmd.Start(); err != nil {
		return nil, fmt.Errorf("cannot run the token command: %w", err)
	}
	done := make(chan error, 1)
	go func() { done <- cmd.Wait() }()
	repeat := false
	for interrupted := false; ; interrupted = true {
		select {
		case sig := <-signals:
			// The terminal has sent Ctrl-C to the command too, and a second would cut its
			// cleaning up short. The sender cannot be told, so a repeat is always passed on.
			if sig != os.Interrupt || repeat || !InForeground() {
				_ = cmd.Process.Signal(sig) // it may have ended already
			}
			// Signals of two kinds can arrive in either order, so only a Ctrl-C makes the next a repeat.
			repeat = repeat || sig == os.Interrupt
		case err := <-done:
			if ctx.Err() != nil {
				return nil, fmt.Errorf("%s printed more than %d MiB, which is no credential", argv[0], maxReply>>20)
			}
			if err != nil && !errors.Is(err, exec.ErrWaitDelay) {
				return nil, &Failure{Program: argv[0], Code: exitCode(cmd.ProcessState), Interrupted: interrupted || len(signals) > 0}
			}
			return reply.text.Bytes(), nil
		}
	}
}

// boundedReply takes up to maxReply bytes.
type boundedReply struct {
	text     bytes.Buffer
	overflow func()
}

func (r *boundedReply) Write(p []byte) (int, error) {
	if r.text.Len()+len(p) > maxReply {
		r.overflow()
		return 0, bytes.ErrTooLarge
	}
	return r.text.Write(p)
}

func exitCode(state *os.ProcessState) int {
	if status, ok := state.Sys().(syscall.WaitStatus); ok && status.Signaled() {
		return 128 + int(status.Signal())
	}
	return max(state.ExitCode(), 1)
}
