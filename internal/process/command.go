package process

import (
	"os"
	"os/exec"
	"os/signal"
	"syscall"

	"golang.org/x/sys/unix"
)

// Become replaces this process with a command, which so gets its terminal, signals and exit code with nobody between.
func Become(program string, argv []string) error { return syscall.Exec(program, argv, os.Environ()) }

// Supervise runs a command on this process's terminal, and passes signals on to it.
// Once it has ended, and then has run, this process ends as it did.
func Supervise(argv []string, then func()) (code int, err error) {
	cmd := exec.Command(argv[0], argv[1:]...)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = os.Stdin, os.Stdout, os.Stderr
	signals := CatchSignals()
	signal.Notify(signals, syscall.SIGQUIT)
	defer signals.Release()
	if err := cmd.Start(); err != nil {
		return 0, err
	}
	go func() {
		for sig := range signals {
			// What is typed at the terminal has reached the command too.
			if typed := sig == syscall.SIGINT || sig == syscall.SIGQUIT; !typed || !InForeground() {
				_ = cmd.Process.Signal(sig) // it may just have ended
			}
		}
	}()
	failure := cmd.Wait()
	then()
	if failure == nil {
		return 0, nil
	}
	// A shell stops its script only for a command that died of the interrupt.
	if status, ok := cmd.ProcessState.Sys().(syscall.WaitStatus); ok && status.Signaled() && status.Signal() == syscall.SIGINT {
		signals.Release()
		Raise(syscall.SIGINT)
	}
	return exitCode(cmd.ProcessState), nil
}

// Session returns the process that leads this one's session, such as a terminal's shell, or else its parent.
func Session() (Process, error) {
	id, _ := unix.Getsid(0) // a leader outside the container has no ID in it
	if leader, err := Find(id); err == nil {
		return leader, nil
	}
	return Find(os.Getppid())
}
