package safefile

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"syscall"
	"time"

	"kguard/internal/process"
)

const lockPoll = 20 * time.Millisecond

// locked runs do under client-go's lock on the file: a file that exists while someone writes.
// kubectl fails if it meets the lock, so do must be brief.
func (e editor) locked(do func() error) error {
	name := e.Path + ".lock"
	for deadline := time.Now().Add(e.wait); ; time.Sleep(lockPoll) {
		f, err := os.OpenFile(name, os.O_CREATE|os.O_EXCL, 0)
		switch {
		case err == nil:
			_ = f.Close() // nothing was written
			return errors.Join(do(), os.Remove(name))
		case !errors.Is(err, fs.ErrExist):
			return fmt.Errorf("cannot lock %s: %w", e.Path, err)
		case len(e.signals) > 0:
			return fmt.Errorf("interrupted while waiting for %s", name)
		case time.Now().After(deadline):
			return fmt.Errorf("%s is locked; if no other program is writing it, remove %s and %w", e.Path, name, ErrBusy)
		}
	}
}

// resume sends again a signal that was held back, because nothing ever clears a stale lock.
// A program with its own handler sees it twice.
func resume(held process.Signals) error {
	held.Release()
	if len(held) == 0 {
		return nil
	}
	return syscall.Kill(os.Getpid(), (<-held).(syscall.Signal))
}

// Lock takes a lock on a file or a directory, which the system releases if this process dies.
func Lock(ctx context.Context, path string) (unlock func(), err error) {
	flags := os.O_RDONLY | syscall.O_NONBLOCK
	if info, err := os.Stat(path); err != nil || !info.IsDir() {
		flags |= os.O_CREATE
	}
	f, err := os.OpenFile(path, flags, 0o600)
	if err == nil {
		err = LockFile(ctx, f)
	}
	if err != nil {
		return nil, fmt.Errorf("lock %s: %w", path, err)
	}
	return func() { _ = f.Close() }, nil
}

// LockFile waits in the kernel for a file's lock, which lasts until the file is closed. If it fails, it closes the file.
func LockFile(ctx context.Context, f *os.File) error {
	fd := int(f.Fd())
	if syscall.Flock(fd, syscall.LOCK_EX|syscall.LOCK_NB) == nil {
		return nil
	}
	taken := make(chan error)
	go func() {
		err := error(syscall.EINTR)
		for errors.Is(err, syscall.EINTR) {
			err = syscall.Flock(fd, syscall.LOCK_EX)
		}
		select {
		case taken <- err:
			if err == nil {
				return
			}
		case <-ctx.Done(): // nothing can interrupt the wait, so a lock that comes late is given up here
		}
		_ = f.Close()
	}()
	select {
	case err := <-taken:
		return err
	case <-ctx.Done():
		return ctx.Err()
	}
}
