package gate

import "kguard/internal/kubeconfig/overlay"

func (g *Gate) overlays() overlay.Dir { return overlay.Dir(g.Store.OverlaysDir()) }

// Collect moves what tools have written to any overlay into the user's own kubeconfig.
func (g *Gate) Collect() {
	if err := g.overlays().Collect(g.Store, g.Self); err != nil {
		g.Note("warning: %s", err)
	}
}
