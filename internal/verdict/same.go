package verdict

import (
	"cmp"
	"slices"

	"kguard/internal/cluster"
	"kguard/internal/route"
)

// is reports whether the target is one of these clusters, also at another address or in a later life.
func (t *trial) is(clusters ...cluster.Cluster) bool {
	if !t.target.Known() {
		return false
	}
	aliases := t.identity().Is
	return slices.ContainsFunc(clusters, func(c cluster.Cluster) bool {
		return cluster.Same(c, t.target) || t.succeeds(c) || t.inOwnContext(c) || cluster.Has(aliases, c)
	})
}

// succeeds reports whether the target has taken a cluster's place: under its ARN, or on loopback under its context's name.
func (t *trial) succeeds(c cluster.Cluster) bool {
	if c.ARN != "" {
		return c.ARN == t.target.ARN
	}
	return c.IsLoopback() && t.target.IsLoopback() && c.Source == "" && c.Alias != "" && c.Alias == t.target.Alias
}

func (t *trial) identity() Identity {
	return t.Identities[Need{Fact: Aliases, Cluster: t.target}.Key()]
}

// resolveAliases has it found out, before anything is held against the target, what else it may be.
func (t *trial) resolveAliases() {
	if !t.target.Known() || t.route.Kind == route.Account || t.route.Pending != "" {
		return
	}
	among := slices.Concat(t.Limit, t.Bound, []cluster.Cluster{t.Run.Move})
	if root := t.Root; root != nil {
		among = slices.Concat(among, root.Pins, root.Managed, root.Reads, root.Stored, t.remembered(), []cluster.Cluster{root.StateCluster})
		for _, r := range root.Routes {
			among = append(among, r.Target, r.Previous, t.Run.Passed[r.Name].Target)
		}
	}
	consult(t, t.Identities, Need{Fact: Aliases, Cluster: t.target, Among: among, beforeRefusing: t.Run.Plans})
}

// hasName reports whether anything is known of the target.
func (t *trial) hasName() bool { return t.target.Known() || t.target.Alias != "" }

// differsFrom reports whether a target that is none of these clusters is known to be another. A tunnel may lead to
// any, and a bare endpoint cannot be set beside a bare name.
func (t *trial) differsFrom(clusters []cluster.Cluster) bool {
	target := t.target
	if !t.hasName() || target.IsLocal() && len(target.CA) == 0 && target.Name+target.Alias == "" {
		return false
	}
	isNot := t.identity().IsNot
	return !slices.ContainsFunc(clusters, func(c cluster.Cluster) bool {
		byEndpoint := c.Server != "" && target.Server != ""
		byName := c.Name != "" && target.Name != ""
		bySource := c.Source != "" && c.Source == target.Source
		byKind := target.Server != "" && c.ARN != "" && target.EKSHost() == "" && target.Alias != ""
		return (c.Server != "" || c.ARN != "") && !byEndpoint && !byName && !bySource && !byKind && !cluster.Has(isNot, c)
	})
}

func (t *trial) pinned() bool { return t.is(t.Root.Pins...) }

// own reports whether the target is a cluster that the root manages, or that its run creates.
func (t *trial) own() bool { return t.is(t.Root.Managed...) || t.creates() || t.born() }

// born reports whether this run has just created the target. Remote state shows nothing of an apply in progress.
func (t *trial) born() bool { return t.identity().Born }

// creates reports whether the target is a cluster that the run is about to create. One that Terraform
// cannot know before the apply counts as that, if the run creates any.
func (t *trial) creates() bool {
	r := t.route
	if t.Run.Started || t.Root == nil || r.Choice == route.Ambient || r.Choice == route.ByEnvironment || r.Kind == route.Scripts {
		return false
	}
	if r.Pending != "" {
		return true
	}
	hasLooked := len(r.Sources) == 0 && r.Unset() == "" || t.Plan != nil && t.Plan.Err == nil
	return hasLooked && slices.ContainsFunc(t.Root.Creates, func(c cluster.Cluster) bool {
		if r.Through == route.NamedContext && c.Alias != "" && (t.target.Called(c.Alias) || t.target.Called("kind-"+c.Alias)) {
			return t.target.ARN == "" || r.Guarded // the run writes that context anew
		}
		return !t.hasName() || r.Tentative && (c.Alias == "" || t.target.Called(c.Alias))
	})
}

// inOwnContext reports whether the target is where a local cluster's own context has it. State keeps its first address, or none.
func (t *trial) inOwnContext(c cluster.Cluster) bool {
	at, ok := t.ownContext(c)
	at.Cloud = c.Cloud
	return ok && cluster.Same(at, t.target)
}

func (t *trial) ownContext(c cluster.Cluster) (at cluster.Cluster, ok bool) {
	if c.Cloud != cluster.Minikube && c.Cloud != cluster.K3d {
		return at, false
	}
	for _, context := range t.Contexts {
		if c.HasContext(context.Name, context.Cluster) {
			return context.Cluster, true
		}
	}
	return at, false
}

// hasNoAddress is true of a cluster that may be any on this machine.
func (t *trial) hasNoAddress(c cluster.Cluster) bool {
	_, placed := t.ownContext(c)
	return c.Cloud == cluster.K3d && !c.Known() && !placed
}

// mayBe reports whether the target could be a cluster that neither state nor a context has an address for.
func (t *trial) mayBe(c cluster.Cluster) bool {
	_, placed := t.ownContext(c)
	return !placed && c.MayBe(t.target)
}

func (t *trial) fate(c cluster.Cluster) cluster.Fate {
	fate, _ := consult(t, t.Fates, Need{Fact: Fate, Cluster: c, beforeRefusing: true})
	return fate
}

// identify gives a cluster the names that state or a kubeconfig has for it.
func (f *Facts) identify(c cluster.Cluster, signs string) cluster.Cluster {
	if c.Server == "" || c.ARN != "" {
		return c
	}
	if c.AtGateway() && c.Alias == "" {
		c.Alias = f.entryFor(c, signs, cluster.Cluster{}).Alias // it tells which project the URL's number is
	}
	known, _ := cluster.Find(f.Limit, c)
	if f.Root != nil && known.Name == "" {
		known, _ = cluster.Find(slices.Concat(f.Root.Managed, f.Root.Reads), c)
	}
	if known.ARN == "" {
		known = f.entryFor(c, signs, known)
	}
	c.Name, c.ARN, c.Alias = cmp.Or(known.Name, signs, c.Name), known.ARN, cmp.Or(c.Alias, known.Alias)
	c.Region = cmp.Or(c.EKSRegion(), known.EKSRegion())
	return c
}

// entryFor returns the best description of a cluster among the contexts and one that is known.
func (f *Facts) entryFor(c cluster.Cluster, signs string, known cluster.Cluster) cluster.Cluster {
	for _, context := range f.Contexts {
		if reliability(context.Cluster, signs) > reliability(known, signs) && cluster.Same(context.Cluster, c) {
			known = context.Cluster
		}
	}
	return known
}

// reliability ranks descriptions. One with no ARN may have its name from a command that signs for the wrong cluster.
func reliability(c cluster.Cluster, signs string) int {
	const byNothing, byEndpoint, byName, byAgreedName, byARN = 0, 1, 2, 3, 4
	switch {
	case c.ARN != "":
		return byARN
	case c.Name != "" && c.Name == signs:
		return byAgreedName
	case c.Name != "":
		return byName
	case c.Server != "":
		return byEndpoint
	}
	return byNothing
}
