// Package verdict owns the rules that decide a token request. It asks for
// evidence through an interface and does no I/O of its own.
package verdict

import (
	"errors"

	"kguard/internal/cluster"
)

// Request is a request for a token.
type Request struct {
	// Target is the server and CA that the client will send the token to. With
	// no server known, it is the name and region that the command signs for.
	Target cluster.Cluster
	// Signs is the EKS name that the command signs for, if that is known.
	Signs string
	// Proxied is set when a proxy, not the client, resolves the server's name.
	Proxied bool
}

// Verdict is the outcome of a request.
type Verdict struct {
	Intent Intent
	// Refusal is nil when the request passes.
	Refusal *Refusal
}

// Judge decides a request. An error is bad input, which earns no token either.
func Judge(req Request, ev Evidence) (Verdict, error) {
	intent, err := Intend(ev)
	j := judging{req: req, ev: ev, intent: intent}
	unknown, isUnknown := errors.AsType[*UnknownError](err)
	if err != nil && !isUnknown {
		return Verdict{}, err
	}

	switch {
	case !req.Proxied && ev.NotFound(req.Target.Host()):
		return j.noSuchHost(), nil
	case isUnknown:
		return j.unknownTarget(unknown.Error()), nil
	case intent.Rule == None:
		return j.pass(), nil
	case req.Target.Server == "" && req.Target.Name == "":
		return j.noTarget(), nil
	case !cluster.Has(intent.Clusters, req.Target):
		return j.wrongCluster(), nil
	}
	return j.pass(), nil
}

// judging is one request on its way through the rules.
type judging struct {
	req    Request
	ev     Evidence
	intent Intent
}

func (j judging) pass() Verdict { return Verdict{Intent: j.intent} }
