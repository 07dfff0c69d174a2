package process

import (
	"os"
	"os/exec"
	"testing"
)

func TestMainPackage(t *testing.T) {
	if got := MainPackage((Process{PID: os.Getpid()}).Program()); got != "kguard/internal/process.test" {
		t.Errorf("this test is a build of %q", got)
	}
	other := exec.CommandContext(t.Context(), "sleep", "60")
	if err := other.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = other.Wait() }) // the test's context kills it
	if got := MainPackage((Process{PID: other.Process.Pid}).Program()); got != "" {
		t.Errorf("sleep is a build of %q", got)
	}
}
