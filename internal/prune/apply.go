package prune

import (
	"errors"
	"slices"
	"time"

	"kguard/internal/cluster"
	"kguard/internal/kubeconfig"
	"kguard/internal/store"
)

// ErrSpared is a cluster that the daemon leaves alone because the user restored it.
var ErrSpared = errors.New("it was restored")

// Outcome is what became of a finding.
type Outcome struct {
	Finding
	// Removed are the entries that went, also when it failed part of the way through a list of files.
	Removed []kubeconfig.Entry
	Err     error
}

// Apply removes or refreshes the entries of these findings together, and returns an outcome for each, in their order.
// One that fails does not hold up the others.
func (p Pruner) Apply(due []Finding) []Outcome {
	if len(due) == 0 {
		return nil
	}
	b := batch{paths: p.Paths, others: knownFiles(p.Store), kguard: p.Kguard, trash: p.Store.PutRemovals}
	if p.Unattended {
		b.spared = p.Store.Spared
	}
	for _, f := range due {
		b.add(f)
	}
	b.run()

	var outcomes []Outcome
	var removed, gone []cluster.Cluster
	for _, it := range b.items {
		outcomes = append(outcomes, it.Outcome)
		if it.Err != nil || it.Action == Refresh {
			continue
		}
		removed = append(removed, it.Cluster)
		if c := it.Cluster; it.Signs.Action() == Remove {
			c.Behind = "" // all that a proxy stood for have gone with it
			gone = append(gone, c)
		}
	}
	// Neither of these records is worth failing for.
	if len(removed) > 0 {
		_ = p.Store.Unspare(removed)
	}
	if len(gone) > 0 {
		p.forget(gone)
	}
	return outcomes
}

func (b *batch) add(f Finding) {
	record := store.Removal{Time: time.Now().UTC(), Cluster: f.Cluster.Identity(), Signs: f.Signs.String()}
	b.items = append(b.items, &item{Outcome: Outcome{Finding: f}, record: record})
}

// forget ends every root's memory of the clusters that are gone.
func (p Pruner) forget(gone []cluster.Cluster) {
	isGone := func(m cluster.Memory) bool {
		return m.Cluster.Server != "" && cluster.Has(gone, m.Cluster)
	}
	for _, r := range p.Store.Roots() {
		if slices.ContainsFunc(r.Remembered, isGone) {
			_ = p.Store.ChangeRoot(r.Key, func(r *store.RootRecord) { r.Remembered = slices.DeleteFunc(r.Remembered, isGone) })
		}
	}
}

func sameEntry(a, b kubeconfig.Entry) bool {
	return a.File == b.File && a.Kind == b.Kind && a.Name == b.Name
}

// union returns newer, and those of older that it has no version of.
func union(newer, older []kubeconfig.Entry) []kubeconfig.Entry {
	all := slices.Clone(newer)
	for _, e := range older {
		if !slices.ContainsFunc(newer, func(n kubeconfig.Entry) bool { return sameEntry(n, e) }) {
			all = append(all, e)
		}
	}
	return all
}
