package faults

import (
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"os"
	"os/exec"
	"runtime"
	"slices"
	"strings"
	"testing"
	"unsafe"

	"golang.org/x/sys/unix"

	"kguard/e2e/world"
)

func needPtrace(t *testing.T, f fault) {
	if f.errno != 0 && runtime.GOARCH != "amd64" {
		t.Skip("failing a system call is written for the registers of amd64")
	}
}

// stopAtSteps has this process stop for its tracer at the calls that may be steps.
// To stop at every call would take several times as long.
func stopAtSteps() {
	filter := []unix.SockFilter{{Code: unix.BPF_LD | unix.BPF_W | unix.BPF_ABS}} // the call's number
	for _, calls := range []map[uint64]string{nameCalls, fileCalls, {unix.SYS_OPENAT: "create"}} {
		for number := range calls {
			filter = append(filter,
				unix.SockFilter{Code: unix.BPF_JMP | unix.BPF_JEQ | unix.BPF_K, K: uint32(number), Jf: 1},
				unix.SockFilter{Code: unix.BPF_RET | unix.BPF_K, K: unix.SECCOMP_RET_TRACE})
		}
	}
	filter = append(filter, unix.SockFilter{Code: unix.BPF_RET | unix.BPF_K, K: unix.SECCOMP_RET_ALLOW})
	program := unix.SockFprog{Len: uint16(len(filter)), Filter: &filter[0]}
	runtime.LockOSThread() // the next two calls must come from one thread
	defer runtime.UnlockOSThread()
	world.ExitOn(unix.Prctl(unix.PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0))
	if _, _, errno := unix.Syscall(unix.SYS_SECCOMP, unix.SECCOMP_SET_MODE_FILTER, unix.SECCOMP_FILTER_FLAG_TSYNC, uintptr(unsafe.Pointer(&program))); errno != 0 {
		world.ExitOn(errno)
	}
}

// strike runs cmd under ptrace, and brings on the fault as it is about to take its nth step:
// a system call that changes a file under its directory, or any name. It returns that call's name,
// or "" if cmd ended with fewer steps.
func (f fault) strike(t *testing.T, cmd *exec.Cmd, n int) (step string, end outcome) {
	t.Helper()
	check := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatalf("tracing %s: %v", cmd, err)
		}
	}
	cmd.Env = slices.Concat(cmd.Env, []string{tracedVariable + "=1"})
	printed := capture(t, cmd)
	// Only the thread that started a process may trace it.
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	// A group of its own lets us wait for its threads, and for no other test's children.
	cmd.SysProcAttr = &unix.SysProcAttr{Ptrace: true, Setpgid: true}
	check(cmd.Start())
	defer func() { _ = cmd.Process.Release() }()
	pid := cmd.Process.Pid
	var status unix.WaitStatus
	_, err := unix.Wait4(pid, &status, unix.WALL, nil)
	check(err)
	check(unix.PtraceSetOptions(pid, unix.PTRACE_O_TRACECLONE|unix.PTRACE_O_TRACEVFORK|unix.PTRACE_O_TRACESECCOMP|unix.PTRACE_O_EXITKILL))
	check(unix.PtraceCont(pid, 0))

	for {
		thread, err := unix.Wait4(-pid, &status, unix.WALL, nil)
		check(err)
		var deliver unix.Signal
		switch signal := status.StopSignal(); {
		case !status.Stopped() && thread == pid:
			return step, printed(status.ExitStatus())
		case !status.Stopped() || step != "" && f.errno == 0:
			continue
		case status.TrapCause() == unix.PTRACE_EVENT_SECCOMP:
			name := stepOf(thread, cmd.Dir)
			if name == "" || f.only != nil && !slices.Contains(f.only, name) {
				break
			}
			if n--; n > 0 {
				break
			}
			if step = cmp.Or(step, name); f.errno == 0 {
				check(unix.Kill(pid, unix.SIGKILL))
				continue
			}
			check(failCall(thread, f.errno))
		case signal != unix.SIGTRAP && signal != unix.SIGSTOP: // these two announce a new thread or program
			deliver = signal
		}
		_ = unix.PtraceCont(thread, int(deliver)) // fails if the process is exiting
	}
}

// failCall has the call that a stopped thread is entering skipped, and return errno.
func failCall(thread int, errno unix.Errno) error {
	const rax, origRax = 10 * 8, 15 * 8 // in struct user_regs_struct
	_, skipped := unix.PtracePokeUser(thread, origRax, binary.NativeEndian.AppendUint64(nil, math.MaxUint64))
	_, failed := unix.PtracePokeUser(thread, rax, binary.NativeEndian.AppendUint64(nil, -uint64(errno)))
	return errors.Join(skipped, failed)
}

// The calls with which Go changes a name, and those with which it changes an open file.
var (
	nameCalls = map[uint64]string{
		unix.SYS_RENAMEAT: "rename", unix.SYS_RENAMEAT2: "rename", unix.SYS_UNLINKAT: "unlink", unix.SYS_MKDIRAT: "mkdir",
		unix.SYS_LINKAT: "link", unix.SYS_SYMLINKAT: "symlink", unix.SYS_FCHMODAT: "chmod", unix.SYS_UTIMENSAT: "touch",
	}
	fileCalls = map[uint64]string{
		unix.SYS_WRITE: "write", unix.SYS_PWRITE64: "write", unix.SYS_FSYNC: "fsync", unix.SYS_FTRUNCATE: "truncate",
		unix.SYS_FCHMOD: "chmod", unix.SYS_FCHOWN: "chown",
	}
)

// stepOf names the call that a stopped thread is entering, if that is a step.
func stepOf(thread int, dir string) string {
	var call struct { // struct ptrace_syscall_info, on entry
		op     uint8
		_      [23]byte
		number uint64
		args   [6]uint64
	}
	_, _, errno := unix.Syscall6(unix.SYS_PTRACE, unix.PTRACE_GET_SYSCALL_INFO,
		uintptr(thread), unsafe.Sizeof(call), uintptr(unsafe.Pointer(&call)), 0, 0)
	if errno != 0 || call.op != unix.PTRACE_SYSCALL_INFO_SECCOMP {
		return ""
	}
	if call.number == unix.SYS_OPENAT && call.args[2]&(unix.O_CREAT|unix.O_TRUNC) != 0 {
		return "create"
	}
	if call.number == unix.SYS_UNLINKAT && call.args[2]&unix.AT_REMOVEDIR != 0 {
		return "" // Go's second try at removing a file that is not there
	}
	if name := fileCalls[call.number]; name != "" {
		if file, _ := os.Readlink(fmt.Sprintf("/proc/%d/fd/%d", thread, call.args[0])); strings.HasPrefix(file, dir) {
			return name
		}
	}
	return nameCalls[call.number]
}
