package safefile

import (
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"time"

	"golang.org/x/sys/unix"

	"kguard/internal/process"
)

const (
	// lockWait is how long a lock, or a writer that has the file open, is waited for.
	lockWait     = 5 * time.Second
	editAttempts = 10
)

// ErrBusy ends the errors of a file that is locked, or that another program is writing.
var ErrBusy = errors.New("try again")

var (
	errStillWritten = fmt.Errorf("another program is still writing it; %w", ErrBusy)
	errOvertaken    = fmt.Errorf("another program keeps rewriting it; %w", ErrBusy)
)

// An Edit changes a file that other programs write too, with client-go's lock or with none.
type Edit struct {
	Path string
	Most Size
	// Change is given nil for a missing file. It can run more than once, and runs without
	// the lock, which is taken only to check that the file is as it was and to replace it.
	Change func(old []byte) (Draft, error)
	// CarryOver adds to the file what a late writer changed, in a version that has lost its name.
	CarryOver func(before, theirs []byte) error
}

// Draft is the outcome of a change.
type Draft struct {
	// Data is nil if there is nothing to write.
	Data []byte
	// MayBeCut is set if the old content looks like the first part of a file.
	MayBeCut bool
}

// editor is one run of an Edit.
type editor struct {
	Edit
	wait    time.Duration
	signals process.Signals
}

// Apply makes the edit, and reports whether it wrote the file.
func (e Edit) Apply() (changed bool, err error) { return e.apply(lockWait) }

// Preview is Apply with no lock and no write.
func (e Edit) Preview() error {
	old, err := editor{Edit: e, wait: lockWait}.snapshot()
	if err != nil {
		return err
	}
	defer old.close()
	_, err = e.draft(old)
	return err
}

func (e Edit) apply(wait time.Duration) (changed bool, err error) {
	run := editor{e, wait, process.CatchSignals()}
	defer func() { err = errors.Join(err, resume(run.signals)) }()
	for range editAttempts {
		if changed, err = run.attempt(); !errors.Is(err, errOvertaken) {
			break
		}
	}
	return changed, err
}

// attempt fails with errOvertaken if another writer got in between.
func (e editor) attempt() (changed bool, err error) {
	old, err := e.snapshot()
	if err != nil {
		return false, err
	}
	defer old.close()
	removeStaleTemps(old.target)
	draft, err := e.draft(old)
	if (err != nil || draft.Data != nil && draft.MayBeCut) && old.info != nil {
		// A script can close the file between two parts, where no lease sees it.
		settle(old.info)
	}
	if err != nil || draft.Data == nil {
		// Even an error, or nothing to do, holds only for the file as it was.
		if old.stale() {
			return false, old.overtaken()
		}
		return false, err
	}
	if old.info != nil && IsMounted(old.target) {
		err = e.overwrite(old, draft.Data)
	} else {
		err = e.replace(old, draft.Data)
	}
	return err == nil, err
}

func (e Edit) draft(old snapshot) (Draft, error) {
	draft, err := e.Change(old.data)
	switch {
	case err != nil || draft.Data == nil || old.info == nil:
	case !old.info.Mode().IsRegular():
		err = fmt.Errorf("%s is not a regular file, so it cannot be edited", e.Path)
	case isReadOnly(old.target, old.info):
		err = fmt.Errorf("%s is read-only; make it writable and try again", e.Path)
	case IsMounted(old.target): // its directory is not needed
	case unix.Access(filepath.Dir(old.target), unix.W_OK) != nil || unix.Access(filepath.Dir(e.Path), unix.W_OK) != nil:
		err = fmt.Errorf("the directory of %s is read-only; make it writable and try again", e.Path)
	}
	return draft, err
}

// isReadOnly is asked because a rename would succeed all the same, and root may write anything.
func isReadOnly(path string, info fs.FileInfo) bool {
	return info.Mode()&0o200 == 0 || unix.Access(path, unix.W_OK) != nil
}
