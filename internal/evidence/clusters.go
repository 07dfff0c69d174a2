package evidence

import (
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"kguard/internal/cluster"
	"kguard/internal/probe"
	"kguard/internal/route"
	"kguard/internal/token"
	"kguard/internal/verdict"
)

// Access is how the client of a request reaches its target.
type Access struct {
	ProxyURL string
	Insecure bool
	// Attempt gets the credential that the client is asking for.
	Attempt *token.Attempt
}

// Asker is the Clusters of a request. It asks the target with the client's own credential.
type Asker struct {
	*Searcher
	access Access
}

// Asking returns the Clusters of a request.
func (e *Evidence) Asking(access Access) Asker { return Asker{e.Searching(), access} }

// Prove implements verdict.Clusters.
func (a Asker) Prove(target cluster.Cluster, objects []route.Object) verdict.Proof {

	api, err := a.API(target)
	if err != nil {
		return verdict.Proof{Outcome: verdict.NoAnswer, Detail: err.Error()}
	}
	return prove(a.e.ctx, api, objects)
}

// Born implements verdict.Clusters.
func (a Asker) Born(target cluster.Cluster) (born time.Time) {
	if api, err := a.API(target); err == nil {
		born, _ = api.Born(a.e.ctx)
	}
	return born
}

// API returns a way to read from the target.
func (a Asker) API(target cluster.Cluster) (*probe.API, error) {
	// A provider's own exec block sends neither the CA nor, without --server, the server.
	if len(target.CA) == 0 && !a.access.Insecure && !target.HasPublicCertificate() {
		target = a.complete(target)
	}
	if target.Server == "" {
		return nil, errors.New("its server is not known; add --server URL to kguard token")
	}
	credential, err := a.access.Attempt.Credential(a.e.ctx)
	if err != nil {
		return nil, err
	}
	return probe.New(a.e.Settings.DNSServer).API(target, a.access.ProxyURL, a.access.Insecure, credential)
}

func (a Asker) complete(target cluster.Cluster) cluster.Cluster {
	state := a.e.read().state
	known := slices.Concat(a.e.Fresh.Read, state.Managed, state.Read)
	for _, context := range a.e.Kubeconfigs.Contexts() {
		known = append(known, context.Cluster)
	}
	// By a name alone, EKS knows better than what may be an earlier life.
	if c, ok := cluster.Find(known, target); !ok || target.Server == "" || len(c.CA) == 0 {
		now, _ := a.e.Network.Namesake(target)
		known = append([]cluster.Cluster{now}, known...)
	}
	if c, ok := cluster.Find(known, target); ok && target.Server != "" {
		target.CA = c.CAAt(target)
	} else if ok {
		return c
	}
	return target
}

// prove asks a cluster for objects. One match is proof; short of that, one that could not be read might be the one.
func prove(ctx context.Context, api *probe.API, objects []route.Object) verdict.Proof {
	holds, failures := make([]bool, len(objects)), make([]error, len(objects))
	var reads sync.WaitGroup
	for i, o := range objects {
		reads.Go(func() { holds[i], failures[i] = api.Holds(ctx, o) })
	}
	reads.Wait()
	proof := verdict.Proof{Outcome: verdict.Lacks, Detail: objects[0].Address}
	for i, o := range objects {
		switch {
		case holds[i]:
			proof = verdict.Proof{Outcome: verdict.Holds, Held: append(proof.Held, o.ID())}
		case failures[i] != nil && proof.Outcome == verdict.Lacks:
			proof = verdict.Proof{Outcome: verdict.NoAnswer, Detail: "reading " + o.Address + ": " + failures[i].Error()}
		}
	}
	return proof
}
