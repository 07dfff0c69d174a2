package verdict

import (
	"slices"
	"strings"

	"kguard/internal/cluster"
	"kguard/internal/refusal"
	"kguard/internal/route"
)

// Foresee is Judge before a run, which knows less than the run will. Where
// what it lacks could turn the verdict, it says so and is undecided.
func (c Case) Foresee(r route.Route) Verdict {
	t := c.try(r)
	if r.Adrift() && r.HasObjects {
		return t.adrift()
	}
	if because := t.unforeseeable(); because != "" {
		return Verdict{Route: r, Undecided: true, Because: because}
	}
	v := c.Judge(r)
	if because := t.doubt(v); because != "" {
		return Verdict{Route: v.Route, Line: v.Line, Undecided: true, Because: because, Protection: v.Protection}
	}
	return v
}

// adrift refuses a route that would lose its state, and that no request will ever bring before the table.
func (t *trial) adrift() Verdict {
	const fate = " has no cluster to go to, and would take its releases for gone"
	t.route.Guarded = false
	return Verdict{Route: t.route, Line: Alive, Because: "it" + fate, Refusal: &refusal.Refusal{
		Reason: refusal.NoSuchHost, Root: t.Root.Dir, Workspace: t.Root.Workspace, Summary: "provider " + t.route.Name + fate,
		Remedies: []refusal.Remedy{{Purpose: "to go on", Advice: "give it a kubeconfig or a host, and switch to the context of its releases"}},
	}}
}

// unforeseeable says why it is not known where the route leads.
func (t *trial) unforeseeable() string {
	switch r := t.route; {
	case r.Pending != "", r.Context.Pruned != "":
	case r.Through == route.ServiceAccount:
		return "it would use the pod's service account, and go to the pod's own cluster"
	case r.Unset() != "":
		return "it depends on " + r.Unset() + ", which has no value here"
	case !r.Target.Known() && r.Target.Alias == "":
		return "where it goes is known only once it runs"
	}
	return ""
}

// doubt says what could still turn a verdict.
func (t *trial) doubt(v Verdict) string {
	refused := v.Refusal != nil
	outsidePins := refused && v.Line == Pins && v.Refusal.Reason == refusal.WrongCluster
	switch {
	case refused && v.Refusal.Reason == refusal.WrongCluster && slices.ContainsFunc(distinctKnown(v.meant), t.incomparable):
		return v.Because + ", and it is not known whether that is " + t.target.Label()
	case v.Line <= Hint, t.Root == nil, outsidePins && (t.Root.Unread == nil || t.managesNone()), v.Line == Pins && t.Root.ExactPin && !refused:
	case t.Root.Unread != nil:
		return t.Root.Unread.Error()
	case refused && v.Refusal.Reason == refusal.UnknownTarget && t.Root.Gap() != nil && !t.route.Guarded:
		return v.Because
	case t.route.Guarded && t.awaitsProof(v):
		return "the run's first request will show whether its " + t.things() + " are there"
	case !t.route.Guarded && !refused && v.Line > Objects && t.route.HasObjects && len(t.forsaken()) > 0:
		return "its " + t.things() + " may be on " + t.list(t.forsaken()) + ", and no cluster was found to have them"
	}
	return ""
}

// managesNone reports whether the code alone shows that the target is no cluster of the root's own.
func (t *trial) managesNone() bool {
	source := t.route.Target.Source
	return len(t.Root.Creates) == 0 && t.Root.Unsure == nil && (source == "" || strings.Contains("."+source, ".data."))
}

// forsaken returns the clusters of state and memory to which no route leads, unless the target is among those too.
func (t *trial) forsaken() []cluster.Cluster {
	known := slices.Concat(t.Root.Stored, t.remembered())
	if t.is(known) {
		return nil
	}
	return slices.DeleteFunc(known, func(c cluster.Cluster) bool {
		return slices.ContainsFunc(t.Root.Routes(), func(r route.Route) bool { return cluster.Same(r.Target, c) })
	})
}

// incomparable reports whether c and the target are known in ways that cannot be set side by side.
func (t *trial) incomparable(c cluster.Cluster) bool {
	target := t.target
	if _, ok := t.described(c); ok {
		return false
	}
	return (c.Server == "" || target.Server == "") && (c.Name == "" || target.Name == "") &&
		(c.Source == "" || c.Source != target.Source) && (c.Server != "" || c.ARN != "")
}

// awaitsProof reports whether the plugin will ask for objects, and nothing recorded foretells the answer.
func (t *trial) awaitsProof(v Verdict) bool {
	if v.Line == Objects || v.Refusal != nil && v.Refusal.Reason == refusal.WrongCredentials {
		return false
	}
	routes := []route.Route{t.route}
	if t.route.Kind == route.Scripts {
		if v.Refusal == nil && v.Line <= Reads {
			return false
		}
		routes = t.Root.Routes()
	}
	if !slices.ContainsFunc(routes, func(r route.Route) bool { return len(r.Objects) > 0 && !r.Led.Known() }) {
		return false
	}
	// A proof of objects that are no longer in state says that someone has changed them since.
	outdated := slices.ContainsFunc(t.Root.Remembered, func(m cluster.Memory) bool {
		return m.Holds != nil && !slices.ContainsFunc(t.Root.Routes(), func(r route.Route) bool { return holdsAny(m, r) })
	})
	ambiguous := v.Refusal != nil && v.Refusal.Reason == refusal.AmbiguousTarget
	likely := slices.Concat(t.Root.Managed, t.remembered())
	for _, r := range t.Root.Routes() {
		if r.HasObjects && r.Led.Known() {
			likely = append(likely, r.Led)
		}
	}
	foretold := len(likely) > 0 && t.is(likely) == (v.Refusal == nil)
	return outdated || ambiguous || !foretold
}

// Intent is which clusters a root, or KGUARD_CLUSTER, means a client with no choice of its own to reach.
type Intent struct {
	Line    Line
	Because string
	// Clusters are each there once. They do not exist yet if Pending is set.
	Clusters []cluster.Cluster
	Pending  bool
	// Remember is what finding them has shown.
	Remember []cluster.Memory
}

const nowhere = "https://none.kguard.invalid"

// Intent asks the table what it would pass in place of a cluster that is nobody's.
func (c Case) Intent() Intent {
	t := &trial{Case: c, route: route.Route{Name: route.Scripts, Kind: route.Scripts}, target: cluster.Cluster{Server: nowhere}}
	if len(c.Named) > 0 || c.Root == nil {
		return t.intent(t.first(t.hint, t.bound))
	}
	facts := *c.Root
	facts.Applying, t.Root = false, &facts
	if facts.ExactPin {
		return t.intent(t.pins())
	}
	if i := slices.IndexFunc(facts.Routes(), func(r route.Route) bool { return r.Choice != route.ByCode && r.HasObjects }); i >= 0 {
		t.route = facts.Routes()[i]
	}
	by := t.first(t.objects, t.managed, t.reads, t.memory)
	if by.because == "" && t.route.Kind != route.Scripts {
		t.route = route.Route{Kind: route.Scripts}
		by = t.siblings()
	}
	if len(facts.Pins) > 0 {
		allowed := cluster.NewIndex(slices.Concat(facts.Pins, facts.Managed))
		if by.meant = slices.DeleteFunc(slices.Clone(by.meant), func(c cluster.Cluster) bool { return !allowed.Has(c) }); len(by.meant) == 0 {
			by = t.pins()
		}
	}
	return t.intent(by)
}

func (t *trial) intent(by ruling) Intent {
	return Intent{
		Line: by.line, Because: by.because, Clusters: cluster.Distinct(by.meant),
		Pending: by.reason == refusal.NotCreatedYet, Remember: by.remember,
	}
}
