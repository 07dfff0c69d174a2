package safefile

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"syscall"
	"time"

	"github.com/gofrs/flock"

	"kguard/internal/process"
)

// poll is how often a lock, or a file that is being written, is tried.
const poll = 5 * time.Millisecond

// lockWait is how long an edit waits for either. It is a variable for the tests.
var lockWait = 5 * time.Second

// underClientLock runs do under client-go's lock on a file: another file, which exists while someone writes.
// kubectl fails if it meets the lock, so do must be brief.
func underClientLock(path string, held process.Signals, do func() error) error {
	name := path + ".lock"
	for deadline := time.Now().Add(lockWait); ; time.Sleep(poll) {
		f, err := os.OpenFile(name, os.O_CREATE|os.O_EXCL, 0)
		switch {
		case err == nil:
			_ = f.Close() // nothing was written
			return errors.Join(do(), os.Remove(name))
		case !errors.Is(err, fs.ErrExist):
			return fmt.Errorf("cannot lock %s: %w", path, err)
		case len(held) > 0:
			return fmt.Errorf("interrupted while waiting for %s", name)
		case time.Now().After(deadline):
			return fmt.Errorf("%s is locked; if no other program is writing it, remove %s and %w", path, name, ErrBusy)
		}
	}
}

// resend sends again a signal that was held back. A program with its own handler sees it twice.
func resend(held process.Signals) error {
	held.Release()
	if len(held) == 0 {
		return nil
	}
	return syscall.Kill(os.Getpid(), (<-held).(syscall.Signal))
}

// Lock takes a lock on a file or a directory, which the system releases if this process dies.
func Lock(ctx context.Context, path string) (unlock func(), err error) {
	flags := os.O_RDONLY | syscall.O_NONBLOCK // to open a pipe would wait for its writer
	if info, err := os.Stat(path); err != nil || !info.IsDir() {
		flags |= os.O_CREATE
	}
	lock := flock.New(path, flock.SetFlag(flags))
	if _, err := lock.TryLockContext(ctx, poll); err != nil {
		return nil, fmt.Errorf("lock %s: %w", path, err)
	}
	return func() { _ = lock.Unlock() }, nil
}
