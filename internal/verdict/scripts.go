package verdict

import (
	"strings"

	"kguard/internal/cluster"
	"kguard/internal/route"
)

// scripts stands for objects where the route is the scripts. They may reach what the root's providers may.
func (t *trial) scripts() ruling {
	switch {
	case t.own() || !t.target.Known():
		return silent
	case t.Root.OwnPins && t.pinned():
		return pass(Pins, "this root is pinned to "+t.target.Label())
	case t.is(t.Root.Reads...):
		return t.learn(pass(Reads, "this root reads "+t.target.Label()), cluster.Declares)
	}
	against := silent
	for _, r := range t.Root.Routes {
		if !r.IsProvider() {
			continue
		}
		by := t.vouchedForBy(r)
		by.because = strings.Replace(by.because, "its ", "the "+r.Name+" provider's ", 1)
		if by.passes() {
			t.unproved = ""
			return by
		}
		if against.isSilent() {
			against = by
		}
	}
	return against
}

// vouchedForBy says whether a provider shows the scripts' target to be one of this root's clusters.
func (t *trial) vouchedForBy(r route.Route) ruling {
	other := t.borrow(r)
	if r.Choice == route.ByCode && r.Target.Known() && other.borrowed {
		return t.namedInstead(r)
	}
	if r.HasObjects {
		by := first(other.objects, other.stored)
		if t.unproved == "" {
			t.unproved = other.unproved
		}
		if !by.isSilent() || other.unproved != "" {
			return by
		}
	}
	switch {
	case r.Choice != route.ByCode:
		return silent
	case r.Target.Known():
		return first(other.managed, other.reads)
	case len(r.Sources) > 0 && r.Pending == "" && t.Plan == nil:
		t.need(Need{Fact: Preflight})
		return unknown(Reads, "its cluster is not known before "+r.Sources[0].Address+" has been read")
	case len(r.Sources) > 0 && r.Pending == "" && t.Plan.Err != nil:
		return unknown(Reads, "its cluster is not known, since "+t.Plan.Err.Error())
	}
	return silent
}

// namedInstead holds the scripts to a cluster that a provider names, in a root that has none of its own.
func (t *trial) namedInstead(r route.Route) ruling {
	home := r.Target
	if r.HasObjects && r.Previous.Known() {
		home = r.Previous
	}
	if len(t.Root.Managed)+len(t.Root.Creates) > 0 || len(t.binding([]cluster.Cluster{home})) == 0 {
		return silent
	}
	return t.only(Reads, "this root's code names", home)
}
