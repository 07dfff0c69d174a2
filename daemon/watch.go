package daemon

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"time"

	"kguard/internal/safefile"

	"github.com/fsnotify/fsnotify"
)

const (
	// gather is how long changes are collected before the jobs hear of them.
	gather = 50 * time.Millisecond
	// lookForChanges is how often the files themselves are looked at, where a watch may miss a change.
	lookForChanges = time.Second
	// maxLinks bounds a chain of symlinks, which may be a loop.
	maxLinks = 40
)

// watched is a file or a directory, and the jobs to wake when it changes.
type watched struct {
	path string
	jobs []*job
	// mounted is set for a file that can change with no event in its directory.
	mounted bool
}

// watcher watches directories, since a watch on a file ends when it is renamed over.
type watcher struct {
	events  *fsnotify.Watcher
	journal *journal
	wanted  func() []watched
	// names are what is wanted, under every name by which a change may be reported.
	names []watched
	// lossy is set for kqueue, which lists a directory that has changed and, with no error, stops at the
	// first entry that it may not open. incomplete is set while a change may come with no event at all.
	lossy, incomplete bool
	// stamps are the versions of the names that the jobs have been told of.
	stamps map[string]string
}

func newWatcher(journal *journal, wanted func() []watched) (*watcher, error) {
	events, err := fsnotify.NewWatcher()
	if err != nil {
		return nil, fmt.Errorf("cannot watch files: %w", err)
	}
	w := &watcher{events: events, journal: journal, wanted: wanted, lossy: runtime.GOOS == "darwin"}
	w.aim()
	return w, nil
}

func (w *watcher) loop(ctx context.Context) {
	defer w.events.Close()
	due := map[*job]bool{}
	var gathered, look <-chan time.Time
	for {
		if look == nil && (w.lossy || w.incomplete) {
			look = time.After(lookForChanges)
		}
		var changed []string
		select {
		case <-ctx.Done():
			return
		case event := <-w.events.Events:
			changed = []string{event.Name}
		case <-w.events.Errors:
			changed = []string{"/"} // events were lost, so anything may have
		case <-look:
			changed, look = w.unreported(), nil
		case <-gathered:
			// The watches move first, so that no change falls between them and the jobs.
			w.aim()
			for j := range due {
				j.wake()
			}
			clear(due)
			gathered = nil
			continue
		}
		for _, name := range w.names {
			if slices.ContainsFunc(changed, func(path string) bool { return within(name.path, path) || filepath.Dir(path) == name.path }) {
				w.stamps[name.path] = safefile.Stamp(name.path)
				for _, j := range name.jobs {
					due[j] = true
				}
			}
		}
		if len(due) > 0 && gathered == nil {
			gathered = time.After(gather)
		}
	}
}

// unreported returns the names that have changed with no event.
func (w *watcher) unreported() (changed []string) {
	for path, stamp := range w.stamps {
		if safefile.Stamp(path) != stamp {
			changed = append(changed, path)
		}
	}
	return changed
}

func within(path, dir string) bool {
	return path == dir || strings.HasPrefix(path, strings.TrimSuffix(dir, "/")+"/")
}

// aim watches the nearest directory that exists of each name, and no other.
func (w *watcher) aim() {
	told := w.stamps
	w.names, w.stamps = nil, map[string]string{}
	var dirs []string
	for _, want := range w.wanted() {
		for _, name := range linkChain(want.path) {
			w.names = append(w.names, watched{name, want.jobs, want.mounted})
			stamp, known := told[name]
			if !known {
				stamp = safefile.Stamp(name)
			}
			w.stamps[name] = stamp
			dir := name
			for !isDir(dir) {
				dir = filepath.Dir(dir)
			}
			if dirs = append(dirs, dir); dir == name {
				dirs = append(dirs, filepath.Dir(dir))
			}
		}
	}
	current := w.events.WatchList()
	for _, dir := range current {
		if !slices.Contains(dirs, dir) {
			_ = w.events.Remove(dir) // it may be gone already
		}
	}
	var problems []problem
	slices.Sort(dirs)
	for _, dir := range slices.Compact(dirs) {
		if slices.Contains(current, dir) {
			continue
		}
		if err := w.events.Add(dir); err != nil {
			problems = append(problems, problem{"cannot watch", dir, dir + " cannot be watched: " + err.Error()})
		}
	}
	w.incomplete = len(problems) > 0 || slices.ContainsFunc(w.names, func(name watched) bool { return name.mounted })
	w.journal.report("watch", problems)
}

func isDir(path string) bool {
	info, err := os.Lstat(path)
	return err == nil && info.IsDir()
}

// linkChain returns each symlink on the way to path, and then the file itself,
// all with no link in their directories. Any of them may be missing or be replaced.
func linkChain(path string) []string {
	path, _ = filepath.Abs(path)
	var chain []string
	for at, rest := "/", strings.Split(path, "/"); ; {
		if len(rest) == 0 || len(chain) == maxLinks {
			return append(chain, at)
		}
		next := filepath.Join(at, rest[0])
		rest = rest[1:]
		target, err := os.Readlink(next)
		if err != nil {
			at = next
			continue
		}
		if chain = append(chain, next); filepath.IsAbs(target) {
			at = "/"
		}
		rest = append(strings.Split(target, "/"), rest...)
	}
}
