// Package evidence answers what the rules ask, from Terraform, the kubeconfigs,
// the network and the records. It gathers each answer only when asked, and once.
package evidence

import (
	"context"
	"sync"

	"kguard/config"
	"kguard/internal/probe"
	"kguard/internal/store"
	"kguard/internal/terraform"
	"kguard/internal/verdict"
)

// Sources is where evidence may be sought.
type Sources struct {
	Settings config.Settings
	Store    store.Store
	// Caller is who asked for a token, if anyone did.
	Caller terraform.Caller
	// Dir stands in for a caller: it is where a run would be started.
	Dir string
	// Kubeconfig replaces the files that kubectl reads by default.
	Kubeconfig string
	// Offline keeps every question off the network.
	Offline bool
}

// Evidence is the evidence for one verdict.
type Evidence struct {
	Sources
	ctx     context.Context
	network probe.Network

	kubeconfigs func() (Kubeconfigs, error)
	located     func() (*terraform.Root, error)
	root        func() (*verdict.Root, error)
}

// New returns evidence that is sought until ctx ends.
func New(ctx context.Context, sources Sources) *Evidence {
	e := &Evidence{Sources: sources, ctx: ctx, network: probe.New(sources.Settings.DNSServer)}
	e.kubeconfigs = sync.OnceValues(e.loadKubeconfigs)
	e.located = sync.OnceValues(e.locate)
	e.root = sync.OnceValues(e.readRoot)
	return e
}

// NotFound implements verdict.Evidence.
func (e *Evidence) NotFound(host string) bool { return !e.Offline && e.network.NotFound(e.ctx, host) }
