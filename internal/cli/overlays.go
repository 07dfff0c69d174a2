package cli

import (
	"kguard/internal/kubeconfig"
	"kguard/internal/kubeconfig/overlay"
	"kguard/internal/store"
)

// ownKubeconfigs returns the files for a command to change and record. The one by which exec or env
// steers is not among them, and unless this is a dry run it first hands them its entries.
func ownKubeconfigs(explicit string, dryRun bool) []string {
	overlays, paths := overlay.Dir(store.Open().OverlaysDir()), kubeconfig.Paths(explicit)
	if !dryRun {
		if err := overlays.Empty(paths); err != nil {
			note("warning: %s", err)
		}
	}
	return overlays.Own(paths)
}
