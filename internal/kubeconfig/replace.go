package kubeconfig

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"time"
)

// The AWS CLI takes no lock and writes in place. If it opens the file just before a rename, it writes to
// an inode that has lost its name. So that inode keeps a spare name for a moment, and is put back if need be.

// lateWriterWait is how long the old inode is watched for an open that began before the rename.
var lateWriterWait = 20 * time.Millisecond

// replace puts data in the place of old in one step. It fails with errOvertaken, and leaves
// the other program's version there, if the file has changed or is about to.
func (e editor) replace(old snapshot, data []byte) error {
	if err := os.MkdirAll(filepath.Dir(e.path), 0o700); err != nil {
		return fmt.Errorf("%s: %w", e.path, err)
	}
	next, spare := tempName(old.target), tempName(old.target)
	defer os.Remove(next)
	defer os.Remove(spare)
	if err := writeTemp(next, data, old.info); err != nil {
		return fmt.Errorf("cannot write %s: %w", e.path, err)
	}
	if old.info == nil {
		return e.locked(func() error { return old.create(next) })
	}

	_ = os.Link(old.target, spare) // without hard links, carryOver does the job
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
	if err := e.carryOver(old); err != nil {
		// Not wrapped, or another attempt would hide it.
		return fmt.Errorf("what another program has just written to %s may be lost: %s", e.path, err.Error())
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
	now, err := readSnapshot(e.path, e.wait)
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

// carryOver adds to the file what a late writer put in the old inode, entry by entry.
func (e editor) carryOver(old snapshot) error {
	data, err := old.readWhole(e.wait)
	if err != nil || bytes.Equal(data, old.data) {
		return err
	}
	before, err := parse(e.path, old.data)
	if err != nil {
		return err
	}
	theirs, err := newDocument(e.path, data)
	if err != nil {
		return err
	}
	var entries []parsedEntry
	for kind, names := range map[Kind][]string{
		KindCluster: slices.Sorted(maps.Keys(theirs.config.Clusters)),
		KindContext: slices.Sorted(maps.Keys(theirs.config.Contexts)),
		KindUser:    slices.Sorted(maps.Keys(theirs.config.AuthInfos)),
	} {
		for _, name := range names {
			entry, err := theirs.take(kind, name).parse()
			if err != nil {
				return err
			}
			entries = append(entries, entry)
		}
	}

	_, err = e.edit(func(d *Document) error {
		for _, entry := range entries {
			theyChanged := !defines(before, entry.Kind, entry.Name) || !entry.sameIn(file{e.path, before})
			if theyChanged && defines(d.config, entry.Kind, entry.Name) {
				d.take(entry.Kind, entry.Name)
			}
			if !defines(d.config, entry.Kind, entry.Name) {
				d.put(entry)
			}
		}
		if current := theirs.config.CurrentContext; current != before.CurrentContext {
			d.setCurrentContext(current)
		}
		return nil
	})
	return err
}
