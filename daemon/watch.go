package daemon

import (
	"context"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"time"

	"kguard/internal/store/safefile"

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
		for _, path := range changed {
			w.note(path, due)
		}
		if len(due) > 0 && gathered == nil {
			gathered = time.After(gather)
		}
	}
}

// note adds to due the jobs of each name that is this path, is below it, or is its directory.
func (w *watcher) note(path string, due map[*job]bool) {
	below, dir := strings.TrimSuffix(path, "/")+"/", filepath.Dir(path)
	for _, name := range w.names {
		if name.path == path || name.path == dir || strings.HasPrefix(name.path, below) {
			w.stamps[name.path] = safefile.Stamp(name.path)
			for _, j := range name.jobs {
				due[j] = true
			}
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

// aim watches the nearest directory that exists of each name, and no other.
func (w *watcher) aim() {
	told := w.stamps
	w.names, w.stamps = nil, map[string]string{}
	dirs, kinds := map[string]bool{}, fileKinds{}
	for _, want := range w.wanted() {
		for _, name := range kinds.linkChain(want.path) {
			w.names = append(w.names, watched{name, want.jobs, want.mounted})
			stamp, known := told[name]
			if !known {
				stamp = safefile.Stamp(name)
			}
			w.stamps[name] = stamp
			dir := name
			for !kinds.of(dir).IsDir() {
				dir = filepath.Dir(dir)
			}
			dirs[dir] = true
			if dir == name {
				dirs[filepath.Dir(dir)] = true
			}
		}
	}
	for _, dir := range w.events.WatchList() {
		if !dirs[dir] {
			_ = w.events.Remove(dir) // it may be gone already
		}
		delete(dirs, dir)
	}
	var problems []problem
	for _, dir := range slices.Sorted(maps.Keys(dirs)) {
		if err := w.events.Add(dir); err != nil {
			problems = append(problems, problem{"cannot watch", dir, dir + " cannot be watched: " + err.Error()})
		}
	}
	w.incomplete = len(problems) > 0 || slices.ContainsFunc(w.names, func(name watched) bool { return name.mounted })
	w.journal.report("watch", problems)
}

// fileKinds has the type of each path that has been looked at, since many share their directories.
type fileKinds map[string]fs.FileMode

// of does not follow a link. A file that is missing counts as a plain one.
func (k fileKinds) of(path string) fs.FileMode {
	kind, known := k[path]
	if !known {
		if info, err := os.Lstat(path); err == nil {
			kind = info.Mode().Type()
		}
		k[path] = kind
	}
	return kind
}

// linkChain returns each symlink on the way to path, and then the file itself,
// all with no link in their directories. Any of them may be missing or be replaced.
func (k fileKinds) linkChain(path string) []string {
	path, _ = filepath.Abs(path)
	var chain []string
	for at, rest := "/", strings.Split(path, "/"); ; {
		if len(rest) == 0 || len(chain) == maxLinks {
			return append(chain, at)
		}
		next := filepath.Join(at, rest[0])
		rest = rest[1:]
		var target string
		if k.of(next) == fs.ModeSymlink {
			target, _ = os.Readlink(next) // it may be gone already
		}
		if target == "" {
			at = next
			continue
		}
		chain = append(chain, next)
		if filepath.IsAbs(target) {
			at = "/"
		}
		rest = append(strings.Split(target, "/"), rest...)
	}
}
