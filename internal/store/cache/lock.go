package cache

import (
	"context"
	"os"
	"path/filepath"
	"syscall"
	"time"

	"github.com/gofrs/flock"
)

// Lock waits, until ctx ends at the latest, for others who are making an entry.
// Without the lock, the work is merely done twice.
func (d Dir) Lock(ctx context.Context, key string) (unlock func()) {
	lock := flock.New(filepath.Join(d.path, key+".lock"), flock.SetFlag(os.O_CREATE|os.O_RDWR|syscall.O_NOFOLLOW|syscall.O_NONBLOCK))
	if d.prepare() {
		_, _ = lock.TryLockContext(ctx, 10*time.Millisecond)
	}
	return func() { _ = lock.Close() }
}
