package verdict

import (
	"cmp"
	"slices"

	"kguard/internal/cluster"
	"kguard/internal/refusal"
	"kguard/internal/route"
)

// Line is a line of the table.
type Line int

// The lines, in their order. The first two stand above the table.
const (
	Unchecked Line = iota // there is no root, so only the endpoint is checked
	Alive                 // the endpoint is gone
	Hint                  // KGUARD_CLUSTER
	Pins
	Objects
	Managed
	Reads
	Memory
	FirstUse
)

// table gives the ruling of the first line that has something to say.
func (t *trial) table() ruling {
	if t.Root == nil {
		return t.first(t.hint, t.bound)
	}
	return t.withoutState(t.first(t.hint, t.pins, t.objects, t.managed, t.reads, t.memory, t.firstUse))
}

// hint passes what KGUARD_CLUSTER names, and refuses all else.
func (t *trial) hint() ruling {
	if len(t.Named) == 0 {
		return silent
	}
	return t.only(Hint, t.NamedBy+" names", t.Named)
}

// bound stands for the table where there is no root.
func (t *trial) bound() ruling {
	if len(t.Bound) == 0 {
		return pass(Unchecked, "nothing says which cluster is meant")
	}
	return t.only(Pins, "this directory is bound to", t.Bound)
}

// pins passes the cluster of an exact pin, which is a decision and moves a stack.
// A wider pin only limits: it refuses what is neither pinned nor managed.
func (t *trial) pins() ruling {
	switch root := t.Root; {
	case len(root.Pins) == 0:
	case root.ExactPin && t.pinned():
		return pass(Pins, "this root is pinned to "+t.target.Label())
	case !t.pinned() && !t.own():
		return t.only(Pins, "this root is pinned to", root.Pins).meaning(root.Managed...)
	}
	return silent
}

// objects passes the cluster that has the route's objects, and refuses one that lacks them.
func (t *trial) objects() ruling {
	r := t.route
	if r.Kind == route.Scripts {
		return t.siblings()
	}
	if !r.HasObjects {
		return silent
	}
	holder, held := t.holder()
	if held && cluster.Same(holder, t.target) {
		return t.objectsHere(nil)
	}
	proof := t.prove()
	switch {
	case proof.Outcome == Holds:
		return t.objectsHere(proof.Held)
	case proof.Outcome != Lacks && t.is([]cluster.Cluster{r.Led}):
		return pass(Objects, "state has its "+t.things()+" there")
	case r.Led.Known() && !t.is([]cluster.Cluster{r.Led}) && !t.born():
		return t.only(Objects, "state has its "+t.things()+" on", []cluster.Cluster{r.Led})
	case held && !t.is([]cluster.Cluster{holder}) && (proof.Outcome != Lacks || !t.pointedTo()):
		return t.objectsOn(holder, nil)
	}
	// What a search finds names the remedy, and tells a wrong cluster from objects that were deleted by hand.
	switch found, held := t.search(proof); {
	case held != nil && cluster.Same(found, t.target):
		return t.objectsHere(held)
	case held != nil:
		return t.objectsOn(found, held)
	case proof.Outcome == Lacks && !t.pointedTo():
		return refuse(Objects, refusal.WrongCluster, t.target.Label()+" does not have its "+proof.Detail, t.binding(t.likely())...)
	case proof.Outcome == NoAnswer:
		t.unproved = proof.Detail
	}
	return silent
}

// siblings stands for objects where the route is the scripts. They may reach what the root's other routes may.
func (t *trial) siblings() ruling {
	switch {
	case t.own():
		return silent
	case t.Root.OwnPins && t.pinned():
		return pass(Pins, "this root is pinned to "+t.target.Label())
	case t.is(t.Root.Reads):
		return t.learn(pass(Reads, "this root reads "+t.target.Label()), cluster.Declares)
	}
	against, elsewhere := silent, []cluster.Cluster(nil)
	for _, r := range t.Root.Routes() {
		switch other := t.through(r); {
		case r.Kind == route.Scripts:
		case r.Choice == route.ByCode && r.Target.Known() && !t.is([]cluster.Cluster{r.Target}):
			elsewhere = append(elsewhere, r.Home())
		case r.HasObjects || r.Choice == route.ByCode && r.Target.Known():
			if !r.Target.Known() && r.Choice == route.ByCode {
				other.route.Choice = route.Uncertain // a host that is not known vouches for no cluster
			}
			by := other.first(other.objects, other.managed, other.reads)
			if t.unproved = cmp.Or(t.unproved, other.unproved); by.passes() {
				return by.of(r.Name)
			} else if against.line == Unchecked {
				against = by.of(r.Name)
			}
		}
	}
	if elsewhere = t.binding(elsewhere); against.line == Unchecked && len(elsewhere) > 0 && len(t.Root.Managed)+len(t.Root.Creates) == 0 {
		return t.only(Reads, "this root's code names", elsewhere)
	}
	return against
}

// managed passes the clusters that the root manages or will create, and a hub.
func (t *trial) managed() ruling {
	root, r := t.Root, t.route
	switch {
	case len(root.Managed)+len(root.Creates) == 0:
		return silent
	case r.Pending != "" && r.Choice == route.ByCode && !t.target.Known():
		return pass(Managed, "this root creates it")
	case t.own() && t.ambiguous(root.Managed):
		return refuse(Managed, refusal.AmbiguousTarget, "this root manages "+t.list(root.Managed), root.Managed...)
	case t.own():
		return pass(Managed, "this root manages "+t.target.Label())
	case r.Choice == route.ByCode && (t.is(root.Reads) || t.hasRouteHome() || root.OwnPins && t.pinned()):
		return pass(Managed, "its code names "+t.target.Label()+", beside this root's own cluster")
	case t.target.IsLocal() && slices.ContainsFunc(root.Managed, t.hasNoAddress):
		return silent
	case len(root.Managed) == 0:
		return refuse(Managed, refusal.NotCreatedYet, "this root has yet to create its own cluster", root.Creates...)
	}
	return t.only(Managed, "this root manages", root.Managed)
}

// hasNoAddress is true of a cluster that may be any on this machine.
func (t *trial) hasNoAddress(c cluster.Cluster) bool {
	_, placed := t.ownContext(c)
	return c.Cloud == cluster.K3d && !c.Known() && !placed
}

// reads passes the clusters that the root reads or the route names.
func (t *trial) reads() ruling {
	reads := t.Root.Reads
	switch {
	case t.is(reads):
		return t.learn(pass(Reads, "this root reads "+t.target.Label()), cluster.Declares)
	case t.route.Choice == route.ByCode:
		return t.learn(pass(Reads, "its code names "+t.target.Label()), cluster.Declares)
	case slices.ContainsFunc(reads, t.mayBe):
		return silent
	case t.route.Choice == route.Uncertain && t.route.Through == route.NamedContext:
		return silent // it names a context that cannot be worked out, and what it reads may be a hub
	}
	if binding := t.binding(reads); len(binding) > 0 {
		return t.only(Reads, "this root reads", binding)
	}
	for _, c := range reads {
		if local, ok := cluster.RancherOf(c, t.target); ok {
			return refuse(Reads, refusal.WrongCluster, "this root is for Rancher's own cluster or "+t.list(reads), reads...).meaning(local)
		}
	}
	return silent
}

// mayBe reports whether the target could be a cluster that neither state nor a context has an address for.
func (t *trial) mayBe(c cluster.Cluster) bool {
	_, placed := t.ownContext(c)
	return !placed && c.MayBe(t.target)
}

// binding leaves out the clusters that are only allowed. Those are meant too where
// a route is traced to them, and no provider is left that could be for another.
func (t *trial) binding(clusters []cluster.Cluster) []cluster.Cluster {
	open := func(r route.Route) bool { return r.Kind != route.Scripts && r.Choice != route.ByCode }
	return slices.DeleteFunc(slices.Clone(clusters), func(c cluster.Cluster) bool {
		return (c.Cloud == cluster.Rancher || c.Cloud == cluster.Unlisted) && (!t.namedByARoute(c) || slices.ContainsFunc(t.Root.Routes(), open))
	})
}

// memory passes what passed before for this state, and refuses all else while that lives.
func (t *trial) memory() ruling {
	var others []cluster.Cluster
	for _, m := range t.Root.Remembered {
		c := m.Cluster
		c.Source = "passed before"
		switch {
		case cluster.Same(c, t.target):
			by := pass(Memory, t.target.Label()+" passed for this state before")
			by.unverified = m.Basis == cluster.FirstUse && !t.pinned()
			return by
		case t.underARN(c):
			return t.learn(pass(Memory, t.target.Label()+" passed for this state before it was re-created"), cluster.Succeeds)
		case m.Run == "" || m.Run != t.Root.Run: // a first run may use several clusters
			others = append(others, c)
		}
	}
	// Memory of a cluster that the pins no longer allow is from before them.
	others = slices.DeleteFunc(others, func(c cluster.Cluster) bool { return len(t.Root.Pins) > 0 && !cluster.Has(t.Root.Pins, c) })
	if !slices.ContainsFunc(others, func(c cluster.Cluster) bool { return !t.Network.Gone(c) }) {
		t.gone = others
		return silent
	}
	return t.only(Memory, "this state has only been used with", others)
}

// firstUse trusts the target, as SSH does a new host.
func (t *trial) firstUse() ruling {
	root := t.Root
	switch {
	case root.Unsure != nil:
		return refuse(FirstUse, refusal.UnknownTarget, root.Unsure.Error())
	case len(root.Pins) > 0 && t.ambiguous(t.unnamed(root.Pins)) && (root.OwnPins || root.NeedsPin):
		return refuse(Pins, refusal.AmbiguousTarget, "this root is pinned to "+t.list(root.Pins), root.Pins...)
	case t.pinned():
		by := t.learn(pass(Pins, "this root is pinned to "+t.list(root.Pins)), cluster.Declares)
		by.unchosen = len(cluster.Distinct(root.Pins)) > 1 && !root.OwnPins
		return by
	case t.unproved != "":
		return refuse(FirstUse, refusal.UnknownTarget, "it is not known whether its objects are there: "+t.unproved)
	case t.namedByARoute(t.target):
		return t.learn(pass(Reads, "another provider of this root names "+t.target.Label()), cluster.Declares)
	case root.NeedsPin:
		return refuse(FirstUse, refusal.UnknownTarget, "nothing shows that this root is meant for it, and first_use is set to refuse")
	}
	by := t.learn(pass(FirstUse, "nothing says which cluster this root is for, so its first use is trusted"), cluster.FirstUse)
	by.unverified, by.forget = true, t.gone
	return by
}
