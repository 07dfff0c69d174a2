package prune

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"kguard/internal/cluster"
	"kguard/internal/kubeconfig"
	"kguard/internal/store"
)

// ErrSpared is a cluster that the daemon leaves alone because the user restored it.
var ErrSpared = errors.New("it was restored")

// Apply removes or refreshes a finding's entry, and returns the entries that it
// removed, also when it fails part of the way through a list of files.
func (p Pruner) Apply(f Finding) ([]kubeconfig.Entry, error) {
	if f.Action == Refresh {
		_, err := kubeconfig.EditDefiner(p.Paths, kubeconfig.KindCluster, f.Name, func(d *kubeconfig.Document) error {
			if !d.Has(f.Name, f.Cluster) {
				return fmt.Errorf("cluster %q: %w", f.Name, ErrChanged)
			}
			return d.Refresh(f.Name, f.Signs.Successor)
		})
		return nil, err
	}
	record := store.Removal{Time: time.Now().UTC(), Cluster: f.Cluster.Identity(), Signs: f.Signs.String()}
	r := removal{paths: p.Paths, others: knownFiles(p.Store), name: f.Name, cluster: f.Cluster, kguard: p.Kguard}
	r.keep = func(entries []kubeconfig.Entry) error {
		if err := p.checkSpared(f.Cluster); err != nil {
			return err
		}
		record.Entries = union(entries, record.Entries)
		return p.Store.PutRemoval(record)
	}
	removed, err := r.run()
	if err != nil {
		return removed, err
	}
	// Neither of these records is worth failing for.
	_ = p.Store.SetSpared(f.Cluster, false)
	if f.Signs.Action() == Remove {
		f.Cluster.Behind = "" // all that a proxy stood for have gone with it
		p.forget(f.Cluster)
	}
	return removed, nil
}

func (p Pruner) checkSpared(c cluster.Cluster) error {
	if !p.Unattended {
		return nil
	}
	spared, err := p.Store.Spared()
	if cluster.Has(spared, c) {
		return ErrSpared
	}
	return err
}

// forget ends every root's memory of a cluster that is gone.
func (p Pruner) forget(c cluster.Cluster) {
	isGone := func(m cluster.Memory) bool { return m.Cluster.Server != "" && cluster.Same(m.Cluster, c) }
	for _, r := range p.Store.Roots() {
		if slices.ContainsFunc(r.Remembered, isGone) {
			_ = p.Store.ChangeRoot(r.Key, func(r *store.RootRecord) { r.Remembered = slices.DeleteFunc(r.Remembered, isGone) })
		}
	}
}

// union returns newer, and those of older that it has no version of.
func union(newer, older []kubeconfig.Entry) []kubeconfig.Entry {
	all := slices.Clone(newer)
	for _, e := range older {
		if !slices.ContainsFunc(newer, func(n kubeconfig.Entry) bool { return n.File == e.File && n.Kind == e.Kind && n.Name == e.Name }) {
			all = append(all, e)
		}
	}
	return all
}
