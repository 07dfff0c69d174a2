package lab

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"
)

// A Process is a command that a scenario has started.
type Process struct {
	// Wait returns the result once the command has ended.
	Wait func() *Result

	s      *Scenario
	cmd    *exec.Cmd
	output *transcript
	ended  chan struct{}
}

// A transcript can be read while a process writes it.
type transcript struct {
	mu   sync.Mutex
	text strings.Builder
}

func (t *transcript) Write(p []byte) (int, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.text.Write(p)
}

func (t *transcript) String() string {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.text.String()
}

// Await waits until the command has made a file in the home directory.
func (p *Process) Await(name string) {
	p.s.t.Helper()
	p.Until("it made "+name, func() bool {
		_, err := os.Stat(p.s.Path(name))
		return err == nil
	})
}

// Until waits for something that the command must bring about before it ends.
func (p *Process) Until(what string, holds func() bool) {
	p.s.t.Helper()
	deadline := time.After(patience)
	for ended := false; !holds(); {
		if ended {
			p.s.t.Fatalf("%s ended before %s", p.Wait().command, what)
		}
		select {
		case <-p.ended:
			ended = true
		case <-deadline:
			p.s.t.Fatalf("gave up waiting until %s", what)
		case <-time.After(p.s.poll):
		}
	}
}

// Signal sends a signal to the command alone.
func (p *Process) Signal(signal syscall.Signal) {
	p.s.t.Helper()
	p.s.must(p.cmd.Process.Signal(signal))
}

// A Result is how a command ended. Its assertions end the test when they fail.
type Result struct {
	// Took is the time from the start of the process to its end, and CPU what it spent on all cores.
	Took, CPU time.Duration

	t       testing.TB
	command string
	err     error
	output  string // stdout and stderr, read from one pipe
}

// decoration is Terraform's colour, and the rule that it draws beside an error.
var decoration = regexp.MustCompile("\x1b\\[[0-9;]*m|[│╷╵]")

// Run runs a command in the home directory.
func (s *Scenario) Run(command ...string) *Result {
	s.t.Helper()
	return s.Start(command...).Wait()
}

// Start starts a command in the home directory.
func (s *Scenario) Start(command ...string) *Process {
	s.t.Helper()
	return s.start(s.home, command)
}

func (s *Scenario) start(dir string, command []string) *Process {
	s.t.Helper()
	ctx, cancel := context.WithTimeout(s.t.Context(), patience)
	s.t.Cleanup(cancel)
	return s.launch(ctx, dir, command)
}

func (s *Scenario) launch(ctx context.Context, dir string, command []string) *Process {
	s.t.Helper()
	// env finds the program on the scenario's PATH, and is replaced by it.
	cmd := exec.CommandContext(ctx, "/usr/bin/env", command...)
	output := new(transcript)
	cmd.Dir, cmd.Env, cmd.Stdout, cmd.Stderr = dir, s.env, output, output
	cmd.SysProcAttr = detached(syscall.SIGTERM)
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }
	cmd.WaitDelay = 10 * time.Second
	began := time.Now()
	s.must(cmd.Start())

	r, ended := &Result{t: s.t, command: strings.Join(command, " ")}, make(chan struct{})
	go func() {
		r.err = cmd.Wait()
		r.Took, r.CPU = time.Since(began), cmd.ProcessState.UserTime()+cmd.ProcessState.SystemTime()
		close(ended)
	}()

	wait := sync.OnceValue(func() *Result {
		<-ended
		r.output = decoration.ReplaceAllString(output.String(), "")
		s.logf("$ %s (%s, %.1fs)\n%s", r.command, cmd.ProcessState, r.Took.Seconds(), r.output)
		if ctx.Err() != nil {
			s.t.Errorf("%s was cut short: %v", r.command, ctx.Err())
		}
		return r
	})
	s.t.Cleanup(func() { wait() })
	return &Process{Wait: wait, s: s, cmd: cmd, output: output, ended: ended}
}

// Output is all that the command wrote, to stdout and stderr.
func (r *Result) Output() string { return r.output }

func (r *Result) failure() error {
	if r.err != nil {
		return fmt.Errorf("%s: %w\n%s", r.command, r.err, r.output)
	}
	return nil
}

// Succeeds asserts exit code 0.
func (r *Result) Succeeds() *Result {
	r.t.Helper()
	if r.err != nil {
		r.t.Fatalf("%s: %v, want success", r.command, r.err)
	}
	return r
}

// Fails asserts any other end.
func (r *Result) Fails() *Result {
	r.t.Helper()
	if r.err == nil {
		r.t.Fatalf("%s succeeded, want a failure", r.command)
	}
	return r
}

// Exits asserts that exit code.
func (r *Result) Exits(code int) *Result {
	r.t.Helper()
	if exit, ok := errors.AsType[*exec.ExitError](r.err); !ok || exit.ExitCode() != code {
		r.t.Fatalf("%s: %v, want exit status %d", r.command, r.err, code)
	}
	return r
}

// Says asserts that the output has the text, however its lines are wrapped.
func (r *Result) Says(text string) *Result {
	r.t.Helper()
	if !strings.Contains(oneLine(r.output), oneLine(text)) {
		r.t.Fatalf("%s did not say %q", r.command, text)
	}
	return r
}

// Omits asserts that the output does not have the text.
func (r *Result) Omits(text string) *Result {
	r.t.Helper()
	if strings.Contains(oneLine(r.output), oneLine(text)) {
		r.t.Fatalf("%s said %q", r.command, text)
	}
	return r
}

// Refused asserts that the command failed, gave kguard's reason and showed no token.
func (r *Result) Refused(reason string) *Result {
	r.t.Helper()
	return r.Fails().Says("kguard: refused (" + reason + "):").Omits("k8s-aws-v1.")
}

// Remedy returns the command that a refusal offered for that purpose, on a line of its own.
func (r *Result) Remedy(purpose string) string {
	r.t.Helper()
	offered := regexp.MustCompile(regexp.QuoteMeta(purpose) + `: +(.*)`).FindStringSubmatch(r.output)
	if offered == nil {
		r.t.Fatalf("%s offered no remedy %q", r.command, purpose)
	}
	return offered[1]
}

// Finds asserts that kguard check ended with findings, of which one is of this rule.
func (r *Result) Finds(rule string) *Result {
	r.t.Helper()
	return r.Exits(3).Says(": " + rule + ": ")
}

func oneLine(text string) string { return strings.Join(strings.Fields(text), " ") }
