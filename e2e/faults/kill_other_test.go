//go:build !linux

package faults

import (
	"os/exec"
	"testing"
)

func needPtrace(t *testing.T, _ fault) {
	t.Skip("stopping a process at a system call needs Linux's ptrace")
}

func (fault) strike(*testing.T, *exec.Cmd, int) (string, outcome) { return "", outcome{} }

func stopAtSteps() {}
