package prune

import (
	"cmp"
	"fmt"
	"slices"

	"kguard/internal/cluster"
	"kguard/internal/kubeconfig"
	"kguard/internal/kubeconfig/guard"
	"kguard/internal/store"
)

// Restore undoes the latest removal of a context, or of a cluster of that name.
// conflicts are the entries that it left in the trash because a newer one has their name.
func Restore(records store.Store, paths []string, name string) (restored, conflicts []kubeconfig.Entry, err error) {
	trash, damaged := records.Trash()
	i := slices.IndexFunc(trash, func(r store.Removal) bool { return slices.Contains(Names(r.Entries, kubeconfig.KindContext), name) })
	if i < 0 {
		i = slices.IndexFunc(trash, func(r store.Removal) bool {
			return r.Cluster.Called(name) || slices.Contains(Names(r.Entries, kubeconfig.KindCluster), name)
		})
	}
	if i < 0 {
		return nil, nil, cmp.Or(damaged, fmt.Errorf("no context %q is in the trash; kguard restore lists what is", name))
	}
	// A prune that was cut short and then finished has left two records.
	latest := trash[i]
	parts := slices.DeleteFunc(trash, func(r store.Removal) bool {
		return r.Key != latest.Key && (r.Restored || !cluster.Same(r.Cluster, latest.Cluster))
	})
	entries := latest.Entries
	for _, part := range parts {
		entries = union(entries, part.Entries)
	}

	// The daemon must know before it sees the entries again.
	if err := records.Spare(latest.Cluster); err != nil {
		return nil, nil, err
	}
	if restored, conflicts, err = putBack(paths, entries); err == nil {
		err = guard.ReinstateAll(paths, Names(restored, kubeconfig.KindContext))
	}
	if err != nil || len(conflicts) > 0 {
		return restored, conflicts, err
	}
	for i := range parts {
		parts[i].Restored = true
	}
	_ = records.PutRemovals(parts) // only the listing shows it
	return restored, nil, nil
}

// Names returns the names of the entries of one kind.
func Names(entries []kubeconfig.Entry, kind kubeconfig.Kind) []string {
	var names []string
	for _, e := range entries {
		if e.Kind == kind && !slices.Contains(names, e.Name) {
			names = append(names, e.Name)
		}
	}
	return names
}
