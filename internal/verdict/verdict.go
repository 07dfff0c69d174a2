// Package verdict owns the rules that decide a token request. It asks for
// evidence through an interface and does no I/O of its own.
package verdict

import (
	"cmp"
	"errors"
	"slices"
	"sync"

	"kguard/internal/cluster"
	"kguard/internal/refusal"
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
	// Provider is the type of the provider that asks, if one does.
	Provider string
}

// Verdict is the outcome of a request.
type Verdict struct {
	Intent Intent
	// Refusal is nil when the request passes.
	Refusal *refusal.Refusal
	// Undecided is set in place of a verdict that only a real request can reach.
	Undecided bool

	// Remember and Forget are how a pass changes the root's memory.
	Remember *cluster.Memory
	Forget   []cluster.Cluster
}

// Judge decides a request. An error is bad input, which earns no token either.
func Judge(req Request, ev Evidence) (Verdict, error) {
	intent, err := Intend(ev)
	unknown, isUnknown := errors.AsType[*UnknownError](err)
	if err != nil && !isUnknown {
		return Verdict{}, err
	}
	j := &judging{req: req, ev: ev, intent: intent, root: intent.Root}
	j.target = sync.OnceValue(j.identify)
	intended := cluster.Has(intent.Clusters, req.Target)

	var v Verdict
	switch {
	case !req.Proxied && ev.NotFound(req.Target.Host()) && !j.providerHasProxy():
		return j.noSuchHost(), nil
	case isUnknown && !intended:
		return j.unknownTarget(unknown.Error()), nil
	case intent.Rule == None:
		return j.pass(), nil
	case req.Target.Server == "" && req.Target.Name == "":
		return j.noTarget(), nil
	case intended:
		v = j.pass()
	case j.root != nil && j.root.Unread:
		return Verdict{Intent: intent, Undecided: true}, nil
	case intent.Rule == AddOns:
		v = j.addOns()
	case j.underARN(intent.Clusters) || j.bornInThisRun():
		v = j.pass()
	case intent.Rule == Creates:
		return j.notCreatedYet(), nil
	default:
		return j.wrongCluster(""), nil
	}
	if v.Refusal == nil && j.signsForAnother() {
		return j.wrongCredentials(), nil
	}
	if intent.Rule == Managed && intent.several() {
		if p, ok := j.ambientCaller(); ok {
			return j.ambiguousTarget(p), nil
		}
	}
	return v, nil
}

// judging is one request on its way through the rules.
type judging struct {
	req    Request
	ev     Evidence
	intent Intent
	root   *RootFacts
	// target is the request's target, under the names that the user knows it by.
	target func() cluster.Cluster
}

func (j *judging) pass() Verdict { return Verdict{Intent: j.intent} }

func (j *judging) identify() cluster.Cluster {
	t := j.req.Target
	if t.Server == "" {
		return t
	}
	known, ok := cluster.Find(slices.Concat(j.intent.Clusters, j.intent.Expected), t)
	if !ok || known.Name == "" {
		contexts := j.ev.Contexts()
		if i := slices.IndexFunc(contexts, func(c Context) bool { return cluster.Same(c.Cluster, t) }); i >= 0 {
			known = contexts[i].Cluster
		}
	}
	t.Name, t.ARN, t.Alias = cmp.Or(known.Name, j.req.Signs), known.ARN, known.Alias
	t.Region = cmp.Or(t.EKSRegion(), known.EKSRegion())
	return t
}

// signsForAnother reports whether the token would be for another name than the
// server's. Only EKS's own endpoints take a token by name: Outposts go by an ID.
func (j *judging) signsForAnother() bool {
	return j.req.Signs != "" && j.req.Target.EKSHost() != "" && j.target().Name != j.req.Signs
}

// ambientCaller returns a configuration of the calling provider that has resources
// and names no cluster. A request does not say which configuration it comes from.
func (j *judging) ambientCaller() (Provider, bool) {
	if j.req.Provider != "" {
		declared, _ := j.ev.Declared()
		for _, p := range declared.Providers {
			if p.Type == j.req.Provider && p.Ambient && p.User != "" {
				return p, true
			}
		}
	}
	return Provider{}, false
}

// providerHasProxy covers a provider's own exec block, which reports no proxy.
func (j *judging) providerHasProxy() bool {
	if j.req.Provider == "" {
		return false
	}
	declared, _ := j.ev.Declared()
	return slices.ContainsFunc(declared.Providers, func(p Provider) bool { return p.Type == j.req.Provider && p.Proxied })
}
