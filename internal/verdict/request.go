package verdict

import (
	"cmp"
	"slices"

	"kguard/internal/cluster"
	"kguard/internal/refusal"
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
	// Provider is the type of the provider that asks, if one does.
	Provider string
}

// Request judges the routes that a request may come from, since it does not say which it does.
// If some are known to lead to its target, all of those must pass. Otherwise any one will do.
func (c Case) Request(req Request) Verdict {
	scripts := route.Route{Name: route.Scripts, Kind: route.Scripts, Through: route.Unknown, Target: req.Target, Signs: req.Signs, Proxied: req.Proxied}
	t := c.try(scripts)
	if !req.Target.Known() && c.binds() {
		const because = "the client did not say which cluster it wants: run kguard install, or add --server URL to kguard token"
		return t.verdict(refuse(Unchecked, refusal.UnknownTarget, because))
	}
	leading, possible := t.routesOf(req.Provider)
	if len(leading)+len(possible) == 0 {
		scripts.Name = cmp.Or(req.Provider, scripts.Name)
		return c.Judge(scripts)
	}
	var verdicts []Verdict
	for _, r := range slices.Concat(leading, possible) {
		// A provider's own exec block reports no proxy.
		r.Target, r.Signs, r.Proxied, r.Context.Pruned = t.target, req.Signs, req.Proxied || r.Proxied, ""
		v := c.Judge(r)
		if refused := v.Refusal != nil; refused == (len(leading) > 0) {
			return v
		}
		verdicts = append(verdicts, v)
	}
	for _, v := range verdicts[1:] {
		verdicts[0].Remember = append(verdicts[0].Remember, v.Remember...)
	}
	return verdicts[0]
}

// routesOf returns the routes of a kind that lead to the target or, if none does, those that may.
func (t *trial) routesOf(kind string) (leading, possible []route.Route) {
	if t.Root == nil || kind == "" {
		return nil, nil
	}
	var elsewhere []route.Route
	for _, r := range t.Root.Routes() {
		switch {
		case r.Kind != kind:
		case r.Target.Known() && t.is([]cluster.Cluster{r.Target}):
			leading = append(leading, r)
		case r.Target.Known():
			// It has not gone where its code says, or the context has changed since it read that.
			if r.Through, r.Inputs = route.Unknown, nil; r.Choice == route.ByCode {
				r.Choice = route.Uncertain
			}
			elsewhere = append(elsewhere, r)
		default:

			possible = append(possible, r)
		}
	}
	switch {
	case len(leading) > 0:
		return leading, nil
	case len(possible) > 0:
		return nil, possible
	}
	return nil, elsewhere
}
