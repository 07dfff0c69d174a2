package evidence

import (
	"slices"
	"time"

	"kguard/internal/cluster"
	"kguard/internal/verdict"
)

// clockSkew is how far this machine's clock may be ahead of a cluster's.
const clockSkew = 60 * time.Second

// identity finds out which of some clusters a target is at another address, or in a later life.
func (e *Evidence) identity(target cluster.Cluster, among []cluster.Cluster) (id verdict.Identity) {
	for _, c := range among {
		if !c.Known() || cluster.Same(c, target) {
			continue
		}
		is, isNot := e.underARN(target, c)
		if is || cluster.MayShareAServer(c, target) && e.network.serves(target, c.Host()) {
			id.Is = append(id.Is, c)
		} else if isNot {
			id.IsNot = append(id.IsNot, c)
		}
	}
	id.Born = e.isNewborn(target)
	return id
}

// underARN asks EKS whether the target is what a cluster's ARN now stands for.
func (e *Evidence) underARN(target, c cluster.Cluster) (is, isNot bool) {
	var now cluster.Cluster
	switch {
	case c.ARN == "":
	case c.Server == "" && target.Name == "" && target.EKSHost() != "": // as on a runner with no kubeconfig
		now, _ = e.network.namesake(c)
	case c.Name == target.Name && (target.Region == "" || target.Region == c.Region):
		now, _ = e.network.namesake(target)
	}
	if now.Server == "" || now.ARN != c.ARN && !cluster.Same(now, target) {
		return false, false
	}
	is = now.ARN == c.ARN && cluster.Same(now, target)
	return is, !is
}

// isNewborn reports whether the caller's run has just created the target.
func (e *Evidence) isNewborn(target cluster.Cluster) bool {
	root, run := e.known.Root, e.caller.Run
	// Names are often random, and then any new cluster may be this root's.
	mayBe := func(c cluster.Cluster) bool { return c.Name == "" || target.Name == "" || c.Name == target.Name }
	if root == nil || e.access == nil || !e.Run.Applies || !slices.ContainsFunc(root.Creates, mayBe) || e.managedElsewhere(target) {
		return false
	}
	now, born := e.network.namesake(target)
	if now.Server == "" || !cluster.Same(now, target) {
		born = time.Time{}
		if api, err := e.API(target); err == nil {
			born, _ = api.Born(e.ctx) // no answer is no birth
		}
	}
	return born.After(run.Started().Add(-clockSkew))
}
