package safefile

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"time"
)

// The AWS CLI takes no lock and writes in place. If it opens the file just before a rename, it writes to
// an inode that has lost its name. So that inode keeps a spare name for a moment, and is put back if need be.

// lateWriterWait is how long the old inode is watched for an open that began before the rename.
var lateWriterWait = 20 * time.Millisecond

// replace puts data in the place of old in one step. It fails with errOvertaken, and leaves
// the other program's version there, if the file has changed or is about to.
func (e editor) replace(old snapshot, data []byte) error {
	if err := os.MkdirAll(filepath.Dir(e.Path), 0o700); err != nil {
		return fmt.Errorf("%s: %w", e.Path, err)
	}
	next, spare := tempName(old.target), tempName(old.target)
	defer os.Remove(next)
	defer os.Remove(spare)
	if err := writeTemp(next, data, old.info); err != nil {
		return fmt.Errorf("cannot write %s: %w", e.Path, err)
	}
	if old.info == nil {
		return e.locked(func() error { return old.create(next) })
	}

	_ = os.Link(old.target, spare) // without hard links, CarryOver does the job
	if err := e.locked(func() error { return old.swap(next, spare) }); err != nil {
		return err
	}
	for deadline := time.Now().Add(lateWriterWait); !old.touched(); time.Sleep(writerPoll) {
		if time.Now().After(deadline) {
			return nil
		}
	}
	if e.putBack(old, spare, data) {
		return old.overtaken()
	}
	theirs, err := old.readWhole(e.wait)
	if err == nil && !bytes.Equal(theirs, old.data) {
		err = e.CarryOver(old.data, theirs)
	}
	if err != nil {
		// Not wrapped, or another attempt would hide it.
		return fmt.Errorf("what another program has just written to %s may be lost: %s", e.Path, err.Error())
	}
	return nil
}

// create gives next the name of a file that was missing. A link, unlike a rename, fails if it no longer is.
func (s snapshot) create(next string) error {
	if !s.inPlace() {
		return s.overtaken()
	}
	err := os.Link(next, s.target)
	if errors.Is(err, fs.ErrExist) {
		return s.overtaken()
	} else if err != nil {
		return os.Rename(next, s.target)
	}
	return nil
}

// swap renames next over the file if that is still as it was. The lease keeps a writer waiting until it is undone.
func (s snapshot) swap(next, spare string) error {
	lease := takeLease(s.file)
	defer dropLease(s.file)
	if lease == someWriter || s.rewritten() || !s.inPlace() {
		return s.overtaken()
	}
	if err := os.Rename(next, s.target); err != nil {
		return fmt.Errorf("cannot write %s: %w", s.path, err)
	}
	if lease == noWriter && leaseWanted(s.file) && os.Rename(spare, s.target) == nil {
		return s.overtaken()
	}
	return nil
}

// putBack gives the old inode its name again, unless the file that has it no longer holds just what was written.
func (e editor) putBack(old snapshot, spare string, written []byte) bool {
	now, err := e.snapshot()
	if err != nil {
		return false
	}
	defer now.close()
	if now.target != old.target || !bytes.Equal(now.data, written) {
		return false
	}
	undo := tempName(old.target)
	defer os.Remove(undo)
	_ = os.Link(now.target, undo) // as in replace
	return e.locked(func() error { return now.swap(spare, undo) }) == nil
}
