// Stopwatch runs a command as its only child, and then prints the child's time
// and CPU time in nanoseconds, and its ru_maxrss.
// It is a program of its own because kguard
// takes a parent that asks twice to have had a 401, and because Linux starts a
// child's peak memory at its parent's.
package main

import (
	"fmt"
	"os"
	"os/exec"
	"syscall"
	"time"
)

func main() {
	if err := run(os.Args[1:]); err != nil {
		fmt.Fprintln(os.Stderr, "stopwatch:", err)
		os.Exit(1)
	}
}

func run(command []string) error {
	if len(command) == 0 {
		return fmt.Errorf("usage: %s COMMAND", os.Args[0])
	}
	path, err := exec.LookPath(command[0])
	if err != nil {
		return err
	}
	attr := &syscall.ProcAttr{Env: os.Environ(), Files: []uintptr{0, 1, 2}}
	var status syscall.WaitStatus
	var usage syscall.Rusage

	// Not os/exec, whose first start forks once more to try out pidfds.
	began := time.Now()
	pid, err := syscall.ForkExec(path, command, attr)
	if err != nil {
		return err
	}
	if _, err := syscall.Wait4(pid, &status, 0, &usage); err != nil {
		return err
	}
	took := time.Since(began)

	if status.ExitStatus() != 0 {
		return fmt.Errorf("%s ended with status %d", command[0], status.ExitStatus())
	}
	fmt.Printf("stopwatch: %d %d %d\n", took, usage.Utime.Nano()+usage.Stime.Nano(), usage.Maxrss)
	return nil
}
