package evidence

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"

	"kguard/internal/cluster"
	"kguard/internal/probe"
	"kguard/internal/route"
	"kguard/internal/token"
	"kguard/internal/token/issuer"
	"kguard/internal/verdict"
)

// Access is how the client of a request reaches its target.
type Access struct {
	ProxyURL string
	Insecure bool
	// Attempt gets the credential that the client is asking for.
	Attempt *token.Attempt
}

// ask looks for objects in a cluster: with the client's own credential, or else through a context. asked is false if there is no way.
func (e *Evidence) ask(target cluster.Cluster, objects []route.Object) (proof verdict.Proof, asked bool) {
	var api *probe.API
	var err error
	if e.access != nil {
		api, err = e.API(target)
	} else if w, ok := e.wayTo(target); ok {
		api, err = e.through(e.ctx, w)
	} else {
		return proof, false
	}
	if err != nil {
		return verdict.Proof{Err: err}, true
	}
	return prove(e.ctx, api, objects), true
}

// wayTo returns a context for a cluster, the current one first. One whose command may prompt will do only before a write, which needs the answer.
func (e *Evidence) wayTo(target cluster.Cluster) (found way, ok bool) {
	for _, w := range e.Kubeconfigs.ways() {
		if cluster.Same(w.Cluster, target) && (e.isQuiet(w) || e.May == Writing && len(w.Issuer.Argv) > 0) && (!ok || w.Current && !found.Current) {
			found, ok = w, true
		}
	}
	return found, ok
}

// isQuiet reports whether a context can be used without a question to anybody.
func (e *Evidence) isQuiet(w way) bool {
	_, err := w.files.Secret(w.UserEntry)
	return w.Cluster.URL().Scheme == "https" && (err == nil || token.NeverPrompts(e.issuerOf(w)))
}

func (e *Evidence) issuerOf(w way) issuer.Command {
	w.Issuer.Env = slices.Concat(e.userEnv(), w.Issuer.Env)
	return w.Issuer
}

var errNotInDNS = errors.New("its endpoint is not in DNS")

// through returns a way to read from a context's cluster.
func (e *Evidence) through(ctx context.Context, w way) (*probe.API, error) {
	if !probe.Proxied(w.Cluster, w.ProxyURL) && e.network.NotFound(ctx, w.Cluster.Host()) {
		return nil, errNotInDNS
	}
	credential, err := w.files.Secret(w.UserEntry)
	if err != nil {
		if credential, err = token.Quietly(ctx, e.issuerOf(w)); err != nil {
			return nil, err
		}
	}
	return e.network.API(w.Cluster, w.ProxyURL, false, credential)
}

// API returns a way to read from a request's target.
func (e *Evidence) API(target cluster.Cluster) (*probe.API, error) {
	// A provider's own exec block sends neither the CA nor, without --server, the server.
	if len(target.CA) == 0 && !e.access.Insecure && !target.HasPublicCertificate() {
		target = e.withCA(target)
	}
	if target.Server == "" {
		return nil, errors.New("its server is not known; add --server URL to kguard token")
	}
	credential, err := e.access.Attempt.Credential(e.ctx)
	if err != nil {
		return nil, err
	}
	return e.network.API(target, e.access.ProxyURL, e.access.Insecure, credential)
}

func (e *Evidence) withCA(target cluster.Cluster) cluster.Cluster {
	state := e.read().state
	known := slices.Concat(e.plans.read, state.Managed, state.Read)
	for _, host := range state.Hosts {
		known = append(known, host)
	}
	for _, context := range e.Kubeconfigs.Contexts() {
		known = append(known, context.Cluster)
	}
	// By a name alone, EKS knows better than what may be an earlier life.
	if c, ok := cluster.Find(known, target); !ok || target.Server == "" || len(c.CA) == 0 {
		now, _ := e.network.namesake(target)
		known = append([]cluster.Cluster{now}, known...)
	}
	if c, ok := cluster.Find(known, target); ok && target.Server != "" {
		target.CA = c.CAAt(target)
	} else if ok {
		return c
	}
	return target
}

// prove asks a cluster for objects. One that could not be read might be the one that it has.
func prove(ctx context.Context, api *probe.API, objects []route.Object) (proof verdict.Proof) {
	there, failures := make([]route.Object, len(objects)), make([]error, len(objects))
	var reads sync.WaitGroup
	for i, o := range objects {
		reads.Go(func() { there[i], failures[i] = api.Namesake(ctx, o) })
	}
	reads.Wait()
	for i, o := range objects {
		switch {
		case failures[i] != nil:
			proof.Err = cmp.Or(proof.Err, fmt.Errorf("reading %s: %w", o.Address, failures[i]))
		case !there[i].HasIdentity():
			proof.Gone = append(proof.Gone, o)
		case there[i].ID() == o.ID():
			proof.Found = append(proof.Found, o)
		default:
			proof.Others = append(proof.Others, o)
		}
	}
	return proof
}
