package verdict

import (
	"kguard/internal/refusal"
	"kguard/internal/route"
)

// judge gives the ruling of the limits and the table, and then sees whether the facts are enough for it.
func (t *trial) judge() ruling {
	if by := first(t.unused, t.withheld, t.leftOutOfPlan); !by.isSilent() {
		return by
	}
	var by ruling
	switch {
	case t.route.Kind == route.Account:
		by = t.needsState(t.account())
	case t.route.Kind == route.Backend:
		by = t.backend()
	case t.Root == nil:
		by = t.deliberate(first(t.limits, t.withoutRoot))
	case t.route.Kind == route.Cluster:
		by = t.needsState(t.keepsCluster())
	case t.route.Kind == route.Code:
		by = t.unseen()
	case t.Run.Tests:
		by = t.deliberate(t.needsName(first(t.limits, t.tested)))
	default:
		by = t.needsPreflight(t.needsProof(t.needsName(first(t.limits, t.table))))
		by = t.deliberate(t.needsState(t.leftToPlugin(by)))
	}
	if !by.passes() && by.reason != refusal.NoSuchHost {
		t.resolveAliases()
	}
	return t.confirmed(t.needsUse(by))
}

// unused passes a route that a partial run leaves alone.
func (t *trial) unused() ruling {
	if !t.Use.Has(t.route) {
		return pass(Unchecked, "this run does not use it")
	}
	return silent
}

// withheld says nothing of a route whose context the caller does not have.
func (t *trial) withheld() ruling {
	switch {
	case !t.route.Withheld:
		return silent
	case t.route.Through == route.Nothing:
		return unknown(Unchecked, "it follows the current context, and there is none here")
	}
	return unknown(Unchecked, "it follows the current context, which status and exec judge")
}

// leftOutOfPlan lets a unit be planned with mock outputs. The apply will be judged.
func (t *trial) leftOutOfPlan() ruling {
	if !t.Run.Plans || t.Root == nil || t.route.Kind == route.Backend || t.route.Kind == route.Account || t.route.HasObjects {
		return silent
	}
	return t.needsState(pass(Unchecked, "it has no objects for a plan to look at"))
}

// unseen speaks for the routes of code or state that cannot be read.
func (t *trial) unseen() ruling {
	if t.Root.CodeErr != nil {
		return unknown(Unchecked, t.Root.CodeErr.Error())
	}
	return t.needsState(pass(Unchecked, "its state has no objects"))
}

// withoutRoot stands for the table where there is no root.
func (t *trial) withoutRoot() ruling {
	switch {
	case len(t.Limit) > 0:
		return t.variable()
	case t.RootErr != nil:
		return unknown(Unchecked, t.RootErr.Error())
	case len(t.Bound) > 0:
		return t.only(Pins, "this directory is bound to", t.Bound...)
	}
	return pass(Unchecked, "nothing says which cluster is meant")
}

// tested stands for the table under terraform test, which has a state of its own.
func (t *trial) tested() ruling {
	by := pass(Pins, "a test is held only to pins")
	by.unverified = !t.pinned() && !t.own()
	return by
}

// needsName takes back a pass that holds only if the target is what it seems. A proof does without a name.
func (t *trial) needsName(by ruling) ruling {
	goesByName := by.line >= Objects && by.line <= Variable || by.line == Memory
	switch {
	case !by.passes() || by.proved || t.creates():
	case t.unheld != "":
		return unknown(Limit, t.unheld+", and "+t.whyUnnamed())
	case t.route.Tentative && (goesByName || t.route.HasObjects), t.route.HasObjects && t.Plan == nil && !t.hasName() && t.goesSomewhere():
		return unknown(by.line, t.whyUnnamed())
	}
	return by
}

// needsProof takes back a pass from below the objects' lines, while the objects may be elsewhere.
func (t *trial) needsProof(by ruling) ruling {
	switch {
	case t.unproved == "" || by.refuses() || by.line <= Stored && by.line != Limit:
		return by
	case t.planFoundAll() && (by.isUnknown() || by.line == FirstUse):
		return pass(Objects, "the plan has found its "+t.things())
	case t.planFoundAll():
		return by
	}
	return unknown(Objects, t.unproved)
}

// needsPreflight has Terraform look before a write. That adds to what the code shows, and lifts no
// refusal but one that was made for want of a proof, or on what a data source found last time.
func (t *trial) needsPreflight(by ruling) ruling {
	r := t.route
	canName := len(r.Sources)+len(r.Inputs) > 0 && r.Pending == "" && (r.Tentative || !t.target.Known())
	switch {
	case !t.Run.Preflights || t.Plan != nil || r.Frozen || !r.HasObjects && !canName:
		return by
	case by.refuses() && t.unproved == "" && (!r.Tentative || r.Target.Server == ""):
		return by
	}
	t.need(Need{Fact: Preflight})
	if by.passes() {
		return unknown(by.line, "a preflight has yet to show where it goes")
	}
	return by
}

// leftToPlugin passes a route with no objects whose request will show more than can be known before the run.
func (t *trial) leftToPlugin(by ruling) ruling {
	r := t.route
	if t.Run.Started || r.HasObjects {
		return by
	}
	maySwitch := by.reason == refusal.NotCreatedYet && (r.Kind == route.Scripts || t.Root.Switches)
	if r.Kind == route.Scripts && r.Choice == route.Uncertain || r.Guarded && (by.isUnknown() || maySwitch) {
		return pass(Later, "where it goes is known only once it runs, so only the plugin can judge that")
	}
	return by
}

// needsState lets an old state, or none, decide only what a fresh one could not change.
func (t *trial) needsState(by ruling) ruling {
	root := t.Root
	switch {
	case root.State == Fresh, by.line == Gate:
	case by.line == Limit && by.refuses() && (root.State == Unread || len(root.Declares) == 0):
	case root.State == AsLastRead && t.Run.Reads:
		t.need(Need{Fact: State, beforeRefusing: t.Run.Plans || by.passes() && by.line != FirstUse})
	default:
		t.need(Need{Fact: State})
		return unknown(Unchecked, root.StateErr.Error())
	}
	return by
}

// needsUse holds nothing against a route until it is known that the run uses it. A partial one may not, and most scripts run only once.
func (t *trial) needsUse(by ruling) ruling {
	r := t.route
	mayBeUnused := t.Run.Partial && r.Kind != route.Account && r.Kind != route.Backend || t.Run.Preflights && r.Kind == route.Scripts && !r.RunsInPlan
	if by.passes() || !mayBeUnused || t.Use != nil {
		return by
	}
	t.need(Need{Fact: OwnPlan})
	return unknown(by.line, by.because+", but the run may not use it")
}

// confirmed honours what a person has said at the gate, so that nobody is asked twice.
func (t *trial) confirmed(by ruling) ruling {
	if by.isUnknown() && t.Run.Passed[t.route.Name].Confirmed {
		return pass(Gate, "a person has confirmed it")
	}
	return by
}
