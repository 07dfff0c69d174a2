package cli

import (
	"kguard/internal/kubeconfig"
	"kguard/internal/steering"
	"kguard/internal/store"
)

// ownKubeconfigs returns the files for a command to change and record. The one by which exec or env
// steers is not among them, and unless this is a dry run it first hands them its entries.
func ownKubeconfigs(explicit string, dryRun bool) []string {
	leads, paths := steering.Leads(store.Open().LeadsDir()), kubeconfig.Paths(explicit)
	if !dryRun {
		if err := leads.Empty(paths); err != nil {
			note("warning: %s", err)
		}
	}
	return leads.Own(paths)
}
