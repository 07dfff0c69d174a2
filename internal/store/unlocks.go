package store

import (
	"slices"
	"time"

	"kguard/internal/cluster"
)

// Unlock opens a protected cluster to everyone for a while.
type Unlock struct {
	Cluster cluster.Cluster `json:"cluster"`
	Until   time.Time       `json:"until"`
}

func ended(u Unlock) bool { return !time.Now().Before(u.Until) }

// Unlocks returns those that last. A record that cannot be read unlocks nothing.
func (s Store) Unlocks() []Unlock {
	unlocks, _ := read[[]Unlock](s.path("unlocks.json"))
	return slices.DeleteFunc(unlocks, ended)
}

// Unlock replaces a cluster's unlock. One that has already ended locks it.
func (s Store) Unlock(u Unlock) error {
	return update(s.path("unlocks.json"), func(all *[]Unlock) {
		others := slices.DeleteFunc(*all, func(old Unlock) bool { return cluster.Same(old.Cluster, u.Cluster) })
		*all = slices.DeleteFunc(append(others, u), ended)
	})
}
