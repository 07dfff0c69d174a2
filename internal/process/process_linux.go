package process

import (
	"bytes"
	"fmt"
	"os"
	"strconv"
	"strings"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

// gopsutil is not used here: in a container it derives a start time from the
// uptime, so that two reads differ and it cannot identify a process.

// tick is the unit of times in /proc, on every architecture that Go supports.
const tick = 10 * time.Millisecond

func file(pid int, name string) string { return "/proc/" + strconv.Itoa(pid) + "/" + name }

// Find returns the running process with this PID.
func Find(pid int) (Process, error) {
	stat, err := os.ReadFile(file(pid, "stat"))
	if err != nil {
		return Process{}, err
	}
	// The fields follow the name, which may itself hold spaces and brackets.
	fields := strings.Fields(string(stat[bytes.LastIndexByte(stat, ')')+1:]))
	if len(fields) < 20 || fields[0] == "Z" || fields[0] == "X" {
		return Process{}, fmt.Errorf("process %d has ended", pid)
	}
	p := Process{PID: pid}
	p.Parent, _ = strconv.Atoi(fields[1])
	p.birth, _ = strconv.ParseInt(fields[19], 10, 64)
	p.Args, err = list(pid, "cmdline")
	return p, err
}

// Named returns the running processes whose names match.
func Named(match func(name string) bool) []Process {
	entries, _ := os.ReadDir("/proc")
	var found []Process
	for _, entry := range entries {
		pid, err := strconv.Atoi(entry.Name())
		if err != nil {
			continue
		}
		if args, _ := list(pid, "cmdline"); match(Process{Args: args}.Name()) {
			if p, err := Find(pid); err == nil {
				found = append(found, p)
			}
		}
	}
	return found
}

func list(pid int, name string) ([]string, error) {
	data, err := os.ReadFile(file(pid, name))
	if len(data) == 0 {
		return nil, err
	}
	return strings.Split(strings.TrimSuffix(string(data), "\x00"), "\x00"), err
}

// Dir returns the process's working directory.
func (p Process) Dir() (string, error) { return os.Readlink(file(p.PID, "cwd")) }

// Executable returns the path of the process's program.
func (p Process) Executable() (string, error) {
	path, err := os.Readlink(file(p.PID, "exe"))
	return strings.TrimSuffix(path, " (deleted)"), err
}

// Env returns the environment that the process was started with.
func (p Process) Env() (Env, error) { return list(p.PID, "environ") }

// Started returns when the process began.
func (p Process) Started() time.Time {
	var uptime unix.Timespec
	_ = unix.ClockGettime(unix.CLOCK_BOOTTIME, &uptime) // fails only for an unknown clock
	return time.Now().Add(time.Duration(p.birth)*tick - time.Duration(uptime.Nano()))
}

// Stderr opens the process's own stderr. A regular file is opened only if the
// process appends to it, since it would otherwise write over what is added.
func (p Process) Stderr() (*os.File, error) {
	path := file(p.PID, "fd/2")
	if info, err := os.Stat(path); err == nil && info.Mode().IsRegular() && !p.appendsToStderr() {
		return nil, fmt.Errorf("process %d would overwrite its stderr", p.PID)
	}
	return os.OpenFile(path, os.O_WRONLY|os.O_APPEND|syscall.O_NONBLOCK|syscall.O_NOCTTY, 0)
}

func (p Process) appendsToStderr() bool {
	info, _ := os.ReadFile(file(p.PID, "fdinfo/2"))
	var position, flags int64
	_, err := fmt.Sscanf(string(info), "pos: %d\nflags: %o", &position, &flags)
	return err == nil && flags&syscall.O_APPEND != 0
}
