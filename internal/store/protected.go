package store

import (
	"context"
	"slices"

	"kguard/internal/cluster"
)

// Protected is a cluster that a protected name has been seen to stand for.
type Protected struct {
	Name    string          `json:"name"`
	Cluster cluster.Cluster `json:"cluster"`
}

// Protected returns all of those. A record that cannot be read has none.
func (s Store) Protected() []Protected {
	all, _ := read[[]Protected](s.path("protected.json"))
	return all
}

// KeepProtected adds one.
func (s Store) KeepProtected(p Protected) error {
	return update(s.path("protected.json"), func(all *[]Protected) { *all = append(*all, p) })
}

// ForgetProtected drops those of some names.
func (s Store) ForgetProtected(names []string) error {
	return update(s.path("protected.json"), func(all *[]Protected) {
		*all = slices.DeleteFunc(*all, func(p Protected) bool { return slices.Contains(names, p.Name) })
	})
}

type answer struct {
	Cluster cluster.Cluster `json:"cluster"`
	Yes     bool            `json:"yes"`
}

// AskOnce puts a question about a cluster to a person, unless the process with that ID has had their answer. Others wait for it.
func (s Store) AskOnce(ctx context.Context, id string, c cluster.Cluster, ask func() bool) bool {
	if unlock, err := lock(ctx, s.path("answers", id+".lock")); err == nil {
		defer unlock()
	}
	path := s.path("answers", id+".json")
	answers, _ := read[[]answer](path) // with no record, the question is only put again
	if i := slices.IndexFunc(answers, func(a answer) bool { return cluster.Same(a.Cluster, c) }); i >= 0 {
		return answers[i].Yes
	}
	yes := ask()
	expire(s.path("answers"), runLifetime)
	_ = write(path, append(answers, answer{c.Identity(), yes}))
	return yes
}
