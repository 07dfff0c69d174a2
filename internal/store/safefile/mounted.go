package safefile

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

// Nothing can be renamed over a file that is mounted by itself, as into a container, so it is written in place.
// The copy to recover from may end with the container, so the file is also whole between any two system calls.

// IsMounted reports whether a file is mounted by itself. It is a variable so that tests need no right to mount.
var IsMounted = func(target string) bool {
	mounts, _ := os.ReadFile("/proc/self/mountinfo") // only Linux mounts single files
	target, _ = filepath.Abs(target)
	target, _ = FollowLinks(target)
	escaped := strings.NewReplacer(" ", `\040`, "\t", `\011`, "\n", `\012`, `\`, `\134`).Replace(target)
	for line := range strings.Lines(string(mounts)) {
		if fields := strings.Split(line, " "); len(fields) > 4 && fields[4] == escaped {
			return true
		}
	}
	return false
}

// overwrite is replace for a file that is mounted.
func (e editor) overwrite(old snapshot, data []byte) (err error) {
	if old.touched() {
		return old.overtaken()
	}
	old.close() // a write lease goes only to a file's sole opener
	if old.file, err = openLocked(e.Path, e.wait); err != nil {
		return err
	}
	defer old.close()
	copies := recoveryOf(old.info)
	if info, err := old.file.Stat(); err != nil || !os.SameFile(info, old.info) || copies.exists() {
		return old.overtaken()
	}
	if err := copies.save(old.data, data); err != nil {
		copies.discard()
		return fmt.Errorf("%s is mounted, and is edited only with a copy to recover from: %w; make room, or set XDG_STATE_HOME to a writable directory", e.Path, err)
	}
	whole := true
	write := func() error {
		takeWriteLease(old.file)
		defer dropLease(old.file)
		if old.stale() {
			return old.overtaken()
		}
		if err := writeOver(old.file, len(old.data), data); err != nil {
			whole = writeOver(old.file, len(old.data), old.data) == nil
			return fmt.Errorf("cannot write %s: %w", e.Path, err)
		}
		if now, err := old.read(); err != nil || !bytes.Equal(now, data) {
			whole = false // a writer that no lease held back, as on the host of a virtual machine
			return old.overtaken()
		}
		return nil
	}
	if unix.Access(filepath.Dir(e.Path), unix.W_OK) == nil {
		err = e.locked(write)
	} else {
		err = write() // kubectl cannot make its lock here either
	}
	if !whole {
		return fmt.Errorf("%w; %s has it as it was", err, copies.before())
	}
	copies.discard()
	return err
}

// openLocked opens a file for writing, under a lock on the file itself, which every container that has it sees.
func openLocked(path string, wait time.Duration) (*os.File, error) {
	f, err := os.OpenFile(path, os.O_RDWR, 0)
	if err != nil {
		return nil, err
	}
	// Any other error is from a file system that has no locks.
	for deadline := time.Now().Add(wait); errors.Is(unix.Flock(int(f.Fd()), unix.LOCK_EX|unix.LOCK_NB), unix.EWOULDBLOCK); time.Sleep(lockPoll) {
		if time.Now().After(deadline) {
			_ = f.Close() // nothing was written
			return nil, fmt.Errorf("%s: %w", path, errStillWritten)
		}
	}
	return f, nil
}

// overwritable is a file, or in tests one that fails.
type overwritable interface {
	WriteAt(data []byte, offset int64) (int, error)
	Truncate(size int64) error
	Sync() error
}

// writeOver gives a file of that size other contents. It claims any more room first, so that a full disk spoils nothing.
func writeOver(f overwritable, size int, data []byte) error {
	if len(data) > size {
		if _, err := f.WriteAt(padded(nil, len(data)-size), int64(size)); err != nil {
			return err
		}
	}
	if _, err := f.WriteAt(padded(data, size), 0); err != nil {
		return err
	}
	if err := f.Truncate(int64(len(data))); err != nil {
		return err
	}
	return f.Sync()
}

// padded fills data up to size with empty lines, which change nothing for a parser.
func padded(data []byte, size int) []byte {
	return append(bytes.Clone(data), bytes.Repeat([]byte("\n"), max(0, size-len(data)))...)
}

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
	copies := recoveryOf(info)
	f, cannotWrite := openLocked(path, lockWait)
	if cannotWrite == nil {
		defer f.Close()
	}
	before, errBefore := os.ReadFile(copies.before())
	after, errAfter := os.ReadFile(copies.after())
	now, errNow := os.ReadFile(path)
	is := func(version []byte) bool { return bytes.Equal(now, padded(version, len(now))) }
	switch err = errors.Join(errBefore, errAfter, errNow); {
	case errors.Is(err, fs.ErrNotExist), err == nil && (is(before) || is(after)):
		if cannotWrite == nil && f.Sync() == nil { // or else they may still be needed
			copies.discard()
		}
		return nil
	case err != nil:
	case !isMixOf(now, before, after):
		// The other writer may have started from a damaged file, so the copies stay, out of the way.
		if cannotWrite == nil {
			_ = os.Rename(string(copies), fmt.Sprintf("%s-%d", copies, time.Now().UnixNano())) // the next call tries again
		}
		return nil
	case cannotWrite != nil:
		err = cannotWrite
	default:
		if err = writeOver(f, len(now), before); err == nil {
			copies.discard()
			return nil
		}
	}
	return fmt.Errorf("an edit of %s was cut short and cannot be undone: %w; %s has it as it was", path, err, copies.before())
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
