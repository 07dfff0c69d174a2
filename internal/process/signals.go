package process

import (
	"os"
	"os/signal"
	"slices"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

// Signals receives the signals that would have ended this process.
type Signals chan os.Signal

// Ending returns the signals that would end this process, and so not those that are ignored, as under nohup.
// It is never empty, which would mean all signals: Go takes over an ignored SIGTERM.
func Ending() []os.Signal {
	return slices.DeleteFunc([]os.Signal{syscall.SIGINT, syscall.SIGTERM, syscall.SIGHUP}, signal.Ignored)
}

// CatchSignals catches those.
func CatchSignals() Signals {
	caught := make(Signals, 3)
	signal.Notify(caught, Ending()...)
	return caught
}

// Release stops catching them.
func (s Signals) Release() { signal.Stop(s) }

// Raise ends this process by a signal that it had caught. It returns only if
// something else still catches that signal.
func Raise(sig os.Signal) {
	if self, err := os.FindProcess(os.Getpid()); err == nil && self.Signal(sig) == nil {
		time.Sleep(time.Second) // another thread may be the one to get it
	}
}

// InForeground reports whether Ctrl-C at the terminal goes to this process's group.
func InForeground() bool {
	terminal, err := unix.Open("/dev/tty", unix.O_RDONLY|unix.O_NONBLOCK|unix.O_CLOEXEC, 0)
	if err != nil {
		return false
	}
	defer unix.Close(terminal)
	group, err := unix.IoctlGetInt(terminal, unix.TIOCGPGRP)
	return err == nil && group == syscall.Getpgrp()
}
