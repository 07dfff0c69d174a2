package verdict

import (
	"slices"
	"time"

	"kguard/internal/cluster"
)

// State lags behind: OpenTofu and remote backends show nothing of an apply in progress, and another
// root may have re-created a cluster. These allowances let correct work through meanwhile.

// clockSkew is how far this machine's clock may be ahead of the cluster's.
const clockSkew = 60 * time.Second

// is reports whether the target is one of these clusters, also at another address or in a later life.
func (t *trial) is(clusters []cluster.Cluster) bool {
	return cluster.Has(clusters, t.target) || slices.ContainsFunc(clusters, func(c cluster.Cluster) bool {
		return t.underARN(c) || t.inOwnContext(c) || cluster.MayShareAServer(c, t.target) && t.Network.Serves(t.target, c.Host())
	})
}

// inOwnContext reports whether the target is where a local cluster's own context has it. State keeps its first address, or none.
func (t *trial) inOwnContext(c cluster.Cluster) bool {
	at, ok := t.ownContext(c)
	at.Cloud = c.Cloud
	return ok && cluster.Same(at, t.target)
}

func (t *trial) ownContext(c cluster.Cluster) (at cluster.Cluster, ok bool) {
	if c.Cloud != cluster.Minikube && c.Cloud != cluster.K3d {
		return at, false // the kubeconfigs need not be read
	}
	for _, context := range t.Contexts() {
		if c.HasContext(context.Name, context.Cluster) {
			return context.Cluster, true
		}
	}
	return at, false
}

// underARN reports whether the target is what a cluster's ARN now stands for.
func (t *trial) underARN(c cluster.Cluster) bool {
	target := t.target
	if now, ok := t.described(c); ok {
		return cluster.Same(now, target)
	}
	if c.ARN == "" || c.Name != target.Name || target.Region != "" && target.Region != c.Region {
		return false
	}
	if now, _ := t.Network.Namesake(target); now.Server != "" && (now.ARN == c.ARN || cluster.Same(now, target)) {
		return now.ARN == c.ARN && cluster.Same(now, target)
	}
	// With no endpoint to compare and no word from EKS, the name and region
	// are all there is, unless the target's entry names another account.
	return c.Server == "" && (target.ARN == "" || target.ARN == c.ARN)
}

// described asks EKS for the endpoint of a bare ARN, where the target is a bare endpoint, as on a runner with no kubeconfig.
func (t *trial) described(c cluster.Cluster) (now cluster.Cluster, ok bool) {
	if c.ARN == "" || c.Server != "" || t.target.Name != "" || t.target.EKSHost() == "" {
		return now, false
	}
	now, _ = t.Network.Namesake(c)
	return now, now.ARN == c.ARN && now.Server != ""
}

// born reports whether the target is a cluster that this run has just created.
func (t *trial) born() bool {
	// Names are often random, and then any new cluster may be this root's.
	ours := t.Root.Applying && slices.ContainsFunc(t.Root.Creates, func(c cluster.Cluster) bool {
		return c.Name == "" || t.target.Name == "" || c.Name == t.target.Name
	})
	if !ours || t.Root.ManagedElsewhere(t.target) {
		return false
	}
	now, born := t.Network.Namesake(t.target)
	if now.Server == "" || !cluster.Same(now, t.target) {
		born = t.Clusters.Born(t.target)
	}
	return born.After(t.Root.Started.Add(-clockSkew))
}
