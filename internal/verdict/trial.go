package verdict

import (
	"cmp"
	"slices"
	"strings"

	"kguard/internal/cluster"
	"kguard/internal/refusal"
	"kguard/internal/route"
)

// A trial is one route on its way down the table.
type trial struct {
	Case
	route route.Route
	// target is the route's, under the names that the user knows it by.
	target cluster.Cluster
	// unproved says why the target gave no answer about objects, and gone is the memory that has ended.
	unproved string
	gone     []cluster.Cluster
	// knownIntent is nil until a remedy has asked for it.
	knownIntent *Intent
}

// A ruling is what a line has to say. With no reason it is a pass.
type ruling struct {
	line    Line
	reason  refusal.Reason
	because string
	// meant are the clusters that would have passed.
	meant      []cluster.Cluster
	unverified bool
	// unchosen is set for a pass that any of several pinned clusters would have had.
	unchosen bool
	remember []cluster.Memory
	forget   []cluster.Cluster
}

// silent is the ruling of a line that has nothing to say.
var silent ruling

func pass(line Line, because string) ruling { return ruling{line: line, because: because} }

func refuse(line Line, reason refusal.Reason, because string, meant ...cluster.Cluster) ruling {
	return ruling{line: line, reason: reason, because: because, meant: meant}
}

func (r ruling) passes() bool { return r.because != "" && r.reason == "" }

func (r ruling) meaning(more ...cluster.Cluster) ruling {
	r.meant = slices.Concat(more, r.meant)
	return r
}

// of words another route's ruling for the scripts.
func (r ruling) of(name string) ruling {
	r.because = strings.Replace(r.because, "its ", "the "+name+" provider's ", 1)
	return r
}

func (c Case) try(r route.Route) *trial {
	return &trial{Case: c, route: r, target: c.identify(r.Target, r.Signs)}
}

// through is the trial of another route, were it to lead to this target.
func (t *trial) through(r route.Route) *trial {
	r.Signs = t.route.Signs
	return &trial{Case: t.Case, route: r, target: t.target}
}

func (t *trial) first(lines ...func() ruling) ruling {
	for _, line := range lines {
		if by := line(); by.because != "" {
			return by
		}
	}
	return silent
}

// only passes these clusters and refuses all else. because ends where their names go.
func (t *trial) only(line Line, because string, clusters []cluster.Cluster) ruling {
	if t.is(clusters) {
		return pass(line, because+" "+t.target.Label())
	}
	return refuse(line, refusal.WrongCluster, because+" "+t.list(clusters), clusters...)
}

func (t *trial) learn(by ruling, basis cluster.Basis) ruling {
	by.remember = append(by.remember, cluster.Memory{Cluster: t.target, Basis: basis, Run: t.Root.Run})
	return by
}

// identify gives a target the names that state or a kubeconfig has for it.
func (c Case) identify(t cluster.Cluster, signs string) cluster.Cluster {
	if t.Server == "" || t.ARN != "" || !c.binds() && c.Protection == nil && !c.Network.NotFound(t.Host()) {
		return t
	}
	if t.AtGateway() && t.Alias == "" {
		t.Alias = c.entryFor(t, signs, cluster.Cluster{}).Alias // it tells which project the URL's number is
	}
	known, _ := cluster.Find(c.Named, t)
	if c.Root != nil && known.Name == "" {
		known, _ = c.Root.find(t)
	}
	if known.ARN == "" {
		known = c.entryFor(t, signs, known)
	}
	t.Name, t.ARN, t.Alias = cmp.Or(known.Name, signs, t.Name), known.ARN, cmp.Or(t.Alias, known.Alias)
	t.Region = cmp.Or(t.EKSRegion(), known.EKSRegion())
	return t
}

// entryFor prefers an entry with an ARN. Any other may have its name from a command that signs
// for the wrong one, so it then takes one that agrees with this request.
func (c Case) entryFor(t cluster.Cluster, signs string, known cluster.Cluster) cluster.Cluster {
	rank := func(c cluster.Cluster) int {
		return slices.Index([]bool{c.ARN != "", c.Name != "" && c.Name == signs, c.Name != "", c.Server != "", true}, true)
	}
	for _, context := range c.Contexts() {
		if cluster.Same(context.Cluster, t) && rank(context.Cluster) < rank(known) {
			known = context.Cluster
		}
	}
	return known
}

func (t *trial) pinned() bool { return t.is(t.Root.Pins) }

// own reports whether the target is a cluster that the root manages, or has just created.
func (t *trial) own() bool {
	return t.is(t.Root.Managed) || t.route.Pending != "" && t.target.Server == "" || t.born()
}

// hasRouteHome reports whether another route leads to a cluster of the root's own.
func (t *trial) hasRouteHome() bool {
	return slices.ContainsFunc(t.Root.Routes(), func(r route.Route) bool {
		return r.Name != t.route.Name && r.Kind != route.Scripts &&
			(r.Pending != "" || r.Choice == route.Ambient && r.Through != route.Nothing || cluster.Has(t.Root.Managed, r.Target))
	})
}

func (t *trial) namedByARoute(c cluster.Cluster) bool {
	return slices.ContainsFunc(t.Root.Routes(), func(r route.Route) bool { return r.Choice == route.ByCode && cluster.Same(r.Target, c) })
}

// unnamed leaves out the other clusters that are there for routes which name them.
func (t *trial) unnamed(clusters []cluster.Cluster) []cluster.Cluster {
	return slices.DeleteFunc(slices.Clone(clusters), func(c cluster.Cluster) bool { return !cluster.Same(c, t.target) && t.namedByARoute(c) })
}

// ambiguous reports whether a provider that names no cluster could mean several. The old
// and the new life of one that is being replaced count as one, as do one cluster's endpoints.
func (t *trial) ambiguous(clusters []cluster.Cluster) bool {
	return t.route.Choice == route.Ambient && t.route.User != "" && len(clusters) > 1 && slices.ContainsFunc(clusters, func(c cluster.Cluster) bool {
		first := clusters[0]
		replaced := c.Source == first.Source && cluster.Has(t.Root.Managed, c)
		return !cluster.Same(c, first) && !replaced && (c.ARN == "" || c.ARN != first.ARN)
	})
}

func (t *trial) remembered() (clusters []cluster.Cluster) {
	for _, m := range t.Root.Remembered {
		clusters = append(clusters, m.Cluster)
	}
	return clusters
}
