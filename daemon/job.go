package daemon

import (
	"context"
	"runtime/debug"
	"time"
)

// job is work that is done at the start, when it is woken, and when it asks to be.
type job struct {
	// do returns how long to rest, or 0 for until it is woken.
	do    func(context.Context) time.Duration
	woken chan struct{}
}

func newJob(do func(context.Context) time.Duration) *job {
	return &job{do: do, woken: make(chan struct{}, 1)}
}

func (j *job) wake() {
	select {
	case j.woken <- struct{}{}:
	default:
	}
}

func (j *job) loop(ctx context.Context) {
	for ctx.Err() == nil {
		began := time.Now()
		var alarm <-chan time.Time
		if rest := j.do(ctx); rest > 0 {
			alarm = time.After(rest)
		}
		if time.Since(began) > 100*time.Millisecond {
			debug.FreeOSMemory() // an idle program would keep it for minutes
		}
		select {
		case <-ctx.Done():
		case <-j.woken:
		case <-alarm:
		}
	}
}

// retrying returns a job that reports its problems under a name, and is done again for as long as it has any.
func (d *daemon) retrying(name string, do func(context.Context) []problem) *job {
	var retry backoff
	return newJob(func(ctx context.Context) time.Duration {
		problems := do(ctx)
		d.journal.report(name, problems)
		if len(problems) > 0 {
			return retry.next(time.Minute)
		}
		retry = 0
		return 0
	})
}

// backoff is a wait that starts at a second and doubles.
type backoff time.Duration

func (b *backoff) next(limit time.Duration) time.Duration {
	*b = backoff(min(max(2*time.Duration(*b), time.Second), limit))
	return time.Duration(*b)
}
