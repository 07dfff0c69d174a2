// Package evidence answers what the rules ask, from Terraform, the kubeconfigs,
// the network and the records. It gathers each answer only when asked, and once.
package evidence

import (
	"context"
	"sync"

	"kguard/config"
	"kguard/internal/caller"
	"kguard/internal/probe"
	"kguard/internal/store"
	"kguard/internal/terraform"
	"kguard/internal/terraform/eval"
	"kguard/internal/verdict"
)

// Sources is where evidence may be sought.
type Sources struct {
	Settings config.Settings
	Store    store.Store
	// Caller is who asked for a token, if anyone did.
	Caller caller.Caller
	// Dir stands in for a caller: it is where a run would be started.
	Dir string
	// Kubeconfig replaces the files that kubectl reads by default.
	Kubeconfig string
	// Passive evidence runs no program and writes no record.
	Passive bool
	// ReadOnly evidence may pull state, but writes no record.
	ReadOnly bool
	// Cached evidence reads a configuration or a large kubeconfig only when it has changed.
	Cached bool
	// Offline keeps every question off the network.
	Offline bool
}

// Evidence is the evidence about one caller.
type Evidence struct {
	Sources
	ctx     context.Context
	network probe.Network

	kubeconfigs   func() (Kubeconfigs, error)
	located       func() (*terraform.Root, error)
	reading       func() (reading, error)
	configuration func() (*eval.Config, error)
	summary       func() (terraform.Summary, error)
	declared      func() (verdict.Declared, error)
}

// New returns evidence that is sought until ctx ends.
func New(ctx context.Context, sources Sources) *Evidence {
	e := &Evidence{Sources: sources, ctx: ctx, network: probe.New(sources.Settings.DNSServer)}
	e.kubeconfigs = sync.OnceValues(e.loadKubeconfigs)
	e.located = sync.OnceValues(e.locate)
	e.reading = sync.OnceValues(e.readRoot)
	e.configuration = sync.OnceValues(e.loadConfiguration)
	e.summary = sync.OnceValues(e.readSummary)
	e.declared = sync.OnceValues(e.readDeclared)
	return e
}

// Configuration returns the root's configuration, or nil if there is no root.
func (e *Evidence) Configuration() (*eval.Config, error) { return e.configuration() }
