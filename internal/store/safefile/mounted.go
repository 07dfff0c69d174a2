package safefile

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"kguard/internal/process"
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
func overwrite(old snapshot, data []byte, held process.Signals) error {
	unlock, err := lockMounted(old.path)
	if err != nil {
		return err
	}
	defer unlock()
	copies := recoveryOf(old.info)
	if copies.exists() {
		return old.overtaken() // by a kguard that was killed meanwhile
	}
	if err := copies.save(old.data, data); err != nil {
		copies.discard()
		return fmt.Errorf("%s is mounted, and is edited only with a copy to recover from: %w; make room, or set XDG_STATE_HOME to a writable directory", old.path, err)
	}
	whole := true
	write := func() (err error) {
		whole, err = writeInPlace(old, data)
		return err
	}
	if inWritableDir(old.path) {
		err = underClientLock(old.path, held, write)
	} else {
		err = write() // kubectl cannot make its lock here either
	}
	if !whole {
		return fmt.Errorf("%w; %s has it as it was", err, copies.before())
	}
	copies.discard()
	return err
}

// lockMounted locks the file itself, which every container that has it sees.
func lockMounted(path string) (unlock func(), err error) {
	ctx, cancel := context.WithTimeout(context.Background(), lockWait)
	defer cancel()
	unlock, err = Lock(ctx, path)
	switch {
	case errors.Is(err, context.DeadlineExceeded):
		return nil, fmt.Errorf("%s: %w", path, errStillWritten)
	case err != nil:
		return func() {}, nil //nolint:nilerr // The file system has no locks.
	}
	return unlock, nil
}

// writeInPlace writes data over old, unless that has changed. whole is false if it leaves neither version.
func writeInPlace(old snapshot, data []byte) (whole bool, err error) {
	if old.stale() {
		return true, old.overtaken()
	}
	f, err := os.OpenFile(old.path, os.O_WRONLY, 0)
	if err != nil {
		return true, err
	}
	defer f.Close()
	if err := writeOver(f, len(old.data), data); err != nil {
		undone := writeOver(f, len(old.data), old.data) == nil
		return undone, fmt.Errorf("cannot write %s: %w", old.path, err)
	}
	if !old.holds(data) {
		return false, old.overtaken()
	}
	return true, nil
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
