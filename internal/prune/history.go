package prune

import (
	"context"
	"slices"
	"sync"
	"time"

	"kguard/internal/caller"
	"kguard/internal/cluster"
	"kguard/internal/store"
	"kguard/internal/terraform"
)

// stateDeadline bounds the wait for states that are being rewritten.
const stateDeadline = time.Second

// history is what the known roots have managed, and what they manage now.
type history struct {
	// seen has the clusters of all sightings, in their order.
	seen      *cluster.Index
	sightings []sighting
}

// sighting is a cluster that a root has been seen to manage.
type sighting struct {
	*store.Seen
	root *knownRoot
}

type knownRoot struct {
	*store.RootRecord
	running bool
	managed func() *cluster.Index
}

// readHistory reads each local state afresh. Any other is as it was last pulled.
func readHistory(ctx context.Context, records store.Store) history {
	ctx, cancel := context.WithTimeout(ctx, stateDeadline)
	defer cancel()
	all := records.Roots()
	roots := make([]knownRoot, len(all))
	for i := range all {
		r := &all[i]
		roots[i].RootRecord = r
		if r.StateFile == "" {
			continue
		}
		// A state that has the stamp of its record has been noted.
		if state, err := terraform.ReadStateFile(ctx, r.StateFile, r.State); err == nil && (state.Stamp == "" || state.Stamp != r.State.Stamp) {
			r.Note(state)
		}
	}
	// A run is looked for after its state was read, so that none slips in between.
	runs := caller.Runs()
	h := history{seen: &cluster.Index{}}
	for i := range roots {
		r := &roots[i]
		r.running = terraform.Locked(r.StateFile) || slices.ContainsFunc(runs, func(run *caller.Run) bool { return run.IsIn(r.Dir) })
		r.managed = sync.OnceValue(func() *cluster.Index { return cluster.NewIndex(r.State.Managed) })
		for j, seen := range r.Seen {
			h.seen.Add(seen.Cluster)
			h.sightings = append(h.sightings, sighting{&r.Seen[j], r})
		}
	}
	return h
}

// past is what the roots know of one cluster.
type past struct {
	// known is the cluster as a state last had it.
	known cluster.Cluster
	// left is a root that no longer manages it, if no other does. busy is a root of it that is running.
	left, busy string
	// successor is what has its ARN in the root that it left.
	successor cluster.Cluster
}

func (h history) of(c cluster.Cluster) past {
	var p past
	managed := false
	var r *knownRoot
	for i := range h.seen.Places(c) {
		seen := h.sightings[i]
		if seen.root == r {
			continue // a root's first sighting counts
		}
		r = seen.root
		p.known = seen.Cluster
		now, manages := r.managed().Find(c)
		switch {
		case r.running:
			p.busy = r.Home
		case manages && now.Server != "":
			managed = true
		case seen.Lineage != "" && r.State.Lineage == seen.Lineage && r.State.Serial > seen.Serial:
			p.left = r.Home
			if i := slices.IndexFunc(r.State.Managed, func(m cluster.Cluster) bool { return m.Addable() && m.ARN == seen.Cluster.ARN }); i >= 0 {
				p.successor = r.State.Managed[i]
			}
		}
	}
	if managed || p.busy != "" {
		p.left, p.successor = "", cluster.Cluster{}
	}
	return p
}
