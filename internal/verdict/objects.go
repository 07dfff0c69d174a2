package verdict

import (
	"cmp"
	"slices"

	"kguard/internal/cluster"
	"kguard/internal/route"
)

// things is the word for what the route has in state.
func (t *trial) things() string {
	if t.route.Kind == "helm" {
		return "releases"
	}
	return "objects"
}

func holdsAny(m cluster.Memory, r route.Route) bool {
	return slices.ContainsFunc(r.Objects, func(o route.Object) bool { return slices.Contains(m.Holds, o.ID()) })
}

// holder returns the cluster that has been found to have one of the route's objects.
func (t *trial) holder() (holder cluster.Cluster, found bool) {
	for _, m := range t.Root.Remembered {
		if holdsAny(m, t.route) {
			if holder, found = m.Cluster, true; cluster.Same(holder, t.target) {
				break
			}
		}
	}
	return holder, found
}

// prove sends no token off that is for another cluster.
func (t *trial) prove() Proof {
	if len(t.route.Objects) == 0 || t.signsForAnother() || t.target.Server == nowhere {
		return Proof{}
	}
	proof := t.Clusters.Prove(t.target, t.route.Objects)
	if proof.Outcome != NotAsked {
		t.log("asked %s for the %s of %s: %s", t.target.Label(), t.things(), t.route.Name, cmp.Or(proof.Detail, "it has them"))
	}
	return proof
}

// search looks in other clusters where the target lacks the objects, and in any where nobody can ask it.
func (t *trial) search(proof Proof) (found cluster.Cluster, held []string) {
	if len(t.route.Objects) == 0 || t.signsForAnother() || proof.Outcome == NoAnswer {
		return found, nil
	}
	likely, lacking := slices.Concat(t.likely(), t.Root.Pins), t.target
	if proof.Outcome == NotAsked {
		likely, lacking = append(likely, t.target), cluster.Cluster{}
	}
	if found, held = t.Clusters.Search(t.route.Objects, likely, lacking); held != nil {
		t.log("found the %s of %s on %s", t.things(), t.route.Name, found.Label())
	}
	return found, held
}

// likely are the other clusters that state or memory has.
func (t *trial) likely() []cluster.Cluster {
	return slices.DeleteFunc(slices.Concat(t.Root.Managed, t.remembered(), t.Root.Reads), func(c cluster.Cluster) bool {
		return !c.Known() || cluster.Same(c, t.target)
	})
}

// pointedTo reports whether stored state, memory or a constant in the code says that the objects belong on the target.
func (t *trial) pointedTo() bool {
	r := t.route
	if r.Led.Known() {
		return t.is([]cluster.Cluster{r.Led}) || t.born()
	}
	return r.Constant() && t.is([]cluster.Cluster{r.Target}) || t.is(slices.Concat(t.Root.Stored, t.remembered())) || t.born()
}

func (t *trial) objectsHere(held []string) ruling {
	return t.found(pass(Objects, "its "+t.things()+" are on "+t.target.Label()), t.target, held)
}

func (t *trial) objectsOn(c cluster.Cluster, held []string) ruling {
	c.Source = "has its " + t.things()
	return t.found(t.only(Objects, "its "+t.things()+" are on", []cluster.Cluster{c}), c, held)
}

func (t *trial) found(by ruling, c cluster.Cluster, held []string) ruling {
	if held != nil {
		by.remember = []cluster.Memory{{Cluster: c, Basis: cluster.Proved, Run: t.Root.Run, Holds: held}}
	}
	return by
}
