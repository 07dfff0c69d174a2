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
		plan := before[key]
		if plan == nil {
			plan = &schedule{paths: paths, interval: s.settings.SweepInterval}
		}
		s.schedules[key] = plan
		plan.ask(asked)
		if s.sweep(ctx, plan); ctx.Err() != nil {
			return 0
		}
		rest, problems = min(rest, plan.rest()), append(problems, plan.problems()...)
	}
	s.journal.report("sweep", problems)
	return max(rest, time.Millisecond)
}

func (s *sweeper) sweep(ctx context.Context, plan *schedule) {
	round, ok := plan.begin()
	if !ok {
		return
	}
	if round.all {
		s.store.ExpireTrash()
	}
	p := prune.Pruner{
		Paths: plan.paths, Store: s.store, Network: probe.New(s.settings.DNSServer),
		Kguard: s.self, MayRun: s.settings.DaemonCredentialProcess, Unattended: true, AtOnce: atOnce,
	}
	findings, err := p.Survey(ctx, round.covers)
	if plan.unreadable = err; err != nil {
		return
	}
	plan.end(round)
	for _, f := range findings {
		if ctx.Err() != nil {
			return
		}
		open := f.Action == prune.Suspect || f.Action == prune.Keep && (f.Signs.State != "" || f.Signs.Busy != "")
		if err := s.act(p, f); err != nil || open && slices.ContainsFunc(round.doubts, about(f.Cluster)) {
			plan.again(round, f, err)
		}
	}
}

func (s *sweeper) act(p prune.Pruner, f prune.Finding) error {
	name, signs := slog.String("cluster", f.Label()), slog.String("signs", f.Signs.String())
	if f.Action != prune.Suspect {
		delete(s.suspects, f.Cluster.Server)
	} else if !s.suspects[f.Cluster.Server] {
		s.suspects[f.Cluster.Server] = true
		s.journal.log.Info("suspect", name, signs)
	}
	if f.Action == prune.Keep || f.Action == prune.Suspect {
		return nil
	}
	removed, err := p.Apply(f)
	switch {
	case errors.Is(err, prune.ErrSpared), errors.Is(err, prune.ErrChanged):
		return nil // someone else has had a later word on it
	case err != nil:
		return err
	case f.Action == prune.Refresh:
		s.journal.did("refreshed", f.Label(), name, signs)
	case len(removed) > 0:
		s.journal.did("pruned", f.Label(), name, slog.String("contexts", strings.Join(f.ContextNames(), ",")), signs)
	}
	return nil
}
