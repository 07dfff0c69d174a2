// Package daemon owns the watch loop. It prunes, refreshes and guards as files
// change, and shares nothing with the plugin but the records.
package daemon

import (
	"cmp"
	"context"
	"log/slog"
	"os"
	"slices"
	"sync"

	"kguard/config"
	"kguard/internal/kubeconfig"
	"kguard/internal/kubeconfig/overlay"
	"kguard/internal/process"
	"kguard/internal/store"
	"kguard/internal/store/safefile"
)

// Options are the arguments of `kguard daemon`.
type Options struct {
	// Kubeconfig replaces the files that kubectl reads by default.
	Kubeconfig string
	// Log is where the daemon says what it does. Nil is slog's default.
	Log *slog.Logger
}

// daemon is what the jobs share.
type daemon struct {
	settings config.Settings
	store    store.Store
	// paths are the files that kubectl reads.
	paths   []string
	journal *journal
	// self is the kguard that entries are to run.
	self string
}

// Run works until ctx ends. It fails only if it cannot start.
func Run(ctx context.Context, opts Options) error {
	settings, err := config.Load()
	if err != nil {
		return err
	}
	self, _, err := process.Self()
	if err != nil {
		return err
	}
	d := &daemon{settings: settings, store: store.Open(), self: self}
	d.paths = d.overlays().Own(kubeconfig.Paths(opts.Kubeconfig))
	unlock, err := d.store.LockDaemon(ctx)
	if err != nil {
		return err
	}
	defer unlock()
	log := cmp.Or(opts.Log, slog.Default())
	d.journal = newJournal(log, d.store)
	if err := d.journal.begin(); err != nil {
		return err
	}

	// Each job has a goroutine of its own, so that a slow network never holds up a guard.
	sweeper := newSweeper(d)
	guarding := d.retrying("guard", d.guardAll)
	collecting := d.retrying("collect", d.collect)
	roots := newRoots(d, sweeper).job
	watcher, err := newWatcher(d.journal, func() []watched { return d.watched(guarding, collecting, roots, sweeper.job) })
	if err != nil {
		return err
	}
	log.Info("started", "pid", os.Getpid(), "kubeconfigs", slices.Concat(d.lists()...))

	var jobs sync.WaitGroup
	for _, j := range []*job{guarding, collecting, roots, sweeper.job} {
		jobs.Go(func() { j.loop(ctx) })
	}
	watcher.loop(ctx)
	jobs.Wait()
	log.Info("stopped")
	return nil
}

func (d *daemon) overlays() overlay.Dir { return overlay.Dir(d.store.OverlaysDir()) }

// lists returns kubectl's files as one list, and each other known kubeconfig as its own.
func (d *daemon) lists() [][]string {
	lists := [][]string{d.paths}
	covered, _ := d.store.Covered()
	for _, path := range slices.Concat(kubeconfig.ProviderPaths(), covered) {
		if known := slices.Concat(lists...); !slices.Contains(known, path) && !safefile.Includes(known, path) {
			lists = append(lists, []string{path})
		}
	}
	return lists
}

// watched returns the files whose changes give each job work.
func (d *daemon) watched(guarding, collecting, roots, sweep *job) []watched {
	var all []watched
	watch := func(path string, jobs ...*job) { all = append(all, watched{path: path, jobs: jobs}) }
	watch(d.store.CoveredFile(), guarding)
	watch(d.store.RootsDir(), roots)
	watch(d.store.OverlaysDir(), collecting)
	for _, path := range d.overlays().InUse() {
		watch(path, collecting)
	}
	for _, path := range slices.Concat(d.lists()...) {
		all = append(all, watched{path, []*job{guarding, roots, sweep}, safefile.IsMounted(path)})
		watch(path+".lock", guarding, sweep)
	}
	for _, r := range d.store.Roots() {
		if _, err := os.Stat(r.Dir); err == nil && r.StateFile != "" {
			watch(r.StateFile, roots)
			watch(lockInfo(r.StateFile), roots)
		}
	}
	return all
}
