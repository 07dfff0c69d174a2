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
	"kguard/internal/verdict"
)

// online is the Network that asks DNS, endpoints and EKS.
type online struct {
	ctx     context.Context
	network probe.Network
	// eks may run a credential_process only for a request, whose command would too. quiet never does.
	eks, quiet *eks.Client
	// signer returns who asks EKS about a cluster.
	signer func(cluster.Cluster) eks.Signer
	// mu lets a name be looked up beside other work.
	mu       sync.Mutex
	notFound map[string]bool
	// resolver is set where names that are found are remembered, and recalls where that spares a lookup.
	resolver *string
	recalls  bool
}

// foundFor is how long a name that was found is not looked up again. That it was not found is never remembered.
const foundFor = time.Minute

// asEntries returns the Network that asks about a cluster as its own entry signs, and runs nothing.
func (e *Evidence) asEntries() *online {
	network, ways := probe.New(e.Settings.DNSServer), sync.OnceValue(e.Kubeconfigs.ways)
	quiet := eks.New(network.Resolver(), false)
	return &online{ctx: e.ctx, network: network, notFound: map[string]bool{}, eks: quiet, quiet: quiet, signer: func(c cluster.Cluster) eks.Signer {
		if i := slices.IndexFunc(ways(), func(w way) bool { return cluster.Same(w.Cluster, c) }); i >= 0 {
			return eks.SignerOf(ways()[i].Issuer)
		}
		return eks.Signer{}
	}}
}

// Online returns the Network that asks as a request's command signs.
func (e *Evidence) Online(request issuer.Command) verdict.Network {
	o := e.asEntries()
	o.eks, o.signer = eks.New(o.network.Resolver(), true), func(cluster.Cluster) eks.Signer { return eks.SignerOf(request) }
	// A provider asks once, and Helm's would take a name that has just gone for a release that has.
	o.resolver, o.recalls = &e.Settings.DNSServer, e.caller.Provider == nil
	return o
}

// Fate returns what EKS tells a command's signer of a cluster. It may run a credential_process.
func (e *Evidence) Fate(c cluster.Cluster, as issuer.Command) cluster.Fate {
	return eks.New(probe.New(e.Settings.DNSServer).Resolver(), true).Fate(e.ctx, c, eks.SignerOf(as)).Kind
}

func (o *online) NotFound(host string) bool {
	o.mu.Lock()
	defer o.mu.Unlock()
	if _, asked := o.notFound[host]; !asked && probe.IsName(host) {
		o.notFound[host] = o.lookUp(host)
	}
	return o.notFound[host]
}

func (o *online) lookUp(host string) (notFound bool) {
	if o.resolver == nil {
		return o.network.NotFound(o.ctx, host)
	}
	names, key := cache.Open("names", foundFor), cache.Key([]string{*o.resolver, host})
	if o.recalls && names.Younger(key, foundFor) {
		return false
	}
	found, notFound := o.network.LookUp(o.ctx, host)
	if found {
		names.Write(key, nil)
	} else if notFound {
		names.Remove(key)
	}
	return notFound
}

func (o *online) Serves(target cluster.Cluster, host string) bool {
	ctx, cancel := context.WithTimeout(o.ctx, 3*time.Second)
	defer cancel()
	return o.network.Serves(ctx, target, host)
}

func (o *online) Namesake(target cluster.Cluster) (c cluster.Cluster, born time.Time) {
	if target.Name == "" {
		return c, born
	}
	d, _ := o.eks.Describe(o.ctx, target, o.signer(target)) // no answer is no word
	return d.Cluster, d.Created
}

func (o *online) Gone(c cluster.Cluster) bool {
	return o.eks.Fate(o.ctx, c, o.signer(c)).Kind == cluster.Destroyed
}

// Fate is not worth a prompt or a long wait.
func (o *online) Fate(c cluster.Cluster) cluster.Fate {
	ctx, cancel := context.WithTimeout(o.ctx, 2*time.Second)
	defer cancel()
	return o.quiet.Fate(ctx, c, o.signer(c)).Kind
}
