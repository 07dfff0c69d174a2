package process

import (
	"os"
	"os/exec"
	"testing"
)

func TestMainPackage(t *testing.T) {
	if got := (Process{PID: os.Getpid()}).MainPackage(); got != "kguard/internal/process.test" {
		t.Errorf("this test is a build of %q", got)
	}
	other := exec.CommandContext(t.Context(), "sleep", "60")
	if err := other.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = other.Wait() }) // the test's context kills it
	if got := (Process{PID: other.Process.Pid}).MainPackage(); got != "" {
		t.Errorf("sleep is a build of %q", got)
	}
}
