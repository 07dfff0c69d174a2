package daemon

import (
	"context"
	"errors"
	"log/slog"
	"slices"
	"strings"
	"sync"
	"time"

	"kguard/internal/cluster"
	"kguard/internal/probe"
	"kguard/internal/prune"
	"kguard/internal/store"
)

// atOnce is gentle on EKS's rate limit and on memory. No one waits for a sweep.
const atOnce = 8

// sweeper is the job that prunes and refreshes.
type sweeper struct {
	*daemon
	job *job

	mu    sync.Mutex
	asked []cluster.Cluster

	// schedules has one for each list of kubeconfigs.
	schedules map[string]*schedule
	// suspects are those that the log has named, by server.
	suspects map[string]bool
}

func newSweeper(d *daemon) *sweeper {
	s := &sweeper{daemon: d, suspects: map[string]bool{}}
	s.job = newJob(s.run)
	return s
}

// check has these clusters checked now.
func (s *sweeper) check(seen []store.Seen) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, one := range seen {
		s.asked = append(s.asked, one.Cluster)
	}
	s.job.wake()
}

func (s *sweeper) run(ctx context.Context) time.Duration {
	s.mu.Lock()
	asked := s.asked
	s.asked = nil
	s.mu.Unlock()

	// Go's timers stand still while a laptop sleeps, so no rest is long.
	rest := time.Minute
	var problems []problem
	before := s.schedules
	s.schedules = map[string]*schedule{}
	for _, paths := range s.lists() {
		key := strings.Join(paths, ", ")
		sched := before[key]
		if sched == nil {
			sched = &schedule{paths: paths, interval: s.settings.SweepInterval}
		}
		s.schedules[key] = sched
		sched.ask(asked)
		s.sweep(ctx, sched)
		if ctx.Err() != nil {
			return 0
		}
		rest = min(rest, sched.rest())
		problems = append(problems, sched.problems()...)
	}
	s.journal.report("sweep", problems)
	return max(rest, time.Millisecond)
}

func (s *sweeper) sweep(ctx context.Context, sched *schedule) {
	round, ok := sched.begin()
	if !ok {
		return
	}
	if round.all {
		s.store.ExpireTrash()
	}
	p := prune.Pruner{
		Paths: sched.paths, Store: s.store, Network: probe.New(s.settings.DNSServer),
		Kguard: s.self, MayRun: s.settings.DaemonCredentialProcess, Unattended: true, AtOnce: atOnce,
	}
	findings, err := p.Survey(ctx, round.covers)
	sched.unreadable = err
	if err != nil {
		return
	}
	sched.end(round)
	if ctx.Err() != nil {
		return
	}
	var due []prune.Finding
	for _, f := range findings {
		s.noteSuspect(f)
		open := f.Action == prune.Suspect || f.Action == prune.Keep && (f.Signs.State != "" || f.Signs.Busy != "")
		if f.Action == prune.Remove || f.Action == prune.Refresh {
			due = append(due, f)
		} else if open && slices.ContainsFunc(round.doubts, about(f.Cluster)) {
			sched.again(round, f, nil)
		}
	}
	for _, o := range p.Apply(due) {
		name, signs := slog.String("cluster", o.Label()), slog.String("signs", o.Signs.String())
		switch {
		case errors.Is(o.Err, prune.ErrSpared), errors.Is(o.Err, prune.ErrChanged): // someone else has had a later word on it
		case o.Err != nil:
			sched.again(round, o.Finding, o.Err)
		case o.Action == prune.Refresh:
			s.journal.did("refreshed", o.Label(), name, signs)
		case len(o.Removed) > 0:
			s.journal.did("pruned", o.Label(), name, slog.String("contexts", strings.Join(o.ContextNames(), ",")), signs)
		}
	}
}

// noteSuspect logs a cluster once when it becomes a suspect.
func (s *sweeper) noteSuspect(f prune.Finding) {
	if f.Action != prune.Suspect {
		delete(s.suspects, f.Cluster.Server)
	} else if !s.suspects[f.Cluster.Server] {
		s.suspects[f.Cluster.Server] = true
		s.journal.log.Info("suspect", slog.String("cluster", f.Label()), slog.String("signs", f.Signs.String()))
	}
}
