// Package steering owns the small kubeconfigs by which one command or shell has a current context of its own.
// It moves what tools write to them into the user's own files.
package steering

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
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
