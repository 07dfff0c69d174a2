package safefile

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"
	"time"
)

// recovery is a directory that has both versions of a file while it is written in place.
type recovery string

// recoveryOf goes by the inode, since each container has its own path for a file, and its own file at a path.
func recoveryOf(info fs.FileInfo) recovery {
	return recovery(filepath.Join(StateDir(), "recovery", fmt.Sprint(info.Sys().(*syscall.Stat_t).Ino)))
}

func (r recovery) before() string { return filepath.Join(string(r), "before") }
func (r recovery) after() string  { return filepath.Join(string(r), "after") }
func (r recovery) discard()       { _ = os.RemoveAll(string(r)) } // Recover tries again

func (r recovery) exists() bool {
	_, err := os.Stat(string(r))
	return err == nil
}

func (r recovery) save(before, after []byte) error {
	if err := errors.Join(WritePrivate(r.after(), after), WritePrivate(r.before(), before)); err != nil {
		return err
	}
	dir, err := os.Open(string(r))
	if err != nil {
		return err
	}
	_ = dir.Sync() // not every file system can
	return dir.Close()
}

// Recover undoes a write in place that was cut short. It never undoes what someone else has written since.
func Recover(path string) error {
	info, err := os.Stat(path)
	if err != nil || !info.Mode().IsRegular() || !recoveryOf(info).exists() {
		return nil //nolint:nilerr // Whoever reads the file reports it.
	}
	unlock, err := lockMounted(path)
	if err != nil {
		return nil //nolint:nilerr // The write is still going on, and the file is whole between its steps.
	}
	defer unlock()
	copies := recoveryOf(info)
	if err := copies.restore(path); err != nil {
		return fmt.Errorf("an edit of %s was cut short and cannot be undone: %w; %s has it as it was", path, err, copies.before())
	}
	return nil
}

func (r recovery) restore(path string) error {
	before, errBefore := os.ReadFile(r.before())
	after, errAfter := os.ReadFile(r.after())
	now, errNow := os.ReadFile(path)
	err := errors.Join(errBefore, errAfter, errNow)
	if errors.Is(err, fs.ErrNotExist) {
		r.discard() // the write never began
		return nil
	}
	if err != nil {
		return err
	}
	whole := bytes.Equal(now, padded(before, len(now))) || bytes.Equal(now, padded(after, len(now)))
	if !whole && !isMixOf(now, before, after) {
		// The other writer may have started from a damaged file, so the copies stay, out of the way.
		_ = os.Rename(string(r), fmt.Sprintf("%s-%d", r, time.Now().UnixNano())) // the next call tries again
		return nil
	}
	f, err := os.OpenFile(path, os.O_WRONLY, 0)
	if err == nil {
		defer f.Close()
	}
	if whole {
		if err == nil && f.Sync() == nil { // or else the copies may still be needed
			r.discard()
		}
		return nil
	}
	if err == nil {
		err = writeOver(f, len(now), before)
	}
	if err == nil {
		r.discard()
	}
	return err
}

// isMixOf reports whether each byte is from one of two versions, or is room that was claimed and never written.
func isMixOf(now, before, after []byte) bool {
	if len(now) < min(len(before), len(after)) || len(now) > max(len(before), len(after)) {
		return false
	}
	a, b := padded(before, len(now)), padded(after, len(now))
	for i, c := range now {
		if c != a[i] && c != b[i] && (c != 0 || i < len(before)) {
			return false
		}
	}
	return true
}
