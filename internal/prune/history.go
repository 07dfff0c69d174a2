package prune

import (
	"context"
	"slices"
	"time"

	"kguard/internal/caller"
	"kguard/internal/cluster"
	"kguard/internal/store"
	"kguard/internal/terraform"
)

// stateDeadline bounds the wait for states that are being rewritten.
const stateDeadline = time.Second

// history is what the known roots have managed, and what they manage now.
type history []knownRoot

type knownRoot struct {
	store.RootRecord
	running bool
}

// readHistory reads each local state afresh. Any other is as it was last pulled.
func readHistory(ctx context.Context, records store.Store) history {
	ctx, cancel := context.WithTimeout(ctx, stateDeadline)
	defer cancel()
	var h history
	for _, r := range records.Roots() {
		if r.StateFile != "" {
			if state, err := terraform.ReadStateFile(ctx, r.StateFile, r.State); err == nil {
				r.Note(state)
			}
		}
		h = append(h, knownRoot{RootRecord: r})
	}
	// A run is looked for after its state was read, so that none slips in between.
	runs := caller.Runs()
	for i, r := range h {
		h[i].running = terraform.Locked(r.StateFile) || slices.ContainsFunc(runs, func(run *caller.Run) bool { return run.IsIn(r.Dir) })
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
	for _, r := range h {
		i := slices.IndexFunc(r.Seen, func(s store.Seen) bool { return cluster.Same(s.Cluster, c) })
		if i < 0 {
			continue
		}
		seen := r.Seen[i]
		p.known = seen.Cluster
		now, manages := cluster.Find(r.State.Managed, c)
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
