package verdict

import (
	"cmp"
	"slices"

	"kguard/internal/cluster"
	"kguard/internal/route"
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
	// Kind is the type of the provider that asks, route.Backend for Terraform itself, and "" for any other client.
	Kind string
}

// JudgeRequest judges the routes that a request may come from, since it does not say which it does.
// If some are known to lead to its target, all of those must pass. Otherwise any one will do.
func JudgeRequest(f *Facts, req Request) Verdict {
	asker := route.Route{Name: cmp.Or(req.Kind, route.Scripts), Kind: route.Scripts, Through: route.Unknown, Target: req.Target, Signs: req.Signs, Proxied: req.Proxied}
	t := newTrial(f, asker)
	if !req.Target.Known() && f.binds() && req.Kind != route.Backend {
		return t.verdict(unknown(Unchecked, "the client did not say which cluster it wants: run kguard install, or add --server URL to kguard token"))
	}
	leading, possible := t.routesOf(req.Kind)
	if req.Kind == route.Backend && len(leading) == 0 {
		rootless := *f // it reads another root's state
		rootless.Root, rootless.RootErr = nil, nil
		return Judge(&rootless, asker)
	}
	if len(leading)+len(possible) == 0 {
		return Judge(f, asker)
	}
	var verdicts []Verdict
	for _, r := range slices.Concat(leading, possible) {
		// A provider's own exec block reports no proxy.
		r.Target, r.Signs, r.Proxied = t.target, req.Signs, req.Proxied || r.Proxied
		r.Tentative, r.Frozen, r.Pending, r.Context.Pruned = false, false, "", ""
		if r.Through == route.Nothing {
			r.Through = route.Unknown // it has found a way that its code does not show
		}
		verdicts = append(verdicts, Judge(f, r))
	}
	decides := slices.IndexFunc(verdicts, func(v Verdict) bool { return (v.Outcome == Allow) == (len(leading) == 0) })
	decided := verdicts[max(decides, 0)]
	if decides < 0 || decided.Outcome != Allow {
		decided.Needs = nil
		for _, v := range verdicts {
			decided.Needs = append(decided.Needs, v.Needs...)
			if decided.Outcome == Allow && v.Route.Name != decided.Route.Name {
				decided.Remember = append(decided.Remember, v.Remember...)
			}
		}
	}
	return decided
}

// routesOf returns the routes of a kind that lead to the target or, if none does, those that may.
func (t *trial) routesOf(kind string) (leading, possible []route.Route) {
	if t.Root == nil || kind == "" {
		return nil, nil
	}
	var elsewhere []route.Route
	for _, r := range t.Root.Routes {
		expected := r.Target
		if passed := t.Run.Passed[r.Name].Target; passed.Known() && !t.is(r.Target) {
			expected = passed
		}
		switch {
		case r.Kind != kind:
		case t.is(expected):
			leading = append(leading, r)
		case !expected.Known() && r.Pending == "":
			possible = append(possible, r)
		case r.Tentative && r.Choice == route.ByCode:
			possible = append(possible, r) // its data source has found another
		default:
			// It has not gone where its code says, or the context has changed since it read that.
			r.Through, r.Inputs = route.Unknown, nil
			if r.Choice == route.ByCode {
				r.Choice = route.Uncertain
			}
			elsewhere = append(elsewhere, r)
		}
	}
	if len(leading) > 0 {
		return leading, nil
	}
	return nil, append(possible, elsewhere...)
}
