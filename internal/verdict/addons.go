package verdict

import (
	"slices"

	"kguard/internal/cluster"
)

// addOns is rule 4, for a target that is not remembered.
func (j *judging) addOns() Verdict {
	t := j.target()
	// A data source that still has the right endpoint is no news: it may be a hub's.
	outdated := slices.DeleteFunc(slices.Clone(j.root.Read), func(c cluster.Cluster) bool { return cluster.Same(c, t) })
	switch {
	case j.signsForAnother():
		return j.wrongCredentials() // its token could prove nothing
	case j.underARN(slices.Concat(j.intent.Clusters, outdated)):
		return j.remember(cluster.Succeeds)
	case j.bornInThisRun():
		return j.pass()
	case j.rememberedInThisRun(cluster.FirstUse):
		return j.firstUse()
	// Objects that this very run has made say nothing of its other clusters.
	case j.root.Provable && !j.rememberedInThisRun(cluster.Declares):
		return j.prove()
	}

	declared, err := j.ev.Declared()
	if err != nil {
		return j.unknownTarget(err.Error())
	}
	read := dataSources(j.root, declared)
	if cluster.Has(read, t) || cluster.Has(declared.named(), t) || j.callerAlways(declared, names) {
		return j.remember(cluster.Declares)
	}
	if len(read) > 0 && !j.mayBeRead(declared) && !j.callerAlways(declared, mayName) || slices.ContainsFunc(j.intent.Clusters, j.lives) {
		return j.wrongCluster("")
	}
	v := j.firstUse()
	v.Forget = j.intent.Clusters
	return v
}

func (j *judging) prove() Verdict {
	switch proof := j.ev.Prove(j.target()); proof.Outcome {
	case Holds:
		return j.remember(cluster.Proved)
	case Lacks:
		return j.wrongCluster(proof.Detail)
	case NotAsked:
		return Verdict{Intent: j.intent, Undecided: true}
	default:
		return j.unproved(proof.Detail)
	}
}

func (j *judging) firstUse() Verdict {
	if j.root.NeedsPin {
		return j.needsPin()
	}
	return j.remember(cluster.FirstUse)
}

func (j *judging) remember(basis cluster.Basis) Verdict {
	v := j.pass()
	v.Remember = &cluster.Memory{Cluster: j.target(), Basis: basis, Run: j.root.Run}
	return v
}

func (j *judging) rememberedInThisRun(basis cluster.Basis) bool {
	return slices.ContainsFunc(j.root.Remembered, func(m cluster.Memory) bool {
		return m.Basis == basis && m.Run != "" && m.Run == j.root.Run
	})
}

// Unverified reports whether target passed on first use alone, now or earlier.
func (v Verdict) Unverified(target cluster.Cluster) bool {
	if v.Remember != nil || v.Intent.Rule != AddOns {
		return v.Remember != nil && v.Remember.Basis == cluster.FirstUse
	}
	return slices.ContainsFunc(v.Intent.Root.Remembered, func(m cluster.Memory) bool {
		return m.Basis == cluster.FirstUse && cluster.Same(m.Cluster, target)
	})
}

func (j *judging) lives(c cluster.Cluster) bool { return !j.ev.Gone(c) }

func names(p Provider) bool   { return p.Names }
func mayName(p Provider) bool { return !p.Ambient }

// callerAlways reports whether every configuration of the calling provider is
// so. A request does not say which of them it comes from.
func (j *judging) callerAlways(declared Declared, so func(Provider) bool) bool {
	found := false
	for _, p := range declared.Providers {
		if p.Type == j.req.Provider {
			if found = true; !so(p) {
				return false
			}
		}
	}
	return found
}

// mayBeRead reports whether the target could be the cluster of a data source that
// is not in state yet, because one of the two has no name to compare.
func (j *judging) mayBeRead(declared Declared) bool {
	return slices.ContainsFunc(declared.Reads, func(c cluster.Cluster) bool {
		inState := slices.ContainsFunc(j.root.Read, func(read cluster.Cluster) bool { return read.Source == c.Source })
		return !inState && (c.Name == "" || j.target().Name == "" && j.target().EKSHost() != "")
	})
}
