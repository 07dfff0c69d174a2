package lab

import (
	"bytes"
	"context"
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

	s     *Scenario
	ended chan struct{}
}

// Await waits until the command has made a file in the home directory.
func (p *Process) Await(name string) {
	p.s.t.Helper()
	for ended := false; ; {
		if _, err := os.Stat(p.s.Path(name)); err == nil {
			return
		}
		if ended {
			p.s.t.Fatalf("%s ended before it made %s", p.Wait().command, name)
		}
		select {
		case <-p.ended:
			ended = true
		case <-time.After(pollInterval):
		}
	}
}

// A Result is how a command ended. Its assertions end the test when they fail.
type Result struct {
	t       *testing.T
	command string
	err     error
	output  string // stdout and stderr, read from one pipe
}

// decoration is Terraform's colour, and the rule that it draws beside an error.
var decoration = regexp.MustCompile("\x1b\\[[0-9;]*m|[│╷╵]")

// Run runs a command in the home directory.
func (s *Scenario) Run(command ...string) *Result {
	s.t.Helper()
	return s.start(s.home, command).Wait()
}

func (s *Scenario) start(dir string, command []string) *Process {
	s.t.Helper()
	ctx, cancel := context.WithTimeout(s.t.Context(), patience)
	// env finds the program on the scenario's PATH, and is replaced by it.
	cmd := exec.CommandContext(ctx, "/usr/bin/env", command...)
	var output bytes.Buffer
	cmd.Dir, cmd.Env, cmd.Stdout, cmd.Stderr = dir, s.env, &output, &output
	cmd.SysProcAttr = detached(syscall.SIGTERM)
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }
	cmd.WaitDelay = 10 * time.Second
	s.t.Cleanup(cancel)
	began := time.Now()
	s.must(cmd.Start())

	r, ended := &Result{t: s.t, command: strings.Join(command, " ")}, make(chan struct{})
	go func() {
		r.err = cmd.Wait()
		close(ended)
	}()

	wait := sync.OnceValue(func() *Result {
		<-ended
		r.output = decoration.ReplaceAllString(output.String(), "")
		s.t.Logf("$ %s (%s, %.1fs)\n%s", r.command, cmd.ProcessState, time.Since(began).Seconds(), r.output)
		if ctx.Err() != nil {
			s.t.Errorf("%s was cut short: %v", r.command, ctx.Err())
		}
		return r
	})
	s.t.Cleanup(func() { wait() })
	return &Process{Wait: wait, s: s, ended: ended}
}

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

func oneLine(text string) string { return strings.Join(strings.Fields(text), " ") }
