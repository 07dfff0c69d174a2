package store

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"os"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"kguard/internal/cluster"
	"kguard/internal/kubeconfig"
	"kguard/internal/store/safefile"
)

const (
	// TrashLifetime is how long a removal can be undone.
	TrashLifetime = 90 * 24 * time.Hour
	keptSpared    = 1000
	// syncsAtOnce lets the file system commit many records in one wait for the disk.
	syncsAtOnce = 16
)

// Removal is what one prune took out of the kubeconfigs for one cluster.
type Removal struct {
	// Key is the name of the record.
	Key string `json:"-"`

	Time    time.Time          `json:"time"`
	Cluster cluster.Cluster    `json:"cluster"`
	Signs   string             `json:"signs"`
	Entries []kubeconfig.Entry `json:"entries"`
	// Restored is set once the entries have been put back.
	Restored bool `json:"restored,omitempty"`
}

// Trash returns the removals, newest first. With an error it still returns
// those that could be read.
func (s Store) Trash() ([]Removal, error) {
	var removals []Removal
	var failures []error
	for _, key := range s.keys("trash") {
		r, err := read[Removal](s.path("trash", key+".json"))
		r.Key = key
		if err != nil {
			failures = append(failures, err)
		} else if time.Since(r.Time) < TrashLifetime {
			removals = append(removals, r)
		}
	}
	slices.SortFunc(removals, func(a, b Removal) int { return b.Time.Compare(a.Time) })
	return removals, errors.Join(failures...)
}

// PutRemovals writes each removal in place of an earlier version of it. It returns once all are on disk.
func (s Store) PutRemovals(removals []Removal) error {
	removeStaleTemps(s.path("trash"))
	var writes errgroup.Group
	writes.SetLimit(syncsAtOnce)
	for _, r := range removals {
		writes.Go(func() error {
			// Named by its entries, a removal that fails and is tried again and again has one record.
			sum := sha256.Sum256(fmt.Appendf(nil, "%q", r.Entries))
			data, err := encode(r)
			if err != nil {
				return err
			}
			return safefile.WritePrivate(s.path("trash", cmp.Or(r.Key, hex.EncodeToString(sum[:16]))+".json"), data)
		})
	}
	if err := writes.Wait(); err != nil {
		return fmt.Errorf("cannot write the trash: %w", err)
	}
	// The kubeconfig may be on another file system, whose writes could outlast a crash that this one's do not.
	dir, err := os.Open(s.path("trash"))
	if err != nil {
		return err
	}
	defer dir.Close()
	return dir.Sync()
}

// ExpireTrash drops the removals that have reached their age.
func (s Store) ExpireTrash() {
	for _, key := range s.keys("trash") {
		path := s.path("trash", key+".json")
		if r, err := read[Removal](path); err == nil && time.Since(r.Time) > TrashLifetime {
			_ = os.Remove(path) // the next prune tries again
		}
	}
	expire(s.path("trash"), TrashLifetime)
	removeStaleTemps(s.path("trash"))
}

// Spared returns the clusters that were restored, which the daemon leaves alone.
func (s Store) Spared() ([]cluster.Cluster, error) {
	return read[[]cluster.Cluster](s.path("spared.json"))
}

// Spare records that the daemon is to leave c alone.
func (s Store) Spare(c cluster.Cluster) error {
	return update(s.path("spared.json"), func(all *[]cluster.Cluster) {
		*all = slices.DeleteFunc(*all, func(other cluster.Cluster) bool { return cluster.Same(other, c) })
		*all = append((*all)[max(len(*all)-keptSpared+1, 0):], c.Identity())
	})
}

// Unspare records that the daemon need not leave these clusters alone any more.
func (s Store) Unspare(clusters []cluster.Cluster) error {
	return update(s.path("spared.json"), func(all *[]cluster.Cluster) {
		*all = slices.DeleteFunc(*all, func(c cluster.Cluster) bool { return cluster.Has(clusters, c) })
	})
}
