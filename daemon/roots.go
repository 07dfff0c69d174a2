package daemon

import (
	"context"
	"maps"
	"path/filepath"
	"slices"
	"time"

	"kguard/config"
	"kguard/internal/caller"
	"kguard/internal/evidence"
	"kguard/internal/kubeconfig"
	"kguard/internal/route"
	"kguard/internal/store"
	"kguard/internal/store/safefile"
	"kguard/internal/terraform"
	"kguard/internal/verdict"
)

const (
	// The end of a run changes no file for certain, and with a remote state nor does its start.
	lookForEnd  = 200 * time.Millisecond
	lookForRuns = 15 * time.Second
)

// roots is the job that follows the known roots: their local states, and their runs.
type roots struct {
	*daemon
	job     *job
	sweeper *sweeper
	// records are the known roots, and listed is the version of their directory, if that stands for them.
	records []store.RootRecord
	listed  string
	// followed are the runs whose end is awaited.
	followed map[string]bool
	// stamps are the versions of the state files that were last read.
	stamps map[string]string
	// unsettled are the roots that have run or changed since their clusters were checked.
	unsettled map[string]bool
	// judged is what came of each current context for each run in progress.
	judged   map[meeting]*store.Warning
	warnings []store.Warning
}

// meeting is a run, and a context that is current during it.
type meeting struct{ run, context, server string }

func newRoots(d *daemon, s *sweeper) *roots {
	r := &roots{daemon: d, sweeper: s, stamps: map[string]string{}, unsettled: map[string]bool{}, judged: map[meeting]*store.Warning{}}
	r.job = newJob(r.run)
	return r
}

// lockInfo is the file that a run keeps beside a local state.
func lockInfo(stateFile string) string {
	return filepath.Join(filepath.Dir(stateFile), "."+filepath.Base(stateFile)+".lock.info")
}

func (r *roots) run(ctx context.Context) time.Duration {
	records := r.known()
	if len(records) == 0 {
		return 0
	}
	runs := slices.DeleteFunc(caller.Runs(), func(run *caller.Run) bool {
		return !slices.ContainsFunc(records, func(record store.RootRecord) bool { return run.IsIn(record.Dir) })
	})
	for _, record := range records {
		running := slices.ContainsFunc(runs, func(run *caller.Run) bool { return run.IsIn(record.Dir) })
		if r.noteState(ctx, &record) || running {
			r.unsettled[record.Key] = true
		}
		if r.unsettled[record.Key] && !running {
			delete(r.unsettled, record.Key)
			r.sweeper.check(record.Seen)
		}
	}
	r.follow(ctx, runs)
	r.warn(ctx, runs)
	return lookForRuns
}

// known returns the records. Each is written by a rename, so none has changed unless their directory has.
func (r *roots) known() []store.RootRecord {
	if dir := r.store.RootsDir(); r.listed == "" || r.listed != safefile.Stamp(dir) {
		began := time.Now()
		r.records, r.listed = r.store.Roots(), ""
		if stamp, ok := safefile.StampSince(dir, began); ok {
			r.listed = stamp
		}
	}
	return r.records
}

// follow has the job woken when any of these runs ends.
func (r *roots) follow(ctx context.Context, runs []*caller.Run) {
	before := r.followed
	r.followed = map[string]bool{}
	for _, run := range runs {
		r.followed[run.ID()] = true
		if !before[run.ID()] {
			go func() {
				for ctx.Err() == nil && run.Alive() {
					time.Sleep(lookForEnd)
				}
				r.job.wake()
			}()
		}
	}
}

// noteState reads a local state that has changed, and reports whether it had.
// Without this, a cluster made and destroyed with no request for a token would go unseen.
func (r *roots) noteState(ctx context.Context, record *store.RootRecord) bool {
	version := safefile.Stamp(record.StateFile)
	if version == r.stamps[record.Key] {
		return false
	}
	_, known := r.stamps[record.Key]
	r.stamps[record.Key] = version
	state, err := terraform.ReadStateFile(ctx, record.StateFile, record.State)
	if err == nil && state.Lineage != "" && !state.Equal(record.State) {
		record.Note(state)
		r.journal.recorded(r.store.ChangeRoot(record.Key, func(stored *store.RootRecord) { stored.Note(state) }))
		return true
	}
	return known
}

// warn says once, for each run, that a current context would be refused.
func (r *roots) warn(ctx context.Context, runs []*caller.Run) {
	maps.DeleteFunc(r.judged, func(m meeting, _ *store.Warning) bool { return !r.followed[m.run] })
	known := maps.Clone(r.judged)
	var warnings []store.Warning
	for _, run := range runs {
		for _, current := range currentContexts(run) {
			m := meeting{run.ID(), current.Name, current.Cluster.Server}
			if _, done := r.judged[m]; !done {
				r.judged[m] = r.judge(ctx, run, current)
			}
			if w := r.judged[m]; w != nil && !slices.Contains(warnings, *w) {
				warnings = append(warnings, *w)
			}
		}
	}
	if !slices.Equal(warnings, r.warnings) {
		r.warnings = warnings
		r.journal.update(func(d *store.Daemon) { d.Warnings = warnings })
	}
	for m, w := range r.judged {
		if w != nil && known[m] == nil {
			r.journal.log.Warn("would be refused", "root", w.Root, "context", w.Context, "reason", w.Reason, "summary", w.Summary)
		}
	}
}

// currentContexts returns the contexts that a run's providers and its kubectl would follow.
func currentContexts(run *caller.Run) []kubeconfig.Context {
	// A run with a hint of its own has an intent that the daemon does not share, and so may one whose environment is hidden.
	if !run.UsesProviders() || len(run.Env) == 0 || run.Env.Get("KGUARD_CLUSTER") != "" || run.Env.Get("KGUARD_TF_DIR") != "" {
		return nil
	}
	var contexts []kubeconfig.Context
	for _, paths := range kubeconfig.ListsOf(run.Env, run.Dir) {
		if files, err := kubeconfig.Load(paths); err == nil {
			if c, ok := files.Context(files.CurrentContext()); ok {
				contexts = append(contexts, c)
			}
		}
	}
	return contexts
}

// judge judges the routes that follow a current context or, in a root that shows none at all, a script that would.
func (r *roots) judge(ctx context.Context, run *caller.Run, current kubeconfig.Context) *store.Warning {
	if r.settings.Mode == config.Off {
		return nil
	}
	ev := evidence.OfRun(ctx, evidence.Setup{Settings: r.settings, Store: r.store}, run)
	verdicts, err := ev.Routes()
	if !slices.ContainsFunc(verdicts, func(v verdict.Verdict) bool { return v.Route.IsProvider() || v.Route.Kind == route.Scripts }) && err == nil {
		verdicts = make([]verdict.Verdict, 1)
		verdicts[0], err = ev.Context(current)
	}
	for _, v := range verdicts {
		if v.Route.Through == route.Unknown {
			v, err = ev.Context(current)
		}
		if err == nil && ctx.Err() == nil && v.Outcome == verdict.Refuse && v.Route.Through == route.CurrentContext && v.Route.Context.Name == current.Name {
			return &store.Warning{Root: v.Refusal.Root, Context: current.Name, Reason: v.Refusal.Reason, Summary: v.Refusal.Summary}
		}
	}
	return nil
}
