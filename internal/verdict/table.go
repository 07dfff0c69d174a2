package verdict

import (
	"slices"

	"kguard/internal/cluster"
	"kguard/internal/refusal"
	"kguard/internal/route"
)

// table gives the ruling of the first line that has something to say.
func (t *trial) table() ruling {
	return first(t.gated, t.moved, t.objects, t.stored, t.nowhere, t.exactPin, t.managed, t.variable, t.reads, t.memory, t.firstUse)
}

// gated holds a provider to the cluster that the gate has passed it for.
func (t *trial) gated() ruling {
	passed := t.Run.Passed[t.route.Name].Target
	switch {
	case !passed.Known() || t.route.Kind == route.Scripts:
		return silent
	case !t.is(passed) && t.own():
		return silent // the run has replaced its cluster since
	}
	return t.only(Gate, "this run was started for", passed)
}

// moved passes the cluster that --move names, wherever the objects are.
func (t *trial) moved() ruling {
	if !t.Run.Move.Known() || t.Run.Destroys || !t.is(t.Run.Move) {
		return silent
	}
	by := pass(Objects, "--move names "+t.target.Label())
	by.moves = !t.route.HasObjects || !t.lookFor().shows()
	by.leaves = by.moves && t.route.HasObjects
	if t.Run.Started {
		return by
	}
	// An object with an identity will show where it is. Of one without, only memory can say that it has moved.
	moved := cluster.Memory{Cluster: t.target, Basis: cluster.Declares}
	for _, o := range t.route.Objects {
		if !o.HasIdentity() {
			moved.Holds = append(moved.Holds, o.ID())
		}
	}
	by.remember = []cluster.Memory{moved}
	return by
}

// nowhere passes a route that can reach no cluster, and has nothing to lose by that.
func (t *trial) nowhere() ruling {
	if t.goesSomewhere() {
		return silent
	}
	return pass(Unchecked, "it has no cluster to go to")
}

func (t *trial) exactPin() ruling {
	if t.Root.ExactPin && t.pinned() {
		return pass(Pins, "this root is pinned to "+t.target.Label())
	}
	return silent
}

// managed passes the clusters that the root manages or will create, and a hub.
func (t *trial) managed() ruling {
	root, r := t.Root, t.route
	switch {
	case len(root.Managed)+len(root.Creates) == 0:
		return silent
	case t.creates():
		return pass(Managed, "this root creates it")
	case t.own() && t.ambiguous(root.Managed):
		return refuse(Managed, refusal.AmbiguousTarget, "this root manages "+t.list(root.Managed), root.Managed...)
	case t.own():
		return pass(Managed, "this root manages "+t.target.Label())
	case t.isHub():
		return pass(Managed, "its code names "+t.target.Label()+", beside this root's own cluster")
	case t.target.IsLocal() && slices.ContainsFunc(root.Managed, t.hasNoAddress):
		return silent
	case len(root.Managed) > 0:
		return t.only(Managed, "this root manages", root.Managed...)
	case t.mayRewriteContext():
		return unknown(Managed, "the run may write its context anew once it has created the cluster", root.Creates...)
	case !t.hasName() && r.Choice != route.Ambient:
		return unknown(Managed, "this root has yet to create its own cluster, and "+t.whyUnnamed(), root.Creates...)
	}
	return refuse(Managed, refusal.NotCreatedYet, "this root has yet to create its own cluster", root.Creates...)
}

// mayRewriteContext reports whether the route names a context or a kubeconfig that may be for the cluster which the run creates.
func (t *trial) mayRewriteContext() bool {
	return !t.Run.Started && t.route.Choice == route.ByCode && t.route.Through != route.OwnHost &&
		slices.ContainsFunc(t.Root.Creates, func(c cluster.Cluster) bool { return c.Alias == "" || t.target.Called(c.Alias) })
}

// isHub reports whether the route's code names a second cluster, which the root reads, pins, or has beside a route to its own.
func (t *trial) isHub() bool {
	goesHome := func(r route.Route) bool {
		followsContext := r.Choice == route.Ambient && r.Through != route.Nothing
		return r.Name != t.route.Name && (r.Pending != "" || followsContext || cluster.Has(t.Root.Managed, r.Target))
	}
	return t.route.Choice == route.ByCode && (t.is(t.Root.Reads...) || t.anyRoute(goesHome) || t.Root.OwnPins && t.pinned())
}

// variable passes what KGUARD_CLUSTER names.
func (t *trial) variable() ruling {
	if len(t.Limit) == 0 {
		return silent
	}
	return t.only(Variable, t.LimitFrom+" names", t.Limit...)
}

// reads passes the clusters that the root reads or the route names.
func (t *trial) reads() ruling {
	reads, r := t.Root.Reads, t.route
	switch {
	case t.is(reads...):
		return t.learn(pass(Reads, "this root reads "+t.target.Label()), cluster.Declares)
	case r.Choice == route.ByCode && t.hasName():
		return t.learn(pass(Reads, "its code names "+t.target.Label()), cluster.Declares)
	case r.Choice == route.ByCode, slices.ContainsFunc(reads, t.mayBe):
		return silent
	case r.Choice == route.Uncertain && r.Through == route.NamedContext:
		return silent // it names a context that cannot be worked out, and what it reads may be a hub
	}
	if binding := t.binding(reads); len(binding) > 0 {
		return t.only(Reads, "this root reads", binding...)
	}
	for _, c := range reads {
		if local, ok := cluster.RancherOf(c, t.target); ok {
			return refuse(Reads, refusal.WrongCluster, "this root is for Rancher's own cluster or "+t.list(reads), append([]cluster.Cluster{local}, reads...)...)
		}
	}
	return silent
}

// binding leaves out the clusters that are only allowed. Those are meant too where
// a route leads to them, and no provider is left that could be for another.
func (t *trial) binding(clusters []cluster.Cluster) []cluster.Cluster {
	isOpen := func(r route.Route) bool { return r.Choice != route.ByCode }
	return slices.DeleteFunc(slices.Clone(clusters), func(c cluster.Cluster) bool {
		onlyAllowed := c.Cloud == cluster.Rancher || c.Cloud == cluster.Unlisted
		return onlyAllowed && (!t.namedByARoute(c) || t.anyRoute(isOpen))
	})
}

func (t *trial) namedByARoute(c cluster.Cluster) bool {
	return t.anyRoute(func(r route.Route) bool { return r.Choice == route.ByCode && cluster.Same(r.Target, c) })
}

// memory passes what passed before for this state, and refuses all else while that lives.
func (t *trial) memory() ruling {
	var others []cluster.Cluster
	for _, m := range t.Root.Remembered {
		switch {
		case cluster.Same(m.Cluster, t.target):
			by := pass(Memory, t.target.Label()+" passed for this state before")
			by.unverified = m.Basis == cluster.FirstUse && !t.pinned()
			return by
		case t.is(m.Cluster):
			return t.learn(pass(Memory, t.target.Label()+" passed for this state before it was re-created"), cluster.Succeeds)
		case m.Run != "" && m.Run == t.Run.ID && t.Run.Passed == nil: // a first run may use several clusters
		case len(t.Root.Pins) > 0 && !cluster.Has(t.Root.Pins, m.Cluster): // it is from before the pins
		default:
			others = append(others, m.Cluster)
		}
	}
	lives := func(c cluster.Cluster) bool { return t.fate(c) != cluster.Destroyed }
	if t.route.Choice == route.ByCode || !slices.ContainsFunc(others, lives) {
		t.gone = slices.DeleteFunc(others, lives)
		return silent
	}
	return t.only(Memory, "this state has only been used with", others...)
}

// firstUse trusts the target, as SSH does a new host.
func (t *trial) firstUse() ruling {
	root := t.Root
	switch {
	case root.CodeErr != nil:
		return unknown(FirstUse, root.CodeErr.Error())
	case t.ambiguous(t.unnamed(root.Pins)) && (root.OwnPins || root.NeedsPin):
		return refuse(Pins, refusal.AmbiguousTarget, "this root is pinned to "+t.list(root.Pins), root.Pins...)
	case t.pinned():
		by := t.learn(pass(Pins, "this root is pinned to "+t.list(root.Pins)), cluster.Declares)
		by.unchosen = len(cluster.Distinct(root.Pins)) > 1 && !root.OwnPins
		return by
	case t.namedByARoute(t.target):
		return t.learn(pass(Reads, "another provider of this root names "+t.target.Label()), cluster.Declares)
	case root.NeedsPin && len(root.Pins) == 0:
		return refuse(FirstUse, refusal.UnknownTarget, "nothing shows that this root is meant for it, and first_use is set to refuse")
	}
	if who, other := t.disagreement(); other.Known() {
		return refuse(FirstUse, refusal.AmbiguousTarget, who+" to "+t.name(other), other)
	}
	by := t.learn(pass(FirstUse, "nothing says which cluster this root is for, so its first use is trusted"), cluster.FirstUse)
	by.unverified, by.forget = true, t.gone
	return by
}

// disagreement returns who else follows a current context to another cluster than this route does.
func (t *trial) disagreement() (who string, other cluster.Cluster) {
	follows := func(r route.Route) bool {
		return r.Target.Known() && (r.Through == route.CurrentContext || r.Through == route.NamedContext && r.Choice == route.ByEnvironment)
	}
	if !follows(t.route) {
		return "", other
	}
	for _, r := range t.Root.Routes {
		if follows(r) && r.Kind != route.Backend && !t.is(r.Target) {
			return t.subject(r) + " goes", r.Target
		}
	}
	if t.route.Through == route.CurrentContext && t.Root.Kubectl.Known() && !t.is(t.Root.Kubectl) {
		return "kubectl in this shell goes", t.Root.Kubectl
	}
	return "", other
}

// unnamed leaves out the other clusters that are there for routes which name them.
func (t *trial) unnamed(clusters []cluster.Cluster) []cluster.Cluster {
	return slices.DeleteFunc(slices.Clone(clusters), func(c cluster.Cluster) bool { return !cluster.Same(c, t.target) && t.namedByARoute(c) })
}

// ambiguous reports whether a provider that names no cluster could mean several. The old
// and the new life of one that is being replaced count as one, as do one cluster's endpoints.
func (t *trial) ambiguous(clusters []cluster.Cluster) bool {
	if t.route.Choice != route.Ambient || t.route.User == "" || !t.target.Known() {
		return false
	}
	return len(clusters) > 1 && slices.ContainsFunc(clusters[1:], func(c cluster.Cluster) bool {
		first := clusters[0]
		replaced := c.Source == first.Source && cluster.Has(t.Root.Managed, c)
		return !cluster.Same(c, first) && !replaced && (c.ARN == "" || c.ARN != first.ARN)
	})
}
