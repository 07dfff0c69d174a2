package faults

import (
	"os/exec"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"kguard/e2e/world"
	"kguard/internal/process"
)

// patience is well past every deadline that these tests meet, and short of those that they must not.
const patience = 90 * time.Second

// running is a program in a session of its own, away from the terminal of whoever runs the tests.
type running struct {
	*exec.Cmd
	printed func(code int) outcome
}

func start(t *testing.T, cmd *exec.Cmd) running {
	r := running{cmd, capture(t, cmd)}
	if cmd.SysProcAttr == nil {
		cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	}
	must(t, cmd.Start())
	t.Cleanup(func() {
		if cmd.ProcessState == nil {
			r.kill()
			_ = cmd.Wait() // it was killed
		}
	})
	return r
}

func (r running) kill() { _ = syscall.Kill(-r.Process.Pid, syscall.SIGKILL) }

func (r running) wait(t *testing.T) outcome {
	t.Helper()
	hung := time.AfterFunc(patience, r.kill)
	_ = r.Wait() // the exit code says it all
	end := r.printed(r.ProcessState.ExitCode())
	if !hung.Stop() {
		t.Fatalf("%s hangs: %+v", r, end)
	}
	return end
}

// expect waits for an exit code, and for a text on stdout or stderr.
func (r running) expect(t *testing.T, code int, text string) outcome {
	t.Helper()
	end := r.wait(t)
	if end.code != code || !strings.Contains(end.stdout+end.stderr, text) {
		t.Errorf("%s: %+v, want exit code %d and %q", r, end, code, text)
	}
	if code != 0 && (strings.Contains(end.stdout, nativeToken) || strings.Contains(end.stdout, world.TokenFor(""))) {
		t.Errorf("%s gave a token", r)
	}
	return end
}

func until(t *testing.T, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(patience); !holds(); time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("still not so: %s", what)
		}
	}
}

// hangs is a program that writes its process ID to the file child, and never ends.
const hangs = "#!/bin/sh\necho $$ >child\nexec sleep 600\n"

// child waits for a program to write its process ID, and ends it with the test.
func (h home) child(t *testing.T) process.Process {
	t.Helper()
	until(t, "the child has started", func() bool { return strings.HasSuffix(contents(h.path("child")), "\n") })
	pid, err := strconv.Atoi(strings.TrimSpace(contents(h.path("child"))))
	must(t, err)
	child, err := process.Find(pid)
	must(t, err)
	t.Cleanup(child.Stop)
	return child
}

func awaitEnd(t *testing.T, p process.Process) {
	t.Helper()
	until(t, p.Name()+" has ended", func() bool { return !p.Alive() })
}

// sideBySide runs tests that mostly wait all at once, which t.Parallel does only for one a core.
func sideBySide(t *testing.T, tests map[string]func(*testing.T, home)) {
	t.Parallel()
	var all sync.WaitGroup
	for name, test := range tests {
		all.Go(func() { t.Run(name, func(t *testing.T) { test(t, newRootHome(t)) }) })
	}
	all.Wait()
}
