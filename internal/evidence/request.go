package evidence

import (
	"context"
	"errors"
	"slices"
	"time"

	"kguard/internal/cluster"
	"kguard/internal/eks"
	"kguard/internal/kubeconfig"
	"kguard/internal/probe"
	"kguard/internal/refusal"
	"kguard/internal/store"
	"kguard/internal/terraform"
	"kguard/internal/token"
	"kguard/internal/verdict"
)

// Access is how the client of a request reaches its target.
type Access struct {
	Issuer   token.Command
	ProxyURL string
	Insecure bool
	// Attempt gets the credential that the client is asking for. It is nil
	// where none may be issued.
	Attempt *token.Attempt
}

// Request adds to the evidence what can be asked about one request's target.
type Request struct {
	*Evidence
	access Access
	eks    *eks.Client
}

var _ verdict.Evidence = Request{}

// For returns the evidence for a request.
func (e *Evidence) For(access Access) Request {
	return Request{Evidence: e, access: access, eks: eks.New(e.network.Resolver(), !e.Passive)}
}

// JudgeContext returns the verdict that a request through a context would get,
// as far as that is known without a token.
func (e *Evidence) JudgeContext(c kubeconfig.Context) (verdict.Verdict, error) {
	if c.Pruned != "" {
		return verdict.Verdict{Refusal: new(refusal.Pruned(c.Pruned))}, nil
	}
	target := cluster.Cluster{Server: c.Cluster.Server, TLSName: c.Cluster.TLSName, CA: c.Cluster.CA}
	req := verdict.Request{Target: target, Signs: c.Issuer.Cluster, Proxied: probe.Proxied(target, c.ProxyURL)}
	return verdict.Judge(req, e.For(Access{Issuer: c.Issuer, ProxyURL: c.ProxyURL}))
}

// NotFound implements verdict.Evidence.
func (r Request) NotFound(host string) bool { return !r.Offline && r.network.NotFound(r.ctx, host) }

func (r Request) namesake(target cluster.Cluster) (eks.Described, bool) {
	if r.Offline || target.Name == "" {
		return eks.Described{}, false
	}
	d, err := r.eks.Describe(r.ctx, target, r.access.Issuer.Signer())
	return d, err == nil && d.Server != ""
}

// described returns what EKS says of the target, if it knows it at that endpoint.
func (r Request) described(target cluster.Cluster) (eks.Described, bool) {
	d, ok := r.namesake(target)
	return d, ok && cluster.Same(d.Cluster, target)
}

// Namesake implements verdict.Evidence.
func (r Request) Namesake(target cluster.Cluster) (cluster.Cluster, bool) {
	d, ok := r.namesake(target)
	return d.Cluster, ok
}

// Born implements verdict.Evidence.
func (r Request) Born(target cluster.Cluster) time.Time {
	if d, ok := r.described(target); ok {
		return d.Created
	}
	api, err := r.API(target)
	if err != nil {
		return time.Time{}
	}
	born, _ := api.Born(r.ctx)
	return born
}

// Gone implements verdict.Evidence.
func (r Request) Gone(c cluster.Cluster) bool {
	return !r.Offline && r.eks.Fate(r.ctx, c, r.access.Issuer.Signer()).Kind == cluster.Destroyed
}

// Fate implements verdict.Evidence. It only words a refusal, which is not
// worth a prompt or a long wait.
func (r Request) Fate(target cluster.Cluster) cluster.Fate {
	ctx, cancel := context.WithTimeout(r.ctx, 2*time.Second)
	defer cancel()
	return eks.New(r.network.Resolver(), false).Fate(ctx, target, r.access.Issuer.Signer()).Kind
}

// Answers reports whether a context's endpoint completes a handshake under its CA.
func (e *Evidence) Answers(c kubeconfig.Context) bool {
	ctx, cancel := context.WithTimeout(e.ctx, 3*time.Second)
	defer cancel()
	return e.network.Reach(ctx, c.Cluster, c.ProxyURL) == probe.Alive
}

// ManagedElsewhere implements verdict.Evidence.
func (r Request) ManagedElsewhere(target cluster.Cluster) bool {
	root, _ := r.located()
	return slices.ContainsFunc(r.Store.Roots(), func(other store.RootRecord) bool {
		if other.Key == root.Key() {
			return false
		}
		if other.StateFile != "" {
			ctx, cancel := context.WithTimeout(r.ctx, 100*time.Millisecond)
			defer cancel()
			if state, err := terraform.ReadStateFile(ctx, other.StateFile, other.State); err == nil {
				other.State = state
			}
		}
		// An instance with no endpoint yet would match by its name alone.
		c, ok := cluster.Find(other.State.Managed, target)
		return ok && c.Server != ""
	})
}

// API returns a way to read from the target with the client's own credential.
func (r Request) API(target cluster.Cluster) (*probe.API, error) {
	if r.access.Attempt == nil || r.Offline {
		return nil, errors.New("no credential may be issued")
	}
	// A provider's own exec block sends neither the CA nor, without --server, the server.
	if len(target.CA) == 0 && !r.access.Insecure {
		target = r.complete(target)
	}
	if target.Server == "" {
		return nil, errors.New("its server is not known; add --server URL to kguard token")
	}
	credential, err := r.access.Attempt.Credential(r.ctx)
	if err != nil {
		return nil, err
	}
	return r.network.API(target, r.access.ProxyURL, r.access.Insecure, credential)
}

func (r Request) complete(target cluster.Cluster) cluster.Cluster {
	if d, ok := r.described(target); ok {
		return d.Cluster
	}
	reading, _ := r.reading()
	known := slices.Clone(reading.state.Read)
	for _, context := range r.Contexts() {
		known = append(known, context.Cluster)
	}
	if c, ok := cluster.Find(known, target); ok && target.Server != "" {
		target.CA = c.CA
	} else if ok {
		return c
	}
	return target
}
