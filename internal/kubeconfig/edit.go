package kubeconfig

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"time"
)

const (
	lockWait     = 5 * time.Second
	editAttempts = 5
	// settleTime is how long a writer that has just truncated the file gets to fill it again.
	settleTime = 100 * time.Millisecond
)

// ErrBusy matches the errors of a kubeconfig that is locked, or that another program is writing.
var ErrBusy = errors.New("the kubeconfig is busy")

// busyError is an ErrBusy in its own words.
type busyError string

func (e busyError) Error() string        { return string(e) }
func (e busyError) Is(target error) bool { return target == ErrBusy }

const errOvertaken = busyError("another program keeps rewriting it; try again")

// Edit applies change to the kubeconfig at path, and writes the file if its meaning changed.
// A missing file is an empty document. change can run more than once, each time on a fresh document.
func Edit(path string, change func(*Document) error) (changed bool, err error) {
	return edit(path, change, lockWait)
}

// Preview is Edit with no lock and no write.
func Preview(path string, change func(*Document) error) error {
	_, err := preview(path, change)
	return err
}

func preview(path string, change func(*Document) error) (changed bool, err error) {
	old, err := readSnapshot(path)
	if err != nil {
		return false, err
	}
	data, err := old.apply(change)
	return data != nil, err
}

func edit(path string, change func(*Document) error, wait time.Duration) (changed bool, err error) {
	held, err := takeLock(path, wait)
	if errors.Is(err, fs.ErrNotExist) || errors.Is(err, fs.ErrPermission) || errors.Is(err, syscall.EROFS) {
		// The directory is missing or read-only, which matters only if there is something to write.
		if changed, err := preview(path, change); err != nil || !changed {
			return false, err
		}
		if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
			return false, fmt.Errorf("%s: %w", path, err)
		}
		held, err = takeLock(path, wait)
	}
	if err != nil {
		return false, err
	}
	defer func() { err = errors.Join(err, held.release()) }()

	for range editAttempts {
		if changed, err = editOnce(path, change); !errors.Is(err, errOvertaken) {
			break
		}
	}
	return changed, err
}

// editOnce fails with errOvertaken if a writer that takes no lock, such as the AWS CLI, got in between.
func editOnce(path string, change func(*Document) error) (changed bool, err error) {
	old, err := readSnapshot(path)
	if err != nil {
		return false, err
	}
	data, err := old.apply(change)
	if data != nil && len(old.data) == 0 || err != nil {
		old.settle()
	}
	if data == nil {
		// Even an error, or nothing to do, may come of reading half a file.
		if stale := old.checkCurrent(); stale != nil {
			return false, stale
		}
		return false, err
	}
	if err := old.replace(data); err != nil {
		return false, fmt.Errorf("cannot write %s: %w", path, err)
	}
	return true, nil
}

func notDefined(paths []string, kind, name string) error {
	return fmt.Errorf("no %s %q in %s", kind, name, strings.Join(paths, ", "))
}
