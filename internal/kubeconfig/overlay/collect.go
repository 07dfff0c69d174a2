package overlay

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"kguard/internal/kubeconfig"
	"kguard/internal/process"
)

// Collect moves the entries that tools have written to the overlay into the user's own files.
// There each takes the place of one of its name, as it would have with no overlay.
func (l Overlay) Collect() error {
	if info, err := os.Stat(l.Kubeconfig()); err != nil || info.ModTime().Equal(unwritten) {
		return nil
	}
	return l.collect(false)
}

func (l Overlay) collect(dropCopies bool) error {
	home, homeErr := os.ReadFile(l.homeFile())
	copies, err := os.ReadFile(l.copiesFile())
	if err = cmp.Or(homeErr, err); err == nil {
		_, err = kubeconfig.Edit(l.Kubeconfig(), func(d *kubeconfig.Document) error {
			var written []kubeconfig.Parsed
			for _, kind := range []kubeconfig.Kind{kubeconfig.KindCluster, kubeconfig.KindUser, kubeconfig.KindContext} {
				for _, name := range d.Names(kind) {
					if kind == kubeconfig.KindCluster && strings.Contains(string(copies), copyKey(name, d.Config.Clusters[name])) {
						if dropCopies {
							d.Take(kind, name)
						}
						continue
					}
					entry, err := d.Take(kind, name).Parse()
					if err != nil {
						return err
					}
					written = append(written, entry)
				}
			}
			return moveEntries(written, strings.Split(string(home), "\n"))
		})
	}
	if err != nil {
		return fmt.Errorf("the entries in %s stay there for now: %w", l.Kubeconfig(), err)
	}
	return nil
}

// Empty leaves the overlays in a list with nothing but their current context, so that none hides a change to the user's own files.
func (all Dir) Empty(paths []string) (err error) {
	for _, path := range paths {
		if _, statErr := os.Stat(path); statErr == nil && all.has(path) {
			err = errors.Join(err, Overlay(filepath.Dir(path)).collect(true))
		}
	}
	return err
}

// moveEntries runs before the overlay is saved without them, so that a failure loses none.
func moveEntries(written []kubeconfig.Parsed, home []string) error {
	if len(written) == 0 {
		return nil
	}
	files, err := kubeconfig.ReadFiles(home)
	if err != nil {
		return err
	}
	moving := map[string][]kubeconfig.Parsed{}
	for _, entry := range written {
		path := kubeconfig.FirstFile(home)
		if i := files.Definer(entry.Kind, entry.Name); i >= 0 {
			path = files[i].Path
		}
		moving[path] = append(moving[path], entry)
	}
	for path, entries := range moving {
		_, editErr := kubeconfig.Edit(path, func(d *kubeconfig.Document) error {
			for _, entry := range entries {
				if d.Defines(entry.Kind, entry.Name) {
					d.Take(entry.Kind, entry.Name)
				}
				d.Put(entry)
			}
			return nil
		})
		err = errors.Join(err, editErr)
	}
	return err
}

// Collect collects from every overlay, and removes those that have had their time.
func (all Dir) Collect() (err error) {
	entries, _ := os.ReadDir(string(all))
	for _, entry := range entries {
		l := Overlay(filepath.Join(string(all), entry.Name()))
		if failure := l.Collect(); failure != nil {
			err = errors.Join(err, failure)
		} else if info, statErr := entry.Info(); statErr == nil && time.Since(info.ModTime()) > lifetime && !l.ownerLives() {
			_ = os.RemoveAll(string(l)) // it holds nothing
		}
	}
	return err
}

func (l Overlay) ownerLives() bool {
	var pid int
	name := filepath.Base(string(l))
	_, _ = fmt.Sscanf(name, "%d-", &pid) // no process has the ID 0
	owner, err := process.Find(pid)
	return err == nil && strings.HasPrefix(name, owner.ID()+"-")
}

// lifetime is how long an overlay outlives its owner, for what that left running.
const lifetime = 7 * 24 * time.Hour
