package verdict

import (
	"kguard/internal/cluster"
	"kguard/internal/refusal"
	"kguard/internal/route"
)

// backend judges where a state is kept. On another cluster, Terraform would start a new one and create everything again.
func (t *trial) backend() ruling {
	if !t.target.Known() {
		return pass(Unchecked, "it follows no context")
	}
	if by := first(t.notPruned, t.alive); !by.isSilent() {
		return by
	}
	was := t.Root.StateCluster
	switch {
	case t.Run.Move.Known() && t.is(t.Run.Move):
		return pass(Objects, "--move names "+t.target.Label())
	case was.Known() && (t.is(was) || t.fate(was) != cluster.Destroyed):
		return t.only(Objects, "its state is on", was)
	case t.route.Choice == route.ByCode:
		return pass(Reads, "its settings name "+t.target.Label())
	}
	if by := first(t.withinVariable, t.withinStatePins); !by.isSilent() {
		return by
	}
	return pass(Unchecked, "nothing says which cluster has its state")
}

// withinStatePins is withinPins for a backend, which cannot be on a cluster that its own state has made.
func (t *trial) withinStatePins() ruling {
	if len(t.Root.Pins) == 0 || t.pinned() || !t.differsFrom(t.Root.Pins) {
		return silent
	}
	return refuse(Limit, refusal.WrongCluster, "this root is pinned to "+t.list(t.Root.Pins), t.Root.Pins...)
}
