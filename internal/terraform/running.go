package terraform

import (
	"os"
	"slices"
	"syscall"

	"kguard/internal/process"
)

// Runs returns the runs in progress that this user can see.
func Runs() []*Run {
	var runs []*Run
	for _, p := range process.Named(isRun) {
		if r, err := newRun(p); err == nil {
			runs = append(runs, r)
		}
	}
	return runs
}

// UsesProviders reports whether the run can reach a cluster.
func (r *Run) UsesProviders() bool {
	return slices.Contains([]string{"plan", "apply", "destroy", "refresh", "import", "test"}, r.Command)
}

// Locked reports whether a run holds a local state, also one in a container.
// The lock's info file would not do, since it can outlive a crash.
func Locked(stateFile string) bool {
	f, err := os.OpenFile(stateFile, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return false
	}
	defer f.Close()
	holder := syscall.Flock_t{Type: syscall.F_WRLCK}
	return syscall.FcntlFlock(f.Fd(), syscall.F_GETLK, &holder) == nil && holder.Type != syscall.F_UNLCK
}
