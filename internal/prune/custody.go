package prune

import (
	"slices"
	"time"

	"kguard/internal/cluster"
	"kguard/internal/kubeconfig"
	"kguard/internal/kubeconfig/guard"
	"kguard/internal/store"
)

// Custody has a secret that no user of its own file needs kept for the other known kubeconfigs, or else put in the trash.
func Custody(records store.Store, paths []string) guard.Custody {
	return guard.Custody{
		Borrowed: func() (map[string]bool, error) {
			others, err := kubeconfig.ReadFiles(knownFiles(records, paths...))
			return borrowed(others, kubeconfig.KindUser), err
		},
		Trash: func(user kubeconfig.Entry) error {
			return records.PutRemovals([]store.Removal{{
				Time: time.Now().UTC(), Cluster: cluster.Cluster{Alias: user.Name}, Entries: []kubeconfig.Entry{user},
				Signs: "the secret of a user that was deleted, or given a command",
			}})
		},
	}
}

// knownFiles returns paths, and every other kubeconfig that the user is known to have.
func knownFiles(records store.Store, paths ...string) []string {
	covered, _ := records.Covered()
	return slices.Concat(paths, covered, kubeconfig.Paths(""), kubeconfig.ProviderPaths())
}
