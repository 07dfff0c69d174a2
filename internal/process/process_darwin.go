package process

import (
	"debug/macho"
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
	p.Group, _ = unix.Getpgid(pid)
	p.Args = argsOf(pid)
	return p, nil
}

func pids() (all []int) {
	own, _ := unix.SysctlKinfoProcSlice("kern.proc.uid", os.Getuid())
	for _, info := range own {
		all = append(all, int(info.Proc.P_pid))
	}
	return all
}

// argsOf is empty for another user's process.
func argsOf(pid int) []string {
	args, _ := Process{PID: pid}.handle().CmdlineSlice()
	return args
}

// Dir returns the process's working directory.
func (p Process) Dir() (string, error) { return p.handle().Cwd() }

// Executable returns the path of the process's program.
func (p Process) Executable() (string, error) { return p.handle().Exe() }

// Program returns a path at which its program can be read.
func (p Process) Program() string {
	path, _ := p.Executable() // with none, there is nothing to open
	return path
}

// buildRecord returns the start of what Go has noted in a program.
func buildRecord(path string) []byte {
	program, err := macho.Open(path)
	if err != nil {
		return nil
	}
	defer program.Close()
	if section := program.Section("__go_buildinfo"); section != nil {
		return startOf(section.Open())
	}
	return nil
}

// WritesTo is false: macOS does not show another process's pipes.
func (Process) WritesTo(Process) bool { return false }

// Env returns the environment that the process was started with.
func (p Process) Env() (Env, error) { return p.handle().Environ() }

// Started returns when the process began.
func (p Process) Started() time.Time { return time.UnixMilli(p.birth) }

// Stderr fails: macOS has no way to open another process's files.
func (Process) Stderr() (*os.File, error) { return nil, errors.ErrUnsupported }

// awaitExit cannot wait here, so Await looks again and again.
func (Process) awaitExit() bool { return false }
