package terraform

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"os/signal"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"

	"kguard/internal/process"
)

// maxStderr is how much of a call's stderr is kept.
const maxStderr = 64 << 10

// Call is a start of Terraform or OpenTofu for kguard's own purposes. There is no other way to make one.
type Call struct {
	Program, Dir string
	Env          process.Env
	Args         []string
}

// CallError is the failure of the program itself.
type CallError struct {
	Err error
	// Stderr is the start of what it said. That can quote a secret, so Error leaves it out.
	Stderr string
}

func (e *CallError) Error() string { return e.Err.Error() }
func (e *CallError) Unwrap() error { return e.Err }

// Run gives the program's output to read, and to nothing else. The program can ask nothing.
// Its own failure counts first, unless it goes on printing after read has given up, and so is killed.
func (c Call) Run(ctx context.Context, read func(io.Reader) error) error {
	ctx, kill := context.WithCancel(ctx)
	defer kill()
	cmd := exec.CommandContext(ctx, c.Program, c.Args...)
	cmd.Dir, cmd.Env = c.Dir, c.environment()
	// A session of its own has no terminal to prompt on, and ends as one.
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }
	cmd.WaitDelay = time.Second

	reader, writer := io.Pipe()
	cmd.Stdout = writer
	ran := make(chan error, 1)
	go func() {
		ran <- runGroup(cmd)
		writer.Close()
	}()
	printed := &unwrapped{lines: bufio.NewReader(reader)}
	err := read(printed)
	if err != nil {
		err = fmt.Errorf("what it printed %w", err)
	}
	if _, end := io.CopyN(io.Discard, printed, int64(maxRecord)); end != nil {
		return cmp.Or(<-ran, err)
	}
	kill()
	reader.Close()
	<-ran
	return err
}

// environment leaves out the arguments that are meant for the user's commands, and the logs, which can hold state.
func (c Call) environment() []string {
	env := slices.DeleteFunc(slices.Clone(c.Env), func(v string) bool {
		return strings.HasPrefix(v, "TF_CLI_ARGS") || strings.HasPrefix(v, "TF_LOG") || strings.HasPrefix(v, "TF_TEMP_LOG_PATH=")
	})
	// The wrappers of setup-terraform and setup-opentofu copy all output to this file, or to stdout if it is not set.
	return append(env, "GITHUB_OUTPUT="+os.DevNull, "TF_INPUT=0", "CHECKPOINT_DISABLE=1")
}

// runGroup runs a command that leads a process group, which does not outlive this process.
func runGroup(cmd *exec.Cmd) error {
	var stderr stderrStart
	cmd.Stderr = &stderr
	if err := cmd.Start(); err != nil {
		return err
	}
	defer process.IfKilled(`kill -KILL "-$1"`, strconv.Itoa(cmd.Process.Pid))()
	if err := cmd.Wait(); err != nil {
		return &CallError{Err: err, Stderr: string(stderr)}
	}
	return nil
}

// stderrStart keeps the first maxStderr bytes.
type stderrStart []byte

func (s *stderrStart) Write(p []byte) (int, error) {
	*s = append(*s, p[:min(len(p), maxStderr-len(*s))]...)
	return len(p), nil
}

// unwrapped reads output without the lines that some versions of those wrappers add for GitHub's runner.
type unwrapped struct {
	lines *bufio.Reader
	// rest is what has not been read of the last piece. A long line comes in several.
	rest            []byte
	midLine, isOurs bool
	err             error
}

func (u *unwrapped) Read(p []byte) (int, error) {
	for len(u.rest) == 0 {
		if u.err != nil {
			return 0, u.err
		}
		piece, err := u.lines.ReadSlice('\n')
		if !u.midLine {
			u.isOurs = !bytes.HasPrefix(piece, []byte("::")) && !bytes.HasPrefix(piece, []byte("[command]"))
		}
		if u.isOurs {
			u.rest = piece
		}
		u.midLine = errors.Is(err, bufio.ErrBufferFull)
		if !u.midLine {
			u.err = err
		}
	}
	n := copy(p, u.rest)
	u.rest = u.rest[n:]
	return n, nil
}

// within is the context for a command, which a signal would not reach in its own session.
// A signal ends the command, and then this process: the user has not asked to go on without it.
func within(ctx context.Context, timeout time.Duration) (context.Context, func()) {
	signals := process.CatchSignals()
	ctx, stop := signal.NotifyContext(ctx, process.Ending()...)
	ctx, cancel := context.WithTimeout(ctx, timeout)
	return ctx, func() {
		cancel()
		stop()
		signals.Release()
		if len(signals) > 0 {
			process.Raise(<-signals)
		}
	}
}
