package verdict

import (
	"slices"

	"kguard/internal/cluster"
	"kguard/internal/refusal"
	"kguard/internal/route"
)

// Intent is which clusters a root, or KGUARD_CLUSTER, means a client with no choice of its own to reach.
type Intent struct {
	Line    Line
	Because string
	// Clusters are each there once. They do not exist yet if Pending is set.
	Clusters []cluster.Cluster
	Pending  bool
	// Needs and Remember are as in a Verdict.
	Needs    []Need
	Remember []cluster.Memory
}

// nobodys is a cluster that no rule passes.
var nobodys = cluster.Cluster{Name: "\x00", Server: "https://none.kguard.invalid"}

// IntentOf asks the table what it would pass in place of a cluster that is nobody's.
func IntentOf(f *Facts) Intent {
	t := &trial{Facts: f, route: route.Route{Name: route.Scripts, Kind: route.Scripts, Choice: route.Ambient}, target: nobodys, needs: new([]Need)}
	by := t.intended()
	needs := slices.DeleteFunc(*t.needs, func(n Need) bool { return n.Fact != Search && n.Fact != Preflight })
	if len(f.Limit) == 0 && f.Root != nil && f.Root.State != Fresh && !f.Root.ExactPin {
		needs = append(needs, Need{Fact: State})
	}
	return Intent{
		Line: by.line, Because: by.because, Clusters: cluster.Distinct(by.meant),
		Pending: by.reason == refusal.NotCreatedYet, Needs: needs, Remember: by.remember,
	}
}

func (t *trial) intended() ruling {
	if len(t.Limit) > 0 || t.Root == nil {
		return t.withoutRoot()
	}
	root := t.Root
	if i := slices.IndexFunc(root.Routes, func(r route.Route) bool { return r.Choice != route.ByCode && r.HasObjects }); i >= 0 {
		t.route, t.borrowed = root.Routes[i], true
		t.route.Signs = ""
	}
	by := first(t.intendedByObjects, t.intendedByPin, t.managed, t.reads, t.memory)
	if len(by.meant) == 0 {
		t.route = route.Route{Kind: route.Scripts}
		by = t.scripts()
	}
	if len(root.Pins) == 0 {
		return by
	}
	allowed := cluster.NewIndex(slices.Concat(root.Pins, root.Managed))
	by.meant = slices.DeleteFunc(slices.Clone(by.meant), func(c cluster.Cluster) bool { return !allowed.Has(c) })
	if len(by.meant) == 0 {
		return refuse(Pins, refusal.WrongCluster, "this root is pinned to "+t.list(root.Pins), slices.Concat(root.Managed, root.Pins)...)
	}
	return by
}

func (t *trial) intendedByObjects() ruling {
	if !t.route.HasObjects {
		return silent
	}
	return first(t.stored, t.searched)
}

func (t *trial) intendedByPin() ruling {
	if !t.Root.ExactPin {
		return silent
	}
	return t.only(Pins, "this root is pinned to", t.Root.Pins...)
}
