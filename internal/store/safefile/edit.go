package safefile

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"kguard/internal/process"
)

const editAttempts = 10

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
}

// Draft is the outcome of a change.
type Draft struct {
	// Data is nil if there is nothing to write.
	Data []byte
	// MayBeCut is set if the old content looks like the first part of a file.
	MayBeCut bool
}

// Apply makes the edit, and reports whether it wrote the file.
func (e Edit) Apply() (changed bool, err error) {
	// Nothing ever clears a stale lock, so a signal has to wait for the edit.
	held := process.CatchSignals()
	for range editAttempts {
		changed, err = e.attempt(held)
		if !errors.Is(err, errOvertaken) {
			break
		}
	}
	return changed, errors.Join(err, resend(held))
}

// Preview is Apply with no lock and no write.
func (e Edit) Preview() error {
	old, err := takeSnapshot(e.Path, e.Most)
	if err != nil {
		return err
	}
	defer old.close()
	_, err = e.draft(old)
	return err
}

// attempt fails with errOvertaken if another writer got in between.
func (e Edit) attempt(held process.Signals) (changed bool, err error) {
	old, err := takeSnapshot(e.Path, e.Most)
	if err != nil {
		return false, err
	}
	defer old.close()
	removeUnfinished(old.target)

	draft, err := e.draft(old)
	if err != nil || draft.Data != nil && draft.MayBeCut {
		old.settle() // a script can close the file between two parts
	}
	switch {
	case old.stale():
		// Even an error, or nothing to do, holds only for the file as it was.
		return false, old.overtaken()
	case err != nil || draft.Data == nil:
		return false, err
	case old.info != nil && IsMounted(old.target):
		err = overwrite(old, draft.Data, held)
	default:
		err = replace(old, draft.Data, held)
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
	case !inWritableDir(old.target) || !inWritableDir(e.Path):
		err = fmt.Errorf("the directory of %s is read-only; make it writable and try again", e.Path)
	}
	return draft, err
}

// replace puts data in the place of old in one step, unless that has changed.
func replace(old snapshot, data []byte, held process.Signals) error {
	if err := os.MkdirAll(filepath.Dir(old.path), 0o700); err != nil {
		return fmt.Errorf("%s: %w", old.path, err)
	}
	next, err := newVersion(old.target, 0o600)
	if err != nil {
		return fmt.Errorf("cannot write %s: %w", old.path, err)
	}
	defer func() { _ = next.Cleanup() }()
	if err := keepOwner(next, old.info); err != nil {
		return fmt.Errorf("cannot write %s: keeping its owner: %w", old.path, err)
	}
	if _, err = next.Write(data); err == nil {
		err = next.Sync()
	}
	if err != nil {
		return fmt.Errorf("cannot write %s: %w", old.path, err)
	}
	return underClientLock(old.path, held, func() error { return swap(old, next.Name()) })
}

// swap renames next over old, unless that has changed. A writer that takes no lock, such as the AWS CLI,
// may open the old file between the comparison and the rename. That file then gets its name back.
func swap(old snapshot, next string) error {
	spare := next + ".old"
	_ = os.Link(old.target, spare) // not every file system can
	defer os.Remove(spare)
	if old.stale() {
		return old.overtaken()
	}
	if err := os.Rename(next, old.target); err != nil {
		return fmt.Errorf("cannot write %s: %w", old.path, err)
	}
	if old.file == nil || !old.touched() {
		return nil
	}
	if os.Rename(spare, old.target) != nil {
		return fmt.Errorf("another program wrote %s in the same instant, and its change may be lost; run it again", old.path)
	}
	return old.overtaken()
}

// removeUnfinished removes the new versions that a killed kguard left, since they hold credentials.
// renameio ends their names with a random int64, which is longer than any number that a person would add.
func removeUnfinished(target string) {
	name := strings.NewReplacer(`\`, `\\`, `*`, `\*`, `?`, `\?`, `[`, `\[`).Replace(filepath.Base(target))
	Expire(filepath.Dir(target), "."+name+strings.Repeat("[0-9]", 15)+"*", time.Minute)
}

// isReadOnly is asked because a rename would succeed all the same, and root may write anything.
func isReadOnly(path string, info fs.FileInfo) bool {
	return info.Mode()&0o200 == 0 || unix.Access(path, unix.W_OK) != nil
}

func inWritableDir(path string) bool { return unix.Access(filepath.Dir(path), unix.W_OK) == nil }
