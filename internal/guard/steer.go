package guard

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"kguard/internal/kubeconfig"
	"kguard/internal/process"
	"kguard/internal/safefile"
)

// A Lead is a directory with a kubeconfig that goes first in KUBECONFIG and holds only a current context.
// Tools write new entries to the first file, so it also knows the user's own files, where those belong.
type Lead string

// leadLifetime is how long a lead outlives its owner, for what that left running.
// Without its lead, a process would fall back on the user's own current context.
const leadLifetime = 7 * 24 * time.Hour

// untouched is the time on a lead's file that holds no entry.
var untouched = time.Unix(1, 0)

// Kubeconfig is the file with the current context.
func (l Lead) Kubeconfig() string { return filepath.Join(string(l), "config") }

func (l Lead) homeFile() string { return filepath.Join(string(l), "home") }

// Leads is the directory of a user's leads.
type Leads string

// Own returns a list of kubeconfigs without the leads in it.
func (all Leads) Own(paths []string) []string {
	return slices.DeleteFunc(slices.Clone(paths), func(path string) bool { return filepath.Dir(filepath.Dir(path)) == string(all) })
}

// Lead returns one that lasts as long as its owner. name tells it from the owner's others.
func (all Leads) Lead(owner process.Process, name string) Lead {
	return Lead(filepath.Join(string(all), owner.ID()+"-"+name))
}

// Steer makes context the lead's current one, in front of the user's own files, whose paths are absolute.
func (l Lead) Steer(context string, home []string) error {
	if err := l.Collect(); err != nil {
		return err
	}
	if err := safefile.WritePrivate(l.homeFile(), []byte(strings.Join(home, "\n"))); err != nil {
		return err
	}
	if err := safefile.WritePrivate(l.Kubeconfig(), emptyKubeconfig("current-context: %s\ncontexts: []", context)); err != nil {
		return err
	}
	return os.Chtimes(l.Kubeconfig(), untouched, untouched)
}

// Blank writes a kubeconfig whose one context leads nowhere, and returns its path.
func (l Lead) Blank(context string) (string, error) {
	path := filepath.Join(string(l), "blank")
	return path, safefile.WritePrivate(path, emptyKubeconfig("contexts:\n- {name: %s, context: {}}", context))
}

// emptyKubeconfig has every list, since the AWS CLI and gcloud reject a file that lacks one.
func emptyKubeconfig(format, context string) []byte {
	quoted, _ := json.Marshal(context) // a string always can be
	return fmt.Appendf(nil, "apiVersion: v1\nkind: Config\n"+format+"\nclusters: []\nusers: []\n", quoted)
}

// Collect moves the entries that tools have written to the lead into the user's own files.
// There each takes the place of one of its name, as it would have with no lead.
func (l Lead) Collect() error {
	if info, err := os.Stat(l.Kubeconfig()); err != nil || info.ModTime().Equal(untouched) {
		return nil
	}
	home, err := os.ReadFile(l.homeFile())
	if err == nil {
		_, err = kubeconfig.Edit(l.Kubeconfig(), func(d *kubeconfig.Document) error { return moveEntries(d, strings.Split(string(home), "\n")) })
	}
	if err != nil {
		return fmt.Errorf("the entries in %s stay there for now: %w", l.Kubeconfig(), err)
	}
	return nil
}

// moveEntries writes them to their new files first, so that a failure loses none.
func moveEntries(from *kubeconfig.Document, home []string) error {
	files, err := kubeconfig.ReadFiles(home)
	if err != nil {
		return err
	}
	moving := map[string][]kubeconfig.Parsed{}
	for _, kind := range []kubeconfig.Kind{kubeconfig.KindCluster, kubeconfig.KindUser, kubeconfig.KindContext} {
		for _, name := range from.Names(kind) {
			entry, err := from.Take(kind, name).Parse()
			if err != nil {
				return err
			}
			path := kubeconfig.FirstFile(home)
			if i := files.Definer(kind, name); i >= 0 {
				path = files[i].Path
			}
			moving[path] = append(moving[path], entry)
		}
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

// Collect collects from every lead, and removes those that have had their time.
func (all Leads) Collect() (err error) {
	entries, _ := os.ReadDir(string(all))
	for _, entry := range entries {
		l := Lead(filepath.Join(string(all), entry.Name()))
		if failure := l.Collect(); failure != nil {
			err = errors.Join(err, failure)
		} else if info, statErr := entry.Info(); statErr == nil && time.Since(info.ModTime()) > leadLifetime && !l.ownerLives() {
			_ = os.RemoveAll(string(l)) // it holds nothing
		}
	}
	return err
}

func (l Lead) ownerLives() bool {
	var pid int
	name := filepath.Base(string(l))
	_, _ = fmt.Sscanf(name, "%d-", &pid) // no process has the ID 0
	owner, err := process.Find(pid)
	return err == nil && strings.HasPrefix(name, owner.ID()+"-")
}
