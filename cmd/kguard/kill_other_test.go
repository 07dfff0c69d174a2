//go:build !linux

package main

import (
	"os/exec"
	"testing"
)

func needPtrace(t *testing.T) { t.Skip("stopping a process at a system call needs Linux's ptrace") }

func killAt(*testing.T, *exec.Cmd, int) string { return "" }

func tracedMain() {}
