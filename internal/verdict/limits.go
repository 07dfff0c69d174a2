package verdict

import (
	"slices"

	"kguard/internal/cluster"
	"kguard/internal/refusal"
	"kguard/internal/route"
)

// limits refuse a route whatever the table would say. They pass none.
func (t *trial) limits() ruling {
	return first(t.notPruned, t.hasTarget, t.alive, t.notRedirected, t.withinVariable, t.hasPin, t.withinPins, t.rightSigner, t.goesWhereMoved)
}

func (t *trial) notPruned() ruling {
	pruned := t.route.Context.Pruned
	if pruned == "" {
		return silent
	}
	by := refuse(Limit, refusal.NoSuchHost, "the current context was "+pruned+", which was pruned")
	by.refusal = new(refusal.Pruned(pruned))
	return by
}

// hasTarget refuses a Helm provider that would lose its state, and that would ask no plugin first.
func (t *trial) hasTarget() ruling {
	if !t.route.HasNoTarget() || !t.route.HasObjects {
		return silent
	}
	const fate = " has no cluster to go to, and would take its releases for gone"
	by := refuse(Limit, refusal.NoSuchHost, "it"+fate)
	by.refusal = &refusal.Refusal{
		Summary:  "provider " + t.route.Name + fate,
		Remedies: []refusal.Remedy{{Purpose: "to go on", Advice: "give it a kubeconfig or a host, and switch to the context of its releases"}},
	}
	return by
}

// alive refuses an endpoint that is not in DNS. Before a run, one from state or code proves
// nothing: the run may be about to create its cluster again, or to read its new endpoint.
func (t *trial) alive() ruling {
	r := t.route
	mayChange := !t.Run.Started && t.Root != nil && (r.Choice == route.ByCode || t.Root.Switches || len(t.Root.Creates) > 0 && r.Kind == route.Scripts)
	if r.Proxied || mayChange || t.target.Server == "" {
		return silent
	}
	if missing, _ := consult(t, t.NotInDNS, Need{Fact: DNS, Cluster: t.target, beforeRefusing: t.Run.Plans}); missing {
		return refuse(Limit, refusal.NoSuchHost, "its endpoint is not in DNS")
	}
	return silent
}

// notRedirected refuses the scripts of a run that has missed the shims, and so has a context that nobody chose for it.
func (t *trial) notRedirected() ruling {
	if t.Run.SwitchedFrom == "" || t.route.Kind != route.Scripts {
		return silent
	}
	by := refuse(Limit, refusal.AmbiguousTarget, "kguard exec has switched it from "+t.Run.SwitchedFrom)
	by.refusal = &refusal.Refusal{
		Summary:  "this run was started past kguard's shims, so its scripts have the context that kguard exec chose, and not " + t.Run.SwitchedFrom,
		Remedies: []refusal.Remedy{{Purpose: "to go on", Advice: "switch to the cluster that is meant, or name it with kguard exec --cluster"}},
	}
	return by
}

func (t *trial) withinVariable() ruling {
	if len(t.Limit) == 0 {
		return silent
	}
	return t.within(t.LimitFrom+" names", t.Limit)
}

func (t *trial) hasPin() ruling {
	if t.Root == nil || t.Root.RequiresPin == "" || len(t.Root.Pins) > 0 {
		return silent
	}
	return refuse(Limit, refusal.UnknownTarget, "this root has no pin, and "+t.Root.RequiresPin+" requires one")
}

// withinPins refuses what is neither pinned nor managed. A root whose code declares no cluster manages none, whatever its state.
func (t *trial) withinPins() ruling {
	root := t.Root
	switch {
	case root == nil || len(root.Pins) == 0:
		return silent
	case len(root.Declares) == 0 && root.CodeErr == nil:
		return t.within("this root is pinned to", root.Pins)
	case t.own():
		return silent
	case root.State == Unread && !t.pinned():
		t.unheld = "this root is pinned to " + t.list(root.Pins)
		return silent
	}
	by := t.within("this root is pinned to", root.Pins)
	if by.refuses() {
		by.meant = slices.Concat(root.Managed, by.meant)
	}
	return by
}

// within refuses a target that is none of these clusters. Where that cannot be told, it leaves a note for needsName.
func (t *trial) within(because string, clusters []cluster.Cluster) ruling {
	by := t.only(Limit, because, clusters...)
	if by.refuses() {
		return by
	}
	if t.goesSomewhere() && (by.isUnknown() || t.route.Tentative) {
		t.unheld = because + " " + t.list(clusters)
	}
	return silent
}

// goesWhereMoved refuses a run with --move in which nothing goes to that cluster.
func (t *trial) goesWhereMoved() ruling {
	move := t.Run.Move
	mayGo := func(r route.Route) bool {
		return r.Name != t.route.Name && r.Kind != route.Account && r.Kind != route.Cluster && (!r.Target.Known() || r.Tentative || cluster.Same(r.Target, move))
	}
	if !move.Known() || t.Run.Destroys || t.Root == nil || slices.ContainsFunc(t.Root.Routes, mayGo) {
		return silent
	}
	return t.within("--move names", []cluster.Cluster{move})
}

func (t *trial) rightSigner() ruling {
	if t.binds() && t.signsForAnother() {
		return refuse(Limit, refusal.WrongCredentials, "its token is for "+t.route.Signs)
	}
	return silent
}

// signsForAnother reports whether the token would be for another name than the
// server's. Only EKS's own endpoints take a token by name: Outposts go by an ID.
func (t *trial) signsForAnother() bool {
	return t.route.Signs != "" && t.target.EKSHost() != "" && t.target.Name != t.route.Signs
}

// goesSomewhere is false for a route that would dial localhost, and so can write to no cluster.
func (t *trial) goesSomewhere() bool { return t.route.Through != route.Nothing }
