package kubeconfig

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/signal"
	"syscall"
	"time"
)

const lockPoll = 20 * time.Millisecond

// lock is client-go's lock on a kubeconfig: a file that exists while someone writes.
// Nothing ever clears a stale one, so the signals that end a program are held back until it is gone.
type lock struct {
	name    string
	signals chan os.Signal
}

func takeLock(path string, wait time.Duration) (*lock, error) {
	l := &lock{name: path + ".lock", signals: make(chan os.Signal, 1)}
	for _, sig := range []os.Signal{syscall.SIGINT, syscall.SIGTERM, syscall.SIGHUP} {
		if !signal.Ignored(sig) {
			signal.Notify(l.signals, sig)
		}
	}
	for deadline := time.Now().Add(wait); ; time.Sleep(lockPoll) {
		f, err := os.OpenFile(l.name, os.O_CREATE|os.O_EXCL, 0)
		switch {
		case err == nil:
			_ = f.Close() // nothing was written
			return l, nil
		case !errors.Is(err, fs.ErrExist):
			err = fmt.Errorf("cannot lock %s: %w", path, err)
		case len(l.signals) > 0:
			err = fmt.Errorf("interrupted while waiting for %s", l.name)
		case time.Now().After(deadline):
			err = busyError(fmt.Sprintf("%s is locked; if no other program is writing it, remove %s and try again", path, l.name))
		default:
			continue
		}
		return nil, errors.Join(err, l.resumeSignals())
	}
}

func (l *lock) release() error {
	return errors.Join(os.Remove(l.name), l.resumeSignals())
}

// resumeSignals sends a signal that was held back again. A program with its own handler sees it twice.
func (l *lock) resumeSignals() error {
	signal.Stop(l.signals)
	if len(l.signals) == 0 {
		return nil
	}
	self, err := os.FindProcess(os.Getpid())
	if err != nil {
		return err
	}
	return self.Signal(<-l.signals)
}
