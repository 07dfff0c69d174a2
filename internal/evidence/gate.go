package evidence

import "kguard/internal/verdict"

// WithoutDNS returns a network for a gate. An endpoint that is not found there proves
// nothing: the run may be about to create it again, or to read its new one.
func WithoutDNS(network verdict.Network) verdict.Network { return withoutDNS{network} }

type withoutDNS struct{ verdict.Network }

func (withoutDNS) NotFound(string) bool { return false }
