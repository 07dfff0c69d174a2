package verdict

import (
	"slices"

	"kguard/internal/cluster"
	"kguard/internal/refusal"
	"kguard/internal/route"
)

// objects passes the cluster that has the route's objects, and refuses one that lacks them.
func (t *trial) objects() ruling {
	switch {
	case t.route.Kind == route.Scripts:
		return t.scripts()
	case !t.route.HasObjects || t.route.Frozen:
		return silent
	}
	return first(t.planFailed, t.blank, t.planMadeElsewhere, t.proof)
}

// planFailed speaks for a preflight that has shown nothing.
func (t *trial) planFailed() ruling {
	switch {
	case t.Plan == nil || t.Plan.Kind != PreflightPlan || t.Plan.Err == nil:
		return silent
	case t.Plan.Refusal != nil:
		by := refuse(Objects, t.Plan.Refusal.Reason, t.Plan.Refusal.Summary)
		by.refusal = t.Plan.Refusal
		if by.reason == refusal.UnknownTarget {
			by.outcome = Unknown
		}
		return by
	}
	if by := t.stored(); by.refuses() {
		return by
	}
	return unknown(Objects, t.Plan.Err.Error())
}

// blank refuses a provider whose target a plan leaves unknown. It would look for its objects elsewhere than it writes.
func (t *trial) blank() ruling {
	if t.Plan == nil || t.Plan.Blanks[t.route.Name] == "" || t.borrowed {
		return silent
	}
	source := t.Plan.Blanks[t.route.Name]
	by := refuse(Objects, refusal.UnknownTarget, "it takes its cluster from "+source+", which is known only after the apply")
	by.refusal = &refusal.Refusal{
		Summary:  "provider " + t.route.Name + " takes its cluster from " + source + ", which is known only after the apply, so it cannot find its " + t.things(),
		Remedies: []refusal.Remedy{{Purpose: "to apply that first", Command: t.terraform("apply", "-target="+source)}},
	}
	isKept := func(c cluster.Cluster) bool {
		return c.Source == source && (cluster.Has(t.Root.Pins, c) || t.protection(c).Protected)
	}
	if i := slices.IndexFunc(t.Root.Managed, isKept); i >= 0 {
		by.refusal.Remedies = []refusal.Remedy{advise("since this run replaces "+t.Root.Managed[i].Label(), "check the variables, the workspace and the backend")}
	}
	return by
}

// planMadeElsewhere refuses a saved plan that has not found objects which are on the target.
func (t *trial) planMadeElsewhere() ruling {
	seen := t.planned()
	missed := askable(slices.Concat(seen.Gone, seen.Others))
	if t.Plan == nil || t.Plan.Kind != SavedPlan || len(missed) == 0 {
		return silent
	}
	asked := t.ask(missed)
	switch {
	case asked.shows():
		by := refuse(Objects, refusal.WrongCluster, "the plan was made elsewhere: it has not found "+asked.Found[0].Address)
		by.refusal = &refusal.Refusal{
			Summary:  "this plan was made on another cluster, or could not reach " + t.target.Label() + ": it takes " + asked.Found[0].Address + " for gone, and that is there",
			Remedies: []refusal.Remedy{{Purpose: "to go on", Advice: "make the plan again"}},
		}
		return by
	case !asked.denies() && t.route.Choice != route.ByCode && !t.stored().refuses():
		return unknown(Objects, "the plan has not found "+missed[0].Address+", and may have been made on another context")
	}
	return silent
}

// proof goes by what Terraform or the cluster says. If that is nothing, it leaves a note for needsProof.
func (t *trial) proof() ruling {
	r, proof := t.route, t.lookFor()
	switch {
	case proof.shows():
		by := t.found(pass(Objects, "its "+t.things()+" are on "+t.label()), t.target, proof.Found)
		by.proved = t.Run.Started || t.Plan != nil && t.Plan.Kind == PreflightPlan && !t.borrowed
		return by
	case proof.denies():
		return t.missing(proof)
	case proof.Err != nil && r.Kind == "helm":
		return unknown(Objects, "Helm would take its releases for gone, since "+t.label()+" cannot be asked for them: "+proof.Err.Error())
	case proof.Err != nil:
		t.unproved = "it is not known whether its " + t.things() + " are on " + t.label() + ": " + proof.Err.Error()
		return t.rememberedHere()
	case len(proof.Found) > 0:
		return first(t.stored, t.foundByName(proof))
	case t.Plan != nil && t.Plan.Kind == PreflightPlan && !t.borrowed: // all that it has are fleeting
	case slices.ContainsFunc(r.Objects, isLasting) && (!t.Run.Started || len(askable(r.Objects)) > 0):
		t.unproved = "only the run, or its preflight, can show whether its " + t.things() + " are there"
		return first(t.rememberedHere, t.storedElsewhere, t.searched)
	}
	return silent
}

// lookFor prefers what a preflight has seen, since that does not depend on how well kguard knows the provider.
func (t *trial) lookFor() Proof {
	seen := t.planned()
	if t.Plan != nil && t.Plan.Kind == PreflightPlan && !t.borrowed {
		return seen
	}
	asked := t.ask(askable(t.route.Objects))
	if !asked.shows() && !asked.denies() && seen.denies() {
		return seen
	}
	return asked
}

func (t *trial) planned() Proof {
	if t.Plan == nil || t.borrowed {
		return Proof{}
	}
	return t.Plan.Proofs[t.route.Name]
}

// planFoundAll reports whether a saved plan has all the objects. It may not have looked, so that counts last.
func (t *trial) planFoundAll() bool {
	seen := t.planned()
	return t.Plan != nil && t.Plan.Kind == SavedPlan && len(seen.Found) > 0 && !seen.denies()
}

// ask sends no token off that is for another cluster.
func (t *trial) ask(objects []route.Object) Proof {
	if len(objects) == 0 || !t.target.Known() || t.signsForAnother() {
		return Proof{}
	}
	proof, _ := consult(t, t.Proofs, Need{Fact: Answer, Cluster: t.target, Objects: objects, beforeRefusing: t.asksLast()})
	return proof
}

// asksLast reports whether the caller has a better or a cheaper way to a pass than to ask clusters.
func (t *trial) asksLast() bool { return t.Run.Plans || t.Run.Preflights && t.Plan == nil }

// shows reports whether one of the objects is there, and can only be that very one.
func (p Proof) shows() bool { return slices.ContainsFunc(p.Found, route.Object.HasIdentity) }

// denies reports whether objects that should be there are not, and none shows otherwise.
func (p Proof) denies() bool {
	return !p.shows() && p.Err == nil && (len(p.Others) > 0 || slices.ContainsFunc(p.Gone, func(o route.Object) bool { return !o.Fleeting }))
}

func isLasting(o route.Object) bool { return o.HasIdentity() && !o.Fleeting }

func askable(objects []route.Object) []route.Object {
	return slices.DeleteFunc(slices.Clone(objects), func(o route.Object) bool { return !o.CanBeAsked() })
}

// foundByName has the target remembered, and lets the table go on: another cluster may have objects of the same names.
func (t *trial) foundByName(proof Proof) func() ruling {
	return func() ruling {
		return t.found(first(t.exactPin, t.managed, t.variable, t.reads, t.memory, func() ruling {
			return pass(Objects, "objects of its names are on "+t.label())
		}), t.target, proof.Found)
	}
}

// missing refuses a cluster that lacks the objects, unless they were deleted there by hand.
func (t *trial) missing(proof Proof) ruling {
	if by := first(t.searched, t.storedElsewhere, t.strayed); !by.isSilent() {
		return by
	}
	if !t.pointedTo() {
		return first(t.rememberedElsewhere, func() ruling { return t.lacking(proof) })
	}
	// Today's code may be the very mistake, so where it is all that points here, every other cluster has to deny them.
	search, searched := t.Searches[t.searchNeed().Key()]
	if (!searched || search.Incomplete && !t.wasHere()) && len(askable(t.route.Objects)) > 0 {
		return unknown(Objects, t.label()+" does not have its "+t.things()+", and another cluster may")
	}
	if t.route.Kind == "helm" && len(proof.Others) == 0 && !t.isRecreated() && !t.ask(askable(t.route.Objects)).denies() {
		return unknown(Objects, "Helm takes its releases for gone, as it does when it cannot reach "+t.label()+" or is not let in")
	}
	t.unproved = ""
	return first(t.exactPin, t.managed, t.variable, t.reads, t.memory, t.firstUse)
}

// strayed speaks for a provider that has not found objects which are where its code says that it goes.
func (t *trial) strayed() ruling {
	switch {
	case t.Plan == nil || t.borrowed || !t.ask(askable(t.route.Objects)).shows():
		return silent
	case t.route.Kind == "helm":
		return unknown(Objects, "Helm takes its releases for gone, as it does when it cannot reach "+t.label()+" or is not let in")
	}
	return refuse(Objects, refusal.WrongCluster, "Terraform has not found its objects, which are there, so it really goes elsewhere")
}

func (t *trial) lacking(proof Proof) ruling {
	likely := t.binding(t.likely())
	if len(proof.Others) > 0 {
		return refuse(Objects, refusal.WrongCluster, "the "+t.things()+" of these names on "+t.label()+" are not the ones in state", likely...)
	}
	return refuse(Objects, refusal.WrongCluster, t.label()+" does not have its "+proof.Gone[0].Address, likely...)
}

// pointedTo reports whether the root, stored state, memory or a constant in the code says that the objects belong on the target.
func (t *trial) pointedTo() bool {
	r := t.route
	_, held := t.holder()
	return t.wasHere() || !r.Previous.Known() && !held && r.Constant() && t.is(r.Target)
}

// wasHere is pointedTo without the code.
func (t *trial) wasHere() bool {
	r := t.route
	holder, held := t.holder()
	switch {
	case t.born():
		return true
	case r.Previous.Known():
		return t.is(r.Previous)
	case t.is(t.Root.Managed...):
		return true
	case held:
		return t.is(holder)
	}
	return t.is(t.Root.Stored...) || t.is(t.remembered()...)
}

// isRecreated reports whether the cluster that had the objects has made way for the target.
func (t *trial) isRecreated() bool {
	holder, _ := t.holder()
	return t.born() || slices.ContainsFunc([]cluster.Cluster{t.route.Previous, holder}, func(was cluster.Cluster) bool {
		return was.Server != "" && !cluster.Same(was, t.target) && t.succeeds(was)
	})
}

// searched looks for the objects in the user's other contexts.
func (t *trial) searched() ruling {
	if len(askable(t.route.Objects)) == 0 || t.signsForAnother() {
		return silent
	}
	found, _ := consult(t, t.Searches, t.searchNeed())
	if len(found.Objects) == 0 || !t.target.Known() && !t.planned().denies() {
		return silent
	}
	by := t.only(Objects, "its "+t.things()+" are on", found.Cluster)
	if by.isUnknown() && t.planned().denies() {
		by = refuse(Objects, refusal.WrongCluster, "it has not reached its "+t.things()+", which are on "+t.name(found.Cluster), found.Cluster)
	}
	if by.refuses() {
		t.unproved = ""
		return t.found(by, found.Cluster, found.Objects)
	}
	return silent
}

func (t *trial) searchNeed() Need {
	return Need{Fact: Search, Cluster: t.target, Objects: askable(t.route.Objects), Among: slices.Concat(t.likely(), t.Root.Pins), beforeRefusing: t.asksLast()}
}

// likely are the other clusters that state or memory has.
func (t *trial) likely() []cluster.Cluster {
	all := slices.Concat([]cluster.Cluster{t.route.Previous}, t.Root.Managed, t.remembered(), t.Root.Reads)
	return slices.DeleteFunc(all, func(c cluster.Cluster) bool { return !c.Known() || cluster.Same(c, t.target) })
}

// stored goes by where stored state or an earlier proof has the objects, if they tell nothing now.
func (t *trial) stored() ruling {
	r := t.route
	if !r.HasObjects {
		return silent
	}
	if by := t.storedElsewhere(); !by.isSilent() {
		return by
	}
	if r.Previous.Known() && t.is(r.Previous) {
		return pass(Stored, "state has its "+t.things()+" there")
	}
	return t.rememberedElsewhere()
}

func (t *trial) storedElsewhere() ruling {
	if !t.route.Previous.Known() || t.born() {
		return silent
	}
	by := t.only(Stored, "state has its "+t.things()+" on", t.route.Previous)
	if !by.refuses() {
		return silent
	}
	t.unproved = ""
	return by
}

// rememberedHere lets an earlier proof stand where the target is certain, or the caller changes nothing.
func (t *trial) rememberedHere() ruling {
	holder, held := t.holder()
	if all := t.Root.Remembered; len(all) == 1 && all[0].Basis == cluster.Proved {
		holder, held = all[0].Cluster, true // it is the only cluster that the state has had, whichever objects showed that
	}
	if held && (t.Run.Started || t.Run.Reads) && cluster.Same(holder, t.target) {
		return pass(Objects, "its "+t.things()+" are on "+t.label())
	}
	return silent
}

func (t *trial) rememberedElsewhere() ruling {
	if holder, held := t.holder(); held && !t.born() {
		if by := t.only(Stored, "its "+t.things()+" are on", holder); by.refuses() {
			by.line = Objects
			return by
		}
	}
	return silent
}

// holder returns the cluster that has been found to have one of the route's objects.
func (t *trial) holder() (holder cluster.Cluster, found bool) {
	for _, m := range t.Root.Remembered {
		holds := slices.ContainsFunc(t.route.Objects, func(o route.Object) bool { return slices.Contains(m.Holds, o.ID()) })
		if holds && !cluster.Same(holder, t.target) {
			holder, found = m.Cluster, true
		}
	}
	return holder, found
}

// found has it remembered that a cluster has these objects.
func (t *trial) found(by ruling, c cluster.Cluster, objects []route.Object) ruling {
	if !by.passes() && cluster.Same(c, t.target) {
		return by
	}
	m := cluster.Memory{Cluster: c, Basis: cluster.Proved, Run: t.Run.ID}
	for _, o := range objects {
		m.Holds = append(m.Holds, o.ID())
	}
	by.remember = append(by.remember, m)
	return by
}

// things is the word for what the route has in state.
func (t *trial) things() string {
	if t.route.Kind == "helm" {
		return "releases"
	}
	return "objects"
}
