package store

import (
	"time"

	"kguard/internal/cluster"
)

// runLifetime is longer than any run goes without asking for a token.
const runLifetime = 48 * time.Hour

// Passes returns the targets that a provider's process has had a token for.
func (s Store) Passes(provider string) ([]cluster.Cluster, error) {
	return read[[]cluster.Cluster](s.path("passes", provider+".json"))
}

// CanRecordPasses reports whether a pass of this provider would have been recorded.
func (s Store) CanRecordPasses(provider string) bool {
	return update(s.path("passes", provider+".json"), func(*[]cluster.Cluster) {}) == nil
}

// AddPass records that a provider's process has had a token for target.
func (s Store) AddPass(provider string, target cluster.Cluster) error {
	expire(s.path("passes"), runLifetime)
	return update(s.path("passes", provider+".json"), func(targets *[]cluster.Cluster) {
		*targets = cluster.Distinct(append(*targets, target))
	})
}
