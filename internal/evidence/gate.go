package evidence

import (
	"os"

	"kguard/internal/verdict"
)

// Reread takes in this process's environment and the kubeconfigs again, once steering has changed them.
func (e *Evidence) Reread() {
	e.Kubeconfigs.forget()
	if root, _ := e.Root(); root != nil {
		root.Env = os.Environ()
	}
}

// WithoutDNS returns a network for a gate. An endpoint that is not found there proves
// nothing: the run may be about to create it again, or to read its new one.
func WithoutDNS(network verdict.Network) verdict.Network { return withoutDNS{network} }

type withoutDNS struct{ verdict.Network }

func (withoutDNS) NotFound(string) bool { return false }
