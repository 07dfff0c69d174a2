package cache

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"syscall"
	"time"
)

// The holder of a lock touches it at every beat. One that has not for a
// silence is stopped, as by Ctrl-Z at a prompt, and is not waited for.
const (
	beat    = 500 * time.Millisecond
	silence = 3 * time.Second
)

// Lock waits, until ctx ends at the latest, for others who are making an entry.
// Without the lock, the work is merely done twice.
func (d Dir) Lock(ctx context.Context, key string) (unlock func()) {
	if !d.prepare() {
		return func() {}
	}
	f, err := os.OpenFile(filepath.Join(d.path, key+".lock"), os.O_CREATE|os.O_WRONLY|syscall.O_NOFOLLOW|syscall.O_NONBLOCK, 0o600)
	if err != nil {
		return func() {}
	}
	if !acquire(ctx, f) {
		return func() { _ = f.Close() }
	}
	// At once too, or an old lock would expire while it is held.
	touch := func() { _ = os.Chtimes(f.Name(), time.Time{}, time.Now()) }
	touch()
	released := make(chan struct{})
	go func() {
		for beats := time.Tick(beat); ; touch() {
			select {
			case <-beats:
			case <-released:
				return
			}
		}
	}()
	return func() {
		close(released)
		_ = f.Close()
	}
}

func acquire(ctx context.Context, f *os.File) bool {
	var touched time.Time
	for heard := time.Now(); ctx.Err() == nil && time.Since(heard) < silence; time.Sleep(5 * time.Millisecond) {
		if err := syscall.Flock(int(f.Fd()), syscall.LOCK_EX|syscall.LOCK_NB); !errors.Is(err, syscall.EWOULDBLOCK) {
			return err == nil
		}
		if info, err := f.Stat(); err == nil && !info.ModTime().Equal(touched) {
			touched, heard = info.ModTime(), time.Now()
		}
	}
	return false
}
