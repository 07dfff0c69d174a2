package cli

import (
	"kguard/internal/kubeconfig"
	"kguard/internal/kubeconfig/overlay"
	"kguard/internal/process"
	"kguard/internal/store"
)

// ownKubeconfigs returns the files for a command to change and record. The one by which exec or env
// steers is not among them, and unless this is a dry run it first hands them its entries.
func ownKubeconfigs(explicit string, dryRun bool) []string {
	overlays, paths := overlay.Dir(store.Open().OverlaysDir()), kubeconfig.Paths(explicit)
	own := overlays.Own(paths)
	if dryRun || len(own) == len(paths) {
		return own
	}
	self, _, err := process.Self()
	if err == nil {
		err = overlays.Empty(store.Open(), self, paths)
	}
	if err != nil {
		note("warning: %s", err)
	}
	return own
}
