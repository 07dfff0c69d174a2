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
	"kguard/internal/kubeconfig"
	"kguard/internal/probe"
	"kguard/internal/prune"
	"kguard/internal/store"
)

// atOnce is gentle on EKS's rate limit and on memory. No one waits for a sweep.
const atOnce = 8

// sweeper is the job that prunes and refreshes: every cluster now and then, and
// sooner those that are in doubt.
type sweeper struct {
	*daemon
	job *job

	mu    sync.Mutex
	asked []cluster.Cluster

	nextSweep time.Time
	doubts    []doubt
	// suspects are those that the log has named, by server.
	suspects map[string]bool
}

// doubt is a cluster to check again, as when its name lingers in DNS after a destroy.
type doubt struct {
	cluster cluster.Cluster
	wait    backoff
	due     time.Time
	// blocked is set when only a kubeconfig stood in the way, so any change to one is worth a try.
	blocked bool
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
	for _, c := range s.asked {
		s.doubts = append(slices.DeleteFunc(s.doubts, func(d doubt) bool { return cluster.Same(d.cluster, c) }), doubt{cluster: c})
	}
	s.asked = nil
	s.mu.Unlock()

	// The wall clock, unlike Go's timers, goes on while a laptop sleeps.
	now := time.Now().Round(0)
	all := !now.Before(s.nextSweep)
	var due []doubt
	s.doubts = slices.DeleteFunc(s.doubts, func(d doubt) bool {
		if all || d.blocked || !now.Before(d.due) {
			due = append(due, d)
			return true
		}
		return false
	})
	if all {
		s.nextSweep = now.Add(s.settings.SweepInterval)
		s.store.ExpireTrash()
	}
	if all || len(due) > 0 {
		for _, paths := range s.lists() {
			s.sweep(ctx, paths, all, due)
		}
	}

	rest := min(time.Until(s.nextSweep), time.Minute)
	for _, d := range s.doubts {
		rest = min(rest, time.Until(d.due))
	}
	return max(rest, time.Millisecond)
}

func (s *sweeper) sweep(ctx context.Context, paths []string, all bool, due []doubt) {
	find := func(c cluster.Cluster) int {
		return slices.IndexFunc(due, func(d doubt) bool { return cluster.Same(d.cluster, c) })
	}
	p := prune.Pruner{
		Paths: paths, Store: s.store, Network: probe.New(s.settings.DNSServer),
		MayRun: s.settings.DaemonCredentialProcess, Unattended: true, AtOnce: atOnce,
	}
	spared, _ := s.store.Spared()
	findings, err := p.Survey(ctx, func(c cluster.Cluster) bool { return (all || find(c) >= 0) && !cluster.Has(spared, c) })
	if ctx.Err() != nil {
		return
	}
	if s.journal.outcome("cannot edit", "clusters of "+strings.Join(paths, ", "), err); err != nil {
		for _, d := range due {
			s.again(d, true)
		}
		if all {
			s.nextSweep = time.Now().Round(0).Add(min(s.settings.SweepInterval, 10*time.Second))
		}
		return
	}
	for _, f := range findings {
		if ctx.Err() != nil {
			return
		}
		err := s.act(p, f)
		s.journal.outcome("cannot edit", f.Name+" in "+strings.Join(paths, ", "), err)
		d := doubt{cluster: f.Cluster}
		i := find(f.Cluster)
		if i >= 0 {
			d = due[i]
		}
		unsettled := f.Action == prune.Suspect || f.Action == prune.Keep && (f.Signs.State != "" || f.Signs.Busy != "")
		if err != nil || unsettled && i >= 0 {
			s.again(d, err != nil)
		}
	}
}

// again schedules a doubt, until it would wait for the next sweep anyway.
func (s *sweeper) again(d doubt, blocked bool) {
	limit := s.settings.SweepInterval
	if blocked {
		limit = min(limit, 5*time.Minute)
	}
	wait := d.wait.next(limit)
	d.due, d.blocked = time.Now().Round(0).Add(wait), blocked
	if (blocked || wait < limit) && !slices.ContainsFunc(s.doubts, func(other doubt) bool { return cluster.Same(other.cluster, d.cluster) }) {
		s.doubts = append(s.doubts, d)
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
	_, err := p.Apply(f)
	switch {
	case errors.Is(err, prune.ErrSpared), errors.Is(err, kubeconfig.ErrChanged):
		return nil // someone else has had a later word on it
	case err != nil:
		return err
	case f.Action == prune.Refresh:
		s.journal.did("refreshed", f.Label(), name, signs)
	default:
		s.journal.did("pruned", f.Label(), name, slog.String("contexts", strings.Join(f.ContextNames(), ",")), signs)
	}
	return nil
}
