package verdict

import (
	"slices"
	"time"

	"kguard/internal/cluster"
)

// State lags behind: OpenTofu and remote backends show nothing of an apply in
// progress, and another root may have re-created a cluster. These two rules let
// correct work through meanwhile.

// clockSkew is how far this machine's clock may be ahead of the cluster's.
const clockSkew = 60 * time.Second

// underARN reports whether the target is what one of these clusters' ARNs now stands for.
func (j *judging) underARN(clusters []cluster.Cluster) bool {
	t := j.target()
	return slices.ContainsFunc(clusters, func(c cluster.Cluster) bool {
		if c.ARN == "" || c.Name != t.Name || t.Region != "" && t.Region != c.Region {
			return false
		}
		if now, ok := j.ev.Namesake(t); ok && (now.ARN == c.ARN || cluster.Same(now, j.req.Target)) {
			return now.ARN == c.ARN && cluster.Same(now, j.req.Target)
		}
		// With no endpoint to compare and no word from EKS, the name and region
		// are all there is, unless the target's entry names another account.
		return c.Server == "" && (t.ARN == "" || t.ARN == c.ARN)
	})
}

// bornInThisRun reports whether the target is a cluster that this run has just created.
func (j *judging) bornInThisRun() bool {
	if j.root == nil || !j.root.Applying {
		return false
	}
	declared, _ := j.ev.Declared()
	t := j.target()
	// Names are often random, and then any new cluster may be this root's.
	ours := slices.ContainsFunc(declared.Creates, func(c cluster.Cluster) bool {
		return c.Name == "" || t.Name == "" || c.Name == t.Name
	})
	return ours && !j.ev.ManagedElsewhere(t) && j.ev.Born(t).After(j.root.Started.Add(-clockSkew))
}
