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

	mu       sync.Mutex
	problems map[string][]problem // by source
}

func newJournal(log *slog.Logger, records store.Store) *journal {
	return &journal{log: log, store: records, problems: map[string][]problem{}}
}

func (j *journal) begin() error {
	self, err := process.Find(os.Getpid())
	if err != nil {
		return err
	}
	return j.store.UpdateDaemon(func(d *store.Daemon) { *d = store.Daemon{PID: self.PID, Process: self.ID(), Last: d.Last} })
}

func (j *journal) update(change func(*store.Daemon)) { j.recorded(j.store.UpdateDaemon(change)) }

func (j *journal) recorded(err error) {
	if err != nil {
		j.log.Warn("cannot record", "error", err)
	}
}

// did reports a change to a kubeconfig.
func (j *journal) did(action, subject string, details ...slog.Attr) {
	j.update(func(d *store.Daemon) {
		d.Last = &store.Change{Time: time.Now().UTC(), Action: action, Subject: subject}
	})
	slog.New(j.log.Handler().WithAttrs(details)).Info(action)
}

// problem is a failure that lasts.
type problem struct{ message, subject, cause string }

const cannotEdit = "cannot edit"

// report replaces the problems of one source, and logs those that are new.
func (j *journal) report(source string, problems []problem) {
	j.mu.Lock()
	defer j.mu.Unlock()
	if slices.Equal(j.problems[source], problems) {
		return
	}
	known := slices.Concat(slices.Collect(maps.Values(j.problems))...)
	j.problems[source] = problems
	var causes []string
	for _, p := range slices.Concat(slices.Collect(maps.Values(j.problems))...) {
		causes = append(causes, p.cause)
	}
	slices.Sort(causes)
	j.update(func(d *store.Daemon) { d.Problems = slices.Compact(causes) })
	for _, p := range problems {
		if !slices.Contains(known, p) {
			j.log.Warn(p.message, "subject", p.subject, "error", p.cause)
		}
	}
}
