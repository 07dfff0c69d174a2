// Package steering owns the small kubeconfigs by which one command or shell has a current context of its own.
// It moves what tools write to them into the user's own files.
package steering

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"k8s.io/client-go/tools/clientcmd/api"

	"kguard/internal/cache"
	"kguard/internal/kubeconfig"
	"kguard/internal/process"
	"kguard/internal/safefile"
)

// A Lead is a directory with a kubeconfig that goes first in KUBECONFIG and chooses the current context.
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

// copiesFile has a key for each cluster that was copied to the lead, to tell those from what tools write.
func (l Lead) copiesFile() string { return filepath.Join(string(l), "copies") }

func copyKey(name string, c *api.Cluster) string { return cache.Key(name + cache.Key(c)) }

// Leads is the directory of a user's leads.
type Leads string

// Own returns a list of kubeconfigs without the leads in it.
func (all Leads) Own(paths []string) []string {
	return slices.DeleteFunc(slices.Clone(paths), all.has)
}

func (all Leads) has(path string) bool { return filepath.Dir(filepath.Dir(path)) == string(all) }

// Lead returns one that lasts as long as its owner. name tells it from the owner's others.
func (all Leads) Lead(owner process.Process, name string) Lead {
	return Lead(filepath.Join(string(all), owner.ID()+"-"+name))
}

// Steer makes context the lead's current one, in front of the user's own files, whose paths are absolute.
func (l Lead) Steer(context string, home []string) error {
	if err := l.Collect(); err != nil {
		return err
	}
	index, err := kubeconfig.CachedIndex(home)
	if err != nil {
		return err
	}
	// The AWS CLI rewrites and switches the first file that has the cluster. Without these copies it would
	// switch every other shell, and leave the script that ran it where it was.
	var entries, keys []string
	for _, c := range index.Contexts {
		copied := &api.Cluster{Server: c.Cluster.Server, CertificateAuthorityData: c.Cluster.CA}
		if key := copyKey(c.ClusterEntry, copied); isAsAWSWrites(c) && !slices.Contains(keys, key) {
			keys = append(keys, key)
			entries = append(entries, fmt.Sprintf("\n- name: %s\n  cluster: %s", quote(c.ClusterEntry), quote(copied)))
		}
	}
	if err := errors.Join(put(l.homeFile(), strings.Join(home, "\n")), put(l.copiesFile(), strings.Join(keys, "\n"))); err != nil {
		return err
	}
	return put(l.Kubeconfig(), fmt.Sprintf("%scurrent-context: %s\ncontexts: []\nclusters: %s\n", preamble, quote(context), cmp.Or(strings.Join(entries, ""), "[]")))
}

// isAsAWSWrites reports whether a context's cluster entry is an endpoint and a CA under an ARN, and no tunnel.
func isAsAWSWrites(c kubeconfig.Context) bool {
	return c.ClusterEntry == c.Cluster.ARN && c.Cluster.Host() == c.Cluster.EKSHost() &&
		c.Cluster.TLSName == "" && c.ProxyURL == "" && len(c.Cluster.CA) > 0
}

// Blank writes a kubeconfig whose one context leads nowhere, and returns its path.
func (l Lead) Blank(context string) (string, error) {
	path := filepath.Join(string(l), "blank")
	return path, put(path, fmt.Sprintf("%scontexts:\n- {name: %s, context: {}}\nclusters: []\n", preamble, quote(context)))
}

// A lead's kubeconfig has every list, since the AWS CLI and gcloud reject a file that lacks one.
const preamble = "apiVersion: v1\nkind: Config\nusers: []\n"

func quote[T string | *api.Cluster](value T) []byte {
	quoted, _ := json.Marshal(value) // plain data always can be
	return quoted
}

// put replaces a lead's file in one step. It does not sync, since no process that reads it outlives a crash.
func put(path, text string) error {
	return safefile.WritePassing(path, []byte(text), untouched)
}

// Collect moves the entries that tools have written to the lead into the user's own files.
// There each takes the place of one of its name, as it would have with no lead.
func (l Lead) Collect() error {
	if info, err := os.Stat(l.Kubeconfig()); err != nil || info.ModTime().Equal(untouched) {
		return nil
	}
	return l.collect(false)
}

func (l Lead) collect(dropCopies bool) error {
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

// Empty leaves the leads in a list with nothing but their current context, so that none hides a change to the user's own files.
func (all Leads) Empty(paths []string) (err error) {
	for _, path := range paths {
		if _, statErr := os.Stat(path); statErr == nil && all.has(path) {
			err = errors.Join(err, Lead(filepath.Dir(path)).collect(true))
		}
	}
	return err
}

// moveEntries runs before the lead is saved without them, so that a failure loses none.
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
