package evidence

import (
	"cmp"
	"context"
	"reflect"
	"slices"
	"time"

	"kguard/internal/cluster"
	"kguard/internal/route"
	"kguard/internal/store"
	"kguard/internal/store/safefile"
	"kguard/internal/terraform"
	"kguard/internal/verdict"
)

// Record keeps what the state now holds, for when it cannot be read, and what has been
// learned. A record never blocks a token, so its error is only worth a warning.
func (e *Evidence) Record(learned []cluster.Memory, forgotten []cluster.Cluster) error {
	r := e.read()
	if r.root == nil || e.Run.Tests {
		return nil
	}
	isNew := r.age == verdict.Fresh && !r.borrowed
	change := func(record *store.RootRecord) {
		if isNew {
			record.Note(r.state)
		}
		if r.stateCluster.Known() {
			record.StateCluster = r.stateCluster
		}
		record.Binary = cmp.Or(r.root.Binary(), record.Binary)
		record.Remembered = slices.DeleteFunc(slices.Clone(record.Remembered), func(m cluster.Memory) bool {
			return cluster.Has(forgotten, m.Cluster) || r.supersedes && m.FromSerial > r.state.Serial
		})
		for _, m := range learned {
			record.Remembered = remember(record.Remembered, m, r.state)
		}
	}
	next := r.record
	change(&next)
	if slices.EqualFunc(next.Remembered, r.record.Remembered, func(a, b cluster.Memory) bool { return reflect.DeepEqual(a, b) }) && (!isNew || r.isRecorded()) {
		return nil
	}
	err := e.Store.UpdateRoot(r.root, change)
	if err == nil {
		r.record = next
	}
	return err
}

// RecordVerdicts is Record for the gate. All but a proof counts only once the run, if it starts, has written its state.
func (e *Evidence) RecordVerdicts(verdicts []verdict.Verdict, starts bool) error {
	var learned []cluster.Memory
	var forgotten []cluster.Cluster
	for _, v := range verdicts {
		for _, m := range v.Remember {
			if m.Basis != cluster.Proved {
				m.FromSerial = e.read().state.Serial + 1
			}
			if starts || m.Basis == cluster.Proved {
				learned = append(learned, m)
			}
		}
		if starts {
			forgotten = append(forgotten, v.Forget...)
		}
	}
	e.read().supersedes = starts && e.May == Writing
	return e.Record(learned, forgotten)
}

// isRecorded reports whether the record has the root as it is, and is young enough.
func (r *reading) isRecorded() bool {
	was := r.record
	if was.Dir != r.root.Dir || cmp.Or(r.root.Binary(), was.Binary) != was.Binary || r.stateCluster.Known() && !cluster.Same(r.stateCluster, was.StateCluster) {
		return false
	}
	// Only of a state that is pulled does status show when it was read.
	if r.state.Stamp != "" {
		return r.state.Stamp == was.State.Stamp && r.state.Code == was.State.Code && time.Since(was.ReadAt) < 24*time.Hour
	}
	return cmp.Or(r.state.PulledAt, time.Now()).Sub(was.ReadAt) < time.Minute && r.state.Equal(was.State)
}

// remember adds m to a memory. A cluster keeps its best basis, and the proofs of objects that are still in state.
func remember(all []cluster.Memory, m cluster.Memory, state terraform.State) []cluster.Memory {
	objects, serial := state.Objects, state.Serial
	i := slices.IndexFunc(all, func(old cluster.Memory) bool { return cluster.Same(old.Cluster, m.Cluster) && old.FromSerial <= serial })
	switch {
	case m.Cluster.Server == "":
	case m.FromSerial > 0 && (i < 0 || m.Holds != nil):
		all = append(all, m)
	case i < 0:
		all = append(slices.DeleteFunc(all, func(old cluster.Memory) bool { return m.Cluster.ARN != "" && old.Cluster.ARN == m.Cluster.ARN }), m)
	case m.Holds != nil:
		all[i].Basis, all[i].Holds = m.Basis, slices.DeleteFunc(slices.Compact(slices.Sorted(slices.Values(slices.Concat(all[i].Holds, m.Holds)))), func(id string) bool {
			return !slices.ContainsFunc(objects, func(o route.Object) bool { return o.ID() == id })
		})
	case all[i].Basis == cluster.FirstUse:
		all[i].Basis = m.Basis
	}
	return all
}

// others returns the records of other states, with each local one as it is now.
func (e *Evidence) others(want func(store.RootRecord) bool) (others []store.RootRecord) {
	root := e.read().root
	for _, other := range e.Store.Roots() {
		if own, _ := root.Respelled(other.Home, other.StateFile); other.Key == root.ID || other.Key == own.ID || !want(other) {
			continue
		}
		if other.StateFile != "" {
			other.State = e.glance(other.StateFile, other.State)
		}
		others = append(others, other)
	}
	return others
}

// glance reads another's state, and does not wait for a run that is rewriting it.
func (e *Evidence) glance(path string, known terraform.State) terraform.State {
	ctx, cancel := context.WithTimeout(e.ctx, 100*time.Millisecond)
	defer cancel()
	if state, err := terraform.ReadStateFile(ctx, path, known); err == nil {
		return state
	}
	return known
}

func (e *Evidence) managedElsewhere(target cluster.Cluster) bool {
	return slices.ContainsFunc(e.others(func(store.RootRecord) bool { return true }), func(other store.RootRecord) bool {
		// An instance with no endpoint yet would match by its name alone.
		c, ok := cluster.Find(other.State.Managed, target)
		return ok && c.Server != ""
	})
}

// workspaceOn returns another workspace of the root that is on a cluster, or "".
func (e *Evidence) workspaceOn(target cluster.Cluster) string {
	root := e.read().root
	others := e.others(func(other store.RootRecord) bool { return safefile.SamePath(other.Home, root.Home) })
	for workspace, path := range root.LocalWorkspaces() {
		others = append(others, store.RootRecord{Workspace: workspace, State: e.glance(path, terraform.State{})})
	}
	for _, other := range others {
		remembers := slices.ContainsFunc(other.Remembered, func(m cluster.Memory) bool { return cluster.Same(m.Cluster, target) })
		if other.Workspace != root.Workspace && (remembers || cluster.Has(slices.Concat(other.State.Managed, other.State.Read), target)) {
			return other.Workspace
		}
	}
	return ""
}
