package daemon

import (
	"log/slog"
	"maps"
	"os"
	"slices"
	"sync"
	"time"

	"kguard/internal/process"
	"kguard/internal/store"
)

// journal says what the daemon does, in its log and in the record that status reads.
type journal struct {
	log   *slog.Logger
	store store.Store

	mu sync.Mutex
	// problems are the failures that last, by what they are about.
	problems map[string]string
}

func newJournal(log *slog.Logger, records store.Store) *journal {
	return &journal{log: log, store: records, problems: map[string]string{}}
}

func (j *journal) begin() error {
	self, err := process.Find(os.Getpid())
	if err != nil {
		return err
	}
	return j.store.UpdateDaemon(func(d *store.Daemon) { *d = store.Daemon{PID: self.PID, Process: self.ID(), Last: d.Last} })
}

func (j *journal) update(change func(*store.Daemon)) {
	if err := j.store.UpdateDaemon(change); err != nil {
		j.log.Warn("cannot record", "error", err)
	}
}

// did reports a change to a kubeconfig.
func (j *journal) did(action, subject string, details ...slog.Attr) {
	j.update(func(d *store.Daemon) { d.Last = &store.Deed{Time: time.Now().UTC(), Action: action, Subject: subject} })
	slog.New(j.log.Handler().WithAttrs(details)).Info(action)
}

// outcome reports a failure once, however often it repeats, and takes it back on success.
func (j *journal) outcome(message, subject string, err error) {
	j.mu.Lock()
	defer j.mu.Unlock()
	key, problem := message+" "+subject, ""
	if err != nil {
		problem = err.Error()
	}
	if j.problems[key] == problem {
		return
	}
	if j.problems[key] = problem; err == nil {
		delete(j.problems, key)
	}
	j.update(func(d *store.Daemon) { d.Problems = slices.Compact(slices.Sorted(maps.Values(j.problems))) })
	if err != nil {
		j.log.Warn(message, "subject", subject, "error", problem)
	}
}
