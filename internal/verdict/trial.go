package verdict

import (
	"slices"

	"kguard/internal/cluster"
	"kguard/internal/refusal"
	"kguard/internal/route"
)

// A trial is one route on its way through the rules.
type trial struct {
	*Facts
	route route.Route
	// target is the route's, under the names that the user knows it by.
	target cluster.Cluster
	needs  *[]Need

	// borrowed is set where another route's objects are sought on this target.
	borrowed bool
	// unheld says which limit could not be applied, since the target has no name.
	unheld string
	// unproved says why it is not known whether the target has the route's objects.
	unproved string
	// gone are the remembered clusters that are no more.
	gone []cluster.Cluster
}

func newTrial(f *Facts, r route.Route) *trial {
	return &trial{Facts: f, route: r, target: f.identify(r.Target, r.Signs), needs: new([]Need)}
}

// borrow returns the trial of another route, were it to lead to this target.
func (t *trial) borrow(r route.Route) *trial {
	borrowed := !r.Target.Known() || !t.is(r.Target)
	r.Signs, r.Tentative = t.route.Signs, false
	return &trial{Facts: t.Facts, route: r, target: t.target, needs: t.needs, borrowed: borrowed}
}

// A ruling is what a rule has to say.
type ruling struct {
	outcome Outcome
	line    Line
	reason  refusal.Reason
	because string
	// meant are the clusters that would have passed.
	meant []cluster.Cluster
	// refusal is set where the ruling has its own words.
	refusal *refusal.Refusal

	// proved is set for a pass that rests on objects which Terraform itself has found.
	proved bool
	// unverified is set for a pass on a first use, and unchosen for one that any of several pinned clusters would have had.
	unverified, unchosen bool
	// moves is set for a pass by --move, and leaves if objects stay behind.
	moves, leaves bool
	// locked is the protected cluster that it is refused for.
	locked cluster.Cluster
	// firstWrite is set if a pin would open that.
	firstWrite bool
	remember   []cluster.Memory
	forget     []cluster.Cluster
}

// silent is the ruling of a rule that has nothing to say.
var silent ruling

func pass(line Line, because string) ruling {
	return ruling{outcome: Allow, line: line, because: because}
}

func refuse(line Line, reason refusal.Reason, because string, meant ...cluster.Cluster) ruling {
	return ruling{outcome: Refuse, line: line, reason: reason, because: because, meant: meant}
}

func unknown(line Line, because string, meant ...cluster.Cluster) ruling {
	return ruling{outcome: Unknown, line: line, reason: refusal.UnknownTarget, because: because, meant: meant}
}

func (r ruling) isSilent() bool  { return r.because == "" }
func (r ruling) passes() bool    { return r.outcome == Allow }
func (r ruling) refuses() bool   { return r.outcome == Refuse }
func (r ruling) isUnknown() bool { return r.outcome == Unknown && !r.isSilent() }

// first gives the ruling of the first rule that has something to say.
func first(rules ...func() ruling) ruling {
	for _, rule := range rules {
		if by := rule(); !by.isSilent() {
			return by
		}
	}
	return silent
}

// only passes these clusters and refuses all else. because ends where their names go.
func (t *trial) only(line Line, because string, clusters ...cluster.Cluster) ruling {
	switch {
	case t.is(clusters...):
		return pass(line, because+" "+t.target.Label())
	case !t.differsFrom(clusters):
		return unknown(line, because+" "+t.list(clusters)+", and "+t.whyUnnamed(), clusters...)
	}
	return refuse(line, refusal.WrongCluster, because+" "+t.list(clusters), clusters...)
}

// learn has a pass remembered.
func (t *trial) learn(by ruling, basis cluster.Basis) ruling {
	if !t.route.Tentative {
		by.remember = append(by.remember, cluster.Memory{Cluster: t.target, Basis: basis, Run: t.Run.ID})
	}
	return by
}

func (t *trial) remembered() (clusters []cluster.Cluster) {
	for _, m := range t.Root.Remembered {
		clusters = append(clusters, m.Cluster)
	}
	return clusters
}

// anyRoute reports whether one of the root's providers matches.
func (t *trial) anyRoute(match func(route.Route) bool) bool {
	return slices.ContainsFunc(t.Root.Routes, func(r route.Route) bool { return r.IsProvider() && match(r) })
}
