package process

import (
	"errors"
	"os"
	"time"

	"github.com/shirou/gopsutil/v4/process"
	"golang.org/x/sys/unix"
)

func (p Process) handle() *process.Process { return &process.Process{Pid: int32(p.PID)} }

// Find returns the running process with this PID.
func Find(pid int) (Process, error) {
	p := Process{PID: pid}
	h := p.handle()
	parent, err := h.Ppid()
	if err != nil {
		return Process{}, err
	}
	p.Parent = int(parent)
	if p.birth, err = h.CreateTime(); err != nil {
		return Process{}, err
	}
	// Another user's arguments cannot be read, and a run is never another user's.
	p.Args, _ = h.CmdlineSlice()
	return p, nil
}

// Named returns the running processes whose names match.
func Named(match func(name string) bool) []Process {
	// One call gives every name, where gopsutil would make several for each process.
	all, _ := unix.SysctlKinfoProcSlice("kern.proc.uid", os.Getuid())
	var found []Process
	for _, info := range all {
		if match(unix.ByteSliceToString(info.Proc.P_comm[:])) {
			if p, err := Find(int(info.Proc.P_pid)); err == nil {
				found = append(found, p)
			}
		}
	}
	return found
}

// Dir returns the process's working directory.
func (p Process) Dir() (string, error) { return p.handle().Cwd() }

// Executable returns the path of the process's program.
func (p Process) Executable() (string, error) { return p.handle().Exe() }

// Env returns the environment that the process was started with.
func (p Process) Env() (Env, error) { return p.handle().Environ() }

// Started returns when the process began.
func (p Process) Started() time.Time { return time.UnixMilli(p.birth) }

// Stderr fails: macOS has no way to open another process's files.
func (Process) Stderr() (*os.File, error) { return nil, errors.ErrUnsupported }
