// Package verdict owns the rules that judge a route. It asks for evidence through
// interfaces and does no I/O of its own; table.go has the rules, from top to bottom.
package verdict

import (
	"kguard/internal/cluster"
	"kguard/internal/refusal"
	"kguard/internal/route"
)

// Verdict is the outcome for one route.
type Verdict struct {
	// Route is the route that was judged, with its target under the names that the user knows it by.
	Route route.Route
	// Line is the line of the table that decided, and Because what it found, in plain words.
	Line    Line
	Because string
	// Refusal is nil when the route passes.
	Refusal *refusal.Refusal
	// Undecided is set in place of a verdict that only a real request can reach.
	Undecided bool
	// Unverified is set for a pass that rests on a first use, now or earlier.
	Unverified bool
	Protection Protection
	// Overruled is the refusal that KGUARD_CLUSTER has set aside.
	Overruled *refusal.Refusal

	// Remember and Forget are what the verdict has learned for the root's memory.
	Remember []cluster.Memory
	Forget   []cluster.Cluster

	// meant are all the clusters that would have passed, of which a refusal names a few.
	meant []cluster.Cluster
}

// Judge is the one function that judges a route.
func (c Case) Judge(r route.Route) Verdict {
	t := c.try(r)
	v := t.verdict(t.judge())
	if v.Line == Hint && v.Refusal == nil && c.Root != nil {
		if by := t.first(t.pins, t.objects, t.managed, t.reads); by.reason == refusal.WrongCluster || by.reason == refusal.NotCreatedYet {
			v.Overruled = t.overruled(by)
		}
	}
	c.log("%s to %s: %s: %s", r.Name, t.target.Label(), v.outcome(), v.Because)
	return v
}

// judge puts the faults that are no matter of intent around the table.
func (t *trial) judge() ruling {
	switch {
	case t.route.Context.Pruned != "":
		return refuse(Alive, refusal.NoSuchHost, "the current context was "+t.route.Context.Pruned+", which was pruned")
	case !t.route.Proxied && t.route.Pending == "" && t.Network.NotFound(t.target.Host()):
		return refuse(Alive, refusal.NoSuchHost, "its endpoint is not in DNS")
	case len(t.Named) == 0 && t.Unknown != nil:
		return refuse(Unchecked, refusal.UnknownTarget, t.Unknown.Error())
	}
	by := t.table()
	switch {
	case by.reason != "":
	case by.line != Unchecked && t.signsForAnother():
		return refuse(by.line, refusal.WrongCredentials, "its token is for "+t.route.Signs)
	case t.barred(by):
		return refuse(by.line, refusal.Protected, t.target.Label()+" is protected")
	}
	return by
}

// withoutState lets a ruling stand, where state cannot be read, only if it rests on what is recorded or pinned.
func (t *trial) withoutState(by ruling) ruling {
	switch {
	case by.line == Hint || t.Root.Unreadable == nil:
	case by.reason != "" || by.line > Managed && !t.pinned() && !t.is(t.remembered()):
		return refuse(by.line, refusal.UnknownTarget, t.Root.Unreadable.Error())
	}
	return by
}

// signsForAnother reports whether the token would be for another name than the
// server's. Only EKS's own endpoints take a token by name: Outposts go by an ID.
func (t *trial) signsForAnother() bool {
	return t.route.Signs != "" && t.target.EKSHost() != "" && t.target.Name != t.route.Signs
}

func (t *trial) verdict(by ruling) Verdict {
	v := Verdict{Route: t.route, Line: by.line, Because: by.because, Unverified: by.unverified, Remember: by.remember, Forget: by.forget}
	if v.Route.Target, v.Protection = t.target, t.protection(); by.reason != "" {
		v.Refusal, v.meant = t.refusal(by), by.meant
	}
	return v
}

func (v Verdict) outcome() string {
	if v.Refusal != nil {
		return "refused (" + string(v.Refusal.Reason) + ")"
	}
	return "passes"
}
