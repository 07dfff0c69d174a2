// Package process owns what kguard knows of other processes. It reads them from
// /proc on Linux and through gopsutil on macOS.
package process

import (
	"fmt"
	"path/filepath"
	"strings"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

// Process is a running process.
type Process struct {
	PID, Parent int
	// Group is its process group.
	Group int
	Args  []string
	// birth is the start time in the system's own unit, which is exact.
	birth int64
}

// ID tells the process from any other, also from a later one with its PID.
func (p Process) ID() string { return fmt.Sprintf("%d-%d", p.PID, p.birth) }

// Name is the name that the process was started under.
func (p Process) Name() string {
	if len(p.Args) == 0 {
		return ""
	}
	return filepath.Base(p.Args[0])
}

// Before reports whether the process began before the other.
func (p Process) Before(other Process) bool { return p.birth < other.birth }

// InParentsSession is false for a process that began a session, and for one that was adopted from outside it.
func (p Process) InParentsSession() bool {
	own, _ := unix.Getsid(p.PID)
	parents, err := unix.Getsid(p.Parent)
	return p.Parent != 0 && err == nil && own == parents
}

// InGroup returns the running processes of a process group.
func InGroup(group int) []Process {
	return findAll(func(pid int) bool {
		own, err := unix.Getpgid(pid)
		return err == nil && own == group
	})
}

// Matching returns the running processes whose command lines match.
func Matching(match func(args []string) bool) []Process {
	return findAll(func(pid int) bool { return match(argsOf(pid)) })
}

func findAll(wanted func(pid int) bool) []Process {
	var found []Process
	for _, pid := range pids() {
		if !wanted(pid) {
			continue
		}
		if p, err := Find(pid); err == nil {
			found = append(found, p)
		}
	}
	return found
}

// Alive reports whether the process still runs.
func (p Process) Alive() bool {
	now, err := Find(p.PID)
	return err == nil && now.birth == p.birth
}

// Await returns once the process has ended.
func (p Process) Await() {
	for p.Alive() {
		if !p.awaitExit() {
			time.Sleep(20 * time.Millisecond)
		}
	}
}

// Stop ends the process and returns once it can do nothing more.
func (p Process) Stop() {
	for _, sig := range []syscall.Signal{syscall.SIGTERM, syscall.SIGKILL} {
		if !p.Alive() || syscall.Kill(p.PID, sig) != nil {
			return
		}
		for deadline := time.Now().Add(2 * time.Second); p.Alive() && time.Now().Before(deadline); {
			time.Sleep(2 * time.Millisecond)
		}
	}
}

// Env is an environment, as NAME=value. Of two values for a name the later counts.
type Env []string

// Lookup returns the value of a variable, and whether it is set.
func (e Env) Lookup(name string) (string, bool) {
	for i := len(e) - 1; i >= 0; i-- {
		if key, value, _ := strings.Cut(e[i], "="); key == name {
			return value, true
		}
	}
	return "", false
}

// Get returns the value of a variable.
func (e Env) Get(name string) string {
	value, _ := e.Lookup(name)
	return value
}

// Prefixed returns the variables whose names begin with prefix.
func (e Env) Prefixed(prefix string) Env {
	var out Env
	for _, v := range e {
		if strings.HasPrefix(v, prefix) {
			out = append(out, v)
		}
	}
	return out
}
