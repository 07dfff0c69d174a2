package evidence

import (
	"context"
	"slices"
	"sync"
	"time"

	"kguard/internal/cluster"
	"kguard/internal/eks"
	"kguard/internal/probe"
	"kguard/internal/store/cache"
	"kguard/internal/token/issuer"
)

// network asks DNS, endpoints and EKS, each question once.
type network struct {
	probe.Network
	ctx      context.Context
	resolver string
	// eks may run a credential_process only for a request, whose command would too. quiet never does.
	eks, quiet *eks.Client
	// signer returns who asks EKS about a cluster.
	signer func(cluster.Cluster) eks.Signer
	// keeps is set where names that are found are remembered, and recalls where that spares a lookup.
	keeps, recalls bool

	missing   map[string]bool
	served    map[[2]string]bool
	described map[[3]string]eks.Described
}

// foundFor is how long a name that was found is not looked up again. That it was not found is never remembered.
const foundFor = time.Minute

// newNetwork asks about a cluster as its own entry signs, and runs nothing.
func newNetwork(ctx context.Context, resolver string, kubeconfigs *Kubeconfigs) *network {
	n := &network{
		Network: probe.New(resolver), ctx: ctx, resolver: resolver,
		missing: map[string]bool{}, served: map[[2]string]bool{}, described: map[[3]string]eks.Described{},
	}
	n.quiet = eks.New(n.Resolver(), false)
	ways := sync.OnceValue(kubeconfigs.ways)
	n.eks, n.signer = n.quiet, func(c cluster.Cluster) eks.Signer {
		if i := slices.IndexFunc(ways(), func(w way) bool { return cluster.Same(w.Cluster, c) }); i >= 0 {
			return eks.SignerOf(ways()[i].Issuer)
		}
		return eks.Signer{}
	}
	return n
}

// askAs has it ask as a request's command signs. A provider must not recall: it asks
// once, and Helm's would take a name that has just gone for a release that has.
func (n *network) askAs(command issuer.Command, recalls bool) {
	n.eks, n.signer = eks.New(n.Resolver(), true), func(cluster.Cluster) eks.Signer { return eks.SignerOf(command) }
	n.keeps, n.recalls = true, recalls
}

func (n *network) notFound(host string) bool {
	if missing, asked := n.missing[host]; asked || !probe.IsName(host) {
		return missing
	}
	names, key := cache.Open("names", foundFor), cache.Key([]string{n.resolver, host})
	if n.recalls && names.Younger(key, foundFor) {
		return false
	}
	found, missing := n.LookUp(n.ctx, host)
	n.missing[host] = missing
	if n.keeps && found {
		names.Write(key, nil)
	} else if n.keeps && missing {
		names.Remove(key)
	}
	return missing
}

func (n *network) serves(target cluster.Cluster, host string) bool {
	key := [2]string{target.Locator(), host}
	if _, asked := n.served[key]; !asked {
		ctx, cancel := context.WithTimeout(n.ctx, 3*time.Second)
		defer cancel()
		n.served[key] = n.Serves(ctx, target, host)
	}
	return n.served[key]
}

// namesake returns the cluster that EKS has under c's name now.
func (n *network) namesake(c cluster.Cluster) (now cluster.Cluster, born time.Time) {
	key := [3]string{c.Name, c.ARN, c.Server}
	if _, asked := n.described[key]; !asked && c.Name != "" {
		n.described[key], _ = n.eks.Describe(n.ctx, c, n.signer(c)) // no answer is no word
	}
	return n.described[key].Cluster, n.described[key].Created
}

// fate is not worth a prompt or a long wait.
func (n *network) fate(c cluster.Cluster) cluster.Fate {
	ctx, cancel := context.WithTimeout(n.ctx, 2*time.Second)
	defer cancel()
	return n.quiet.Fate(ctx, c, n.signer(c)).Kind
}
