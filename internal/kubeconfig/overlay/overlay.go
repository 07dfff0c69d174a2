// Package overlay owns the small kubeconfigs by which one command or shell has a current context of its own.
// It moves what tools write to them into the user's own files.
package overlay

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

	"kguard/internal/kubeconfig"
	"kguard/internal/process"
	"kguard/internal/store/cache"
	"kguard/internal/store/safefile"
)

// An Overlay is a directory with a kubeconfig that goes first in KUBECONFIG and chooses the current context.
// Tools write new entries to the first file, so it also knows the user's own files, where those belong.
type Overlay string

// Dir is the directory of a user's overlays.
type Dir string

// maxAlike is how many unwritten overlays with the same contents one owner gets, before they are handed out again.
// direnv asks very often, and nothing tells when a shell has stopped using one.
const maxAlike = 16

// unwritten is the time on a kubeconfig that no tool has written to.
var unwritten = time.Unix(1, 0)

// Kubeconfig is the file with the current context.
func (o Overlay) Kubeconfig() string { return filepath.Join(string(o), "config") }

// homeFile lists the user's own files.
func (o Overlay) homeFile() string { return filepath.Join(string(o), "home") }

// copiesFile has a key for each cluster that was copied to the overlay, to tell those from what tools write.
func (o Overlay) copiesFile() string { return filepath.Join(string(o), "copies") }

// seenFile has the fingerprints of the user's own entries as they were when it was made, and of those that it has given them.
func (o Overlay) seenFile() string { return filepath.Join(string(o), "seen") }

func copyKey(name string, c *api.Cluster) string { return cache.Key(name + cache.Key(c)) }

// Own returns a list of kubeconfigs without the overlays in it.
func (d Dir) Own(paths []string) []string {
	return slices.DeleteFunc(slices.Clone(paths), d.has)
}

func (d Dir) has(path string) bool { return filepath.Dir(filepath.Dir(path)) == string(d) }

// New writes an overlay that makes context the current one, in front of the user's own files,
// whose paths are absolute. It lasts at least as long as its owner.
func (d Dir) New(owner process.Process, context string, home []string) (Overlay, error) {
	for _, path := range append([]string{string(d)}, home...) {
		if strings.ContainsRune(path, os.PathListSeparator) {
			return "", fmt.Errorf("cannot set a context, since KUBECONFIG cannot hold a path with a colon: %s", path)
		}
	}
	o, err := d.write(owner, context, home)
	if err != nil {
		return "", fmt.Errorf("cannot set a context: %w", err)
	}
	return o, nil
}

func (d Dir) write(owner process.Process, context string, home []string) (Overlay, error) {
	index, err := kubeconfig.CachedIndex(home)
	if err != nil {
		return "", err
	}
	seen, err := fingerprints(home)
	if err != nil {
		return "", err
	}
	clusters, keys := clusterCopies(index.Contexts)
	config := fmt.Sprintf("%scurrent-context: %s\ncontexts: []\nclusters: %s\n", preamble, quote(context), clusters)
	prefix := owner.ID() + "-" + cache.Key(append([]string{config}, home...))[:16] + "-"
	if o, ok := d.spare(prefix); ok {
		return o, putLines(o.seenFile(), seen) // which dates the directory anew
	}
	if err := os.MkdirAll(string(d), 0o700); err != nil {
		return "", err
	}
	dir, err := os.MkdirTemp(string(d), prefix)
	if err != nil {
		return "", err
	}
	o := Overlay(dir)
	return o, errors.Join(
		putLines(o.homeFile(), home),
		putLines(o.copiesFile(), keys),
		putLines(o.seenFile(), seen),
		put(o.Kubeconfig(), config),
	)
}

// spare returns the overlay with that prefix that was handed out longest ago, if there are enough of them.
func (d Dir) spare(prefix string) (o Overlay, ok bool) {
	alike := slices.DeleteFunc(d.all(), func(o Overlay) bool {
		return !strings.HasPrefix(filepath.Base(string(o)), prefix) || !modified(o.Kubeconfig()).Equal(unwritten)
	})
	if len(alike) < maxAlike {
		return "", false
	}
	return slices.MinFunc(alike, func(a, b Overlay) int { return modified(string(a)).Compare(modified(string(b))) }), true
}

func (d Dir) all() (overlays []Overlay) {
	entries, _ := os.ReadDir(string(d)) // there may be none yet
	for _, entry := range entries {
		overlays = append(overlays, Overlay(filepath.Join(string(d), entry.Name())))
	}
	return overlays
}

// modified returns the zero time for a file that is missing.
func modified(path string) time.Time {
	info, err := os.Stat(path)
	if err != nil {
		return time.Time{}
	}
	return info.ModTime()
}

// clusterCopies returns the EKS clusters as a YAML list, and their keys. The AWS CLI rewrites and switches the first
// file that has the cluster. Without copies it would switch every other shell, and leave the script that ran it where it was.
func clusterCopies(contexts []kubeconfig.Context) (list string, keys []string) {
	var entries []string
	for _, c := range contexts {
		copied := &api.Cluster{Server: c.Cluster.Server, CertificateAuthorityData: c.Cluster.CA}
		if key := copyKey(c.ClusterEntry, copied); isAsAWSWrites(c) && !slices.Contains(keys, key) {
			keys = append(keys, key)
			entries = append(entries, fmt.Sprintf("\n- name: %s\n  cluster: %s", quote(c.ClusterEntry), quote(copied)))
		}
	}
	return cmp.Or(strings.Join(entries, ""), "[]"), keys
}

// isAsAWSWrites reports whether a context's cluster entry is an endpoint and a CA under an ARN, and no tunnel.
func isAsAWSWrites(c kubeconfig.Context) bool {
	return c.ClusterEntry == c.Cluster.ARN && c.Cluster.Host() == c.Cluster.EKSHost() &&
		c.Cluster.TLSName == "" && c.ProxyURL == "" && len(c.Cluster.CA) > 0
}

// Blank writes a kubeconfig whose one context leads nowhere, and returns its path.
func (o Overlay) Blank(context string) (string, error) {
	path := filepath.Join(string(o), "blank-"+cache.Key(context)[:16])
	return path, put(path, fmt.Sprintf("%scontexts:\n- {name: %s, context: {}}\nclusters: []\n", preamble, quote(context)))
}

// An overlay's kubeconfig has every list, since the AWS CLI and gcloud reject a file that lacks one.
const preamble = "apiVersion: v1\nkind: Config\nusers: []\n"

func quote[T string | *api.Cluster](value T) []byte {
	quoted, _ := json.Marshal(value) // plain data always can be
	return quoted
}

// lines returns none for a file that cannot be read.
func lines(path string) []string {
	data, _ := os.ReadFile(path)
	return strings.FieldsFunc(string(data), func(r rune) bool { return r == '\n' })
}

func putLines(path string, list []string) error { return put(path, strings.Join(list, "\n")) }

// put replaces an overlay's file in one step. It does not sync, since no process that reads it outlives a crash.
func put(path, text string) error {
	return safefile.WritePassing(path, []byte(text), unwritten)
}
