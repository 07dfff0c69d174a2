package process

import (
	"bytes"
	"debug/elf"
	"fmt"
	"os"
	"slices"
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
	p.Group, _ = strconv.Atoi(fields[2])
	p.birth, _ = strconv.ParseInt(fields[19], 10, 64)
	p.Args, err = list(pid, "cmdline")
	return p, err
}

func pids() (all []int) {
	entries, _ := os.ReadDir("/proc")
	for _, entry := range entries {
		if pid, err := strconv.Atoi(entry.Name()); err == nil {
			all = append(all, pid)
		}
	}
	return all
}

func argsOf(pid int) []string {
	args, _ := list(pid, "cmdline")
	return args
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

// Program returns a path at which its program can be read, even if that has been replaced since.
func (p Process) Program() string { return file(p.PID, "exe") }

// buildRecord returns the start of what Go has noted in a program.
func buildRecord(path string) []byte {
	program, err := elf.Open(path)
	if err != nil {
		return nil
	}
	defer program.Close()
	if section := program.Section(".go.buildinfo"); section != nil {
		return startOf(section.Open())
	}
	return nil
}

// WritesTo reports whether the process's stdout or stderr is a pipe that the other has opened to read.
func (p Process) WritesTo(other Process) bool {
	stdout, _ := os.Readlink(file(p.PID, "fd/1"))
	stderr, _ := os.Readlink(file(p.PID, "fd/2"))
	open, _ := os.ReadDir(file(other.PID, "fd"))
	return slices.ContainsFunc(open, func(fd os.DirEntry) bool {
		target, _ := os.Readlink(file(other.PID, "fd/"+fd.Name()))
		if fd.Name() == "0" || !strings.HasPrefix(target, "pipe:") || target != stdout && target != stderr {
			return false
		}
		link, err := fd.Info()
		return err == nil && link.Mode()&0o400 != 0
	})
}

// Env returns the environment that the process was started with.
func (p Process) Env() (Env, error) { return list(p.PID, "environ") }

// Started returns when the process began.
func (p Process) Started() time.Time {
	var uptime unix.Timespec
	_ = unix.ClockGettime(unix.CLOCK_BOOTTIME, &uptime) // fails only for an unknown clock
	return time.Now().Add(time.Duration(p.birth)*tick - time.Duration(uptime.Nano()))
}

// Stderr opens the process's own stderr. Unless it appends, it would write over what
// is added to a regular file, so then its own descriptor is needed, which has its position.
func (p Process) Stderr() (*os.File, error) {
	path := file(p.PID, "fd/2")
	if info, err := os.Stat(path); err == nil && info.Mode().IsRegular() && !p.appendsToStderr() {
		return p.sharedStderr()
	}
	return os.OpenFile(path, os.O_WRONLY|os.O_APPEND|syscall.O_NONBLOCK|syscall.O_NOCTTY, 0)
}

// sharedStderr fails where the system lets no process trace its ancestors, as Yama and Docker do by default.
func (p Process) sharedStderr() (*os.File, error) {
	handle, err := unix.PidfdOpen(p.PID, 0)
	if err != nil {
		return nil, err
	}
	defer unix.Close(handle)
	fd, err := unix.PidfdGetfd(handle, unix.Stderr, 0)
	if err != nil {
		return nil, err
	}
	return os.NewFile(uintptr(fd), "stderr"), nil
}

func (p Process) appendsToStderr() bool {
	info, _ := os.ReadFile(file(p.PID, "fdinfo/2"))
	var position, flags int64
	_, err := fmt.Sscanf(string(info), "pos: %d\nflags: %o", &position, &flags)
	return err == nil && flags&syscall.O_APPEND != 0
}

// awaitExit blocks until the process may have ended, and reports whether it could wait.
func (p Process) awaitExit() bool {
	fd, err := unix.PidfdOpen(p.PID, 0)
	if err != nil {
		return false
	}
	defer unix.Close(fd)
	if p.Alive() {
		_, err = unix.Poll([]unix.PollFd{{Fd: int32(fd), Events: unix.POLLIN}}, -1)
	}
	return err == nil
}
