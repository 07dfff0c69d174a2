package cache

import (
	"context"
	"os"
	"path/filepath"
	"syscall"
	"time"

	"kguard/internal/store/safefile"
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
	ctx, cancel := whileHeld(ctx, f.Name())
	defer cancel()
	if safefile.LockFile(ctx, f) != nil {
		return func() {}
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

// whileHeld returns a context that ends once the lock's holder has been silent.
func whileHeld(ctx context.Context, path string) (context.Context, context.CancelFunc) {
	ctx, cancel := context.WithCancel(ctx)
	go func() {
		defer cancel()
		touched := safefile.Stamp(path)
		for heard := time.Now(); time.Since(heard) < silence; {
			select {
			case <-ctx.Done():
				return
			case <-time.After(2 * beat):
			}
			if now := safefile.Stamp(path); now != touched {
				touched, heard = now, time.Now()
			}
		}
	}()
	return ctx, cancel
}
