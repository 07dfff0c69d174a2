package terraform

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"syscall"
	"time"

	"kguard/internal/route"
	"kguard/internal/store/safefile"
)

const (
	// settled is how long a file must have been left alone before it is believed
	// to be empty or broken. Terraform truncates state in place, then writes it.
	settled = time.Second
	// rewriteDeadline bounds the wait for a file that keeps changing.
	rewriteDeadline = 5 * time.Second
)

// ReadStateFile reads local state. A file that is missing, or stays at 0 bytes
// as on a first apply, is an empty state. One that is being rewritten is read
// again until ctx ends. One that has not changed since it gave known is not read at all.
func ReadStateFile(ctx context.Context, path string, known State) (State, error) {
	state, err := readStateFile(ctx, path, known)
	state.instances = nil // whoever keeps the state must not keep all of it
	return state, err
}

// ReadState is ReadStateFile for the root's own, with the hosts that its values give.
func (r *Root) ReadState(ctx context.Context, known State, summary route.Config) (State, error) {
	state, err := readStateFile(ctx, r.StateFile, known)
	return r.WithHosts(state, summary), err
}

func readStateFile(ctx context.Context, path string, known State) (State, error) {
	if known.Stamp == safefile.Stamp(path)+" "+safefile.ProgramStamp() {
		return known, nil
	}
	for deadline := time.Now().Add(rewriteDeadline); ; time.Sleep(20 * time.Millisecond) {
		began := time.Now()
		state, info, err := readStateOnce(path)
		switch {
		case errors.Is(err, fs.ErrNotExist):
			return State{}, nil
		case info == nil:
			return State{}, fmt.Errorf("state: %w", err)
		case err == nil:
			if version, ok := safefile.StampSince(path, began); ok && version != "" {
				state.Stamp = version + " " + safefile.ProgramStamp()
			}
			return state, nil
		}
		final := time.Since(info.ModTime()).Abs() >= settled || ctx.Err() != nil
		if final && info.Size() == 0 {
			return State{}, nil
		}
		if final || errors.Is(err, ErrEncrypted) || safefile.IsPast(err) || time.Now().After(deadline) {
			return State{}, fmt.Errorf("state %s %w", path, err)
		}
	}
}

// readStateOnce also returns the file as it stood after the read, or nil if it
// could not be opened.
func readStateOnce(path string) (State, fs.FileInfo, error) {
	f, before, err := safefile.Open(path)
	if err != nil {
		return State{}, nil, err
	}
	defer f.Close()
	if safefile.Size(before.Size()) > maxState {
		return State{}, before, safefile.Past("%s", maxState)
	}
	state, parseErr := ParseState(io.LimitReader(f, before.Size()))
	after, err := f.Stat()
	if err != nil {
		return State{}, nil, err
	}
	// The start of one version and the end of the next can parse, and lack a resource.
	if !after.ModTime().Equal(before.ModTime()) || after.Size() != before.Size() {
		return State{}, after, errors.New("keeps changing while it is read")
	}
	return state, after, parseErr
}

// Locked reports whether a run holds a local state, also one in a container.
// The lock's info file would not do, since it can outlive a crash.
func Locked(stateFile string) bool {
	_, locked := lockHolder(stateFile)
	return locked
}

func lockHolder(stateFile string) (pid int, locked bool) {
	f, err := os.OpenFile(stateFile, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return 0, false
	}
	defer f.Close()
	holder := syscall.Flock_t{Type: syscall.F_WRLCK}
	err = syscall.FcntlFlock(f.Fd(), syscall.F_GETLK, &holder)
	return int(holder.Pid), err == nil && holder.Type != syscall.F_UNLCK
}
