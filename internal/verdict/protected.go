package verdict

import (
	"cmp"
	"slices"

	"kguard/internal/cluster"
	"kguard/internal/refusal"
	"kguard/internal/route"
)

// A sentence has the words on each side of a protected cluster's name, which is looked up only for a refusal.
type sentence struct{ before, after string }

// deliberate has what the table has passed take the deliberate step, where it could do harm on a protected cluster.
func (t *trial) deliberate(by ruling) ruling {
	switch {
	case !t.Protects || !by.passes() || by.line == Later || t.Run.Harmless || !t.goesSomewhere():
		return by
	case t.Root == nil || t.Run.Person:
		return t.needsStep(by, t.target, sentence{after: " is protected, and this command is not known only to read"})
	case t.Run.Looks && !by.unverified && !by.unchosen:
		if t.protection(t.target).Protected && by.line != Objects {
			by.remember = nil // a plan must not make the first write a second one
		}
		return by
	case by.moves:
		by = t.needsStep(by, t.target, sentence{"this run moves a stack to ", ", which is protected"})
		return t.needsStep(by, t.home(), sentence{"this run moves a stack away from ", ", which is protected"})
	case t.Run.Destroys && t.route.HasObjects:
		return t.needsStepUnlessRuledOut(by, sentence{"this run destroys the " + t.things() + " of " + t.subject(t.route) + " on ", ", which is protected: " + t.route.Listed()})
	case t.Run.Destroys && t.route.Kind == route.Scripts:
		return t.needsStepUnlessRuledOut(by, sentence{"this destroy may run scripts on ", ", which is protected"})
	case t.isFirstWrite(by):
		by = t.needsStepUnlessRuledOut(by, sentence{t.subject(t.route) + " goes to ", ", which is protected, and nothing shows that this root is meant for it"})
		by.firstWrite = true
	}
	return by
}

// isFirstWrite reports whether nothing but the code, or the context, connects the state with the target. Code gets copied.
func (t *trial) isFirstWrite(by ruling) bool {
	root := t.Root
	hasObjectsThere := func(r route.Route) bool { return r.HasObjects && (t.is(r.Previous) || t.is(r.Target)) }
	wasWritten := func(m cluster.Memory) bool { return m.Basis != cluster.FirstUse && t.is(m.Cluster) }
	switch {
	case by.line == Gate || by.line == Objects || by.line == Stored || t.own():
		return false
	case len(cluster.Distinct(root.Pins)) == 1 && t.pinned():
		return false
	}
	return !t.is(root.Stored...) && !t.anyRoute(hasObjectsThere) && !slices.ContainsFunc(root.Remembered, wasWritten)
}

// needsStepUnlessRuledOut is needsStep for a target that may have no name.
func (t *trial) needsStepUnlessRuledOut(by ruling, because sentence) ruling {
	target := t.target
	if !target.Known() || t.route.Tentative {
		if home := t.home(); home.Known() || !target.Known() {
			target = home
		}
	}
	if target.Known() && !t.protection(target).Unsure {
		return t.needsStep(by, target, because)
	}
	if pins := t.Root.Pins; len(pins) > 0 && !slices.ContainsFunc(pins, t.isLocked) || t.creates() {
		return by
	}
	return t.leftToPlugin(unknown(by.line, "it is not known whether "+t.label()+" is one of the protected"))
}

// needsStep takes back a pass if a cluster is protected, and nobody has typed its name or unlocked it.
func (t *trial) needsStep(by ruling, c cluster.Cluster, because sentence) ruling {
	if !by.passes() || !t.protection(c).Protected {
		return by
	}
	if !t.isLocked(c) {
		// The step has been taken, so the next write is no first one.
		for i, m := range by.remember {
			if m.Basis == cluster.FirstUse && cluster.Has(t.Run.Typed, c) {
				by.remember[i].Basis = cluster.Declares
			}
		}
		return by
	}
	as := t.protection(c).As
	c = t.identify(c, "")
	c.Name, c.ARN = cmp.Or(c.Name, as.Name), cmp.Or(c.ARN, as.ARN)
	by = refuse(by.line, refusal.Protected, because.before+c.Label()+because.after)
	by.locked = c
	return by
}

func (t *trial) isLocked(c cluster.Cluster) bool {
	p := t.protection(c)
	return p.Protected && p.UnlockedUntil.IsZero() && !cluster.Has(t.Run.Typed, c)
}

// home is where the route's objects are, as far as state, memory or the user's contexts show.
func (t *trial) home() cluster.Cluster {
	if t.route.Previous.Known() {
		return t.route.Previous
	}
	if holder, held := t.holder(); held || len(askable(t.route.Objects)) == 0 {
		return holder
	}
	found, _ := consult(t, t.Searches, t.searchNeed())
	return found.Cluster
}

// keepsCluster judges what the run does to a cluster that the root manages.
func (t *trial) keepsCluster() ruling {
	r, kept := t.route, pass(Unchecked, "the run is not known to delete it")
	if t.Run.Harmless || !t.isLocked(t.target) {
		return kept
	}
	switch {
	case t.Run.Destroys:
		return t.needsStep(kept, t.target, sentence{"this run destroys the cluster ", ", which is protected"})
	case t.Plan != nil && t.Plan.Deletes[r.Name], r.Renamed != "" && t.Plan == nil && !t.Run.Preflights:
		return t.needsStep(kept, t.target, sentence{"this run deletes or replaces the cluster ", ", which is protected" + Renaming(r)})
	case t.Plan != nil && t.Plan.Err != nil:
		return unknown(Managed, "it is not known whether this run keeps "+t.target.Label()+", which is protected: "+t.Plan.Err.Error())
	case t.Plan == nil && t.Run.Applies:
		t.need(Need{Fact: Preflight})
		return unknown(Managed, "only a plan shows whether this run keeps "+t.target.Label()+", which is protected")
	}
	return kept
}

// Renaming ends a sentence on a cluster that is replaced with the cause, if that is another name.
func Renaming(r route.Route) string {
	switch {
	case r.Renamed == "":
		return ""
	case len(r.Inputs) > 0:
		return ": " + describe(r.Inputs) + " names it " + r.Renamed
	}
	return ": its code names it " + r.Renamed
}

func (t *trial) protection(c cluster.Cluster) Protection {
	if !t.Protects || !c.Known() {
		return Protection{}
	}
	p, _ := consult(t, t.Protections, Need{Fact: Protected, Cluster: c})
	return p
}
