// Package evidence answers what the rules ask, with one small type for each source: the kubeconfigs,
// a root's states, the network and the clusters. A command picks the sources that it may use.
package evidence

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"sync"
	"syscall"
	"time"

	"kguard/config"
	"kguard/internal/caller"
	"kguard/internal/escape"
	"kguard/internal/kubeconfig"
	"kguard/internal/route"
	"kguard/internal/store"
	"kguard/internal/terraform"
	"kguard/internal/verdict"
)

// Setup is what the user has set.
type Setup struct {
	Settings config.Settings
	Store    store.Store
	// Kubeconfig replaces the files that kubectl reads by default.
	Kubeconfig string
}

// Evidence is the evidence about one caller or directory. As it is made, it runs
// no program and needs no credential; a command that may do more replaces its sources.
type Evidence struct {
	Setup
	Kubeconfigs *Kubeconfigs
	States      States
	Network     verdict.Network
	Clusters    verdict.Clusters
	// Root returns the root, unread, or nil if there is none.
	Root func() (*terraform.Root, error)
	// Pin returns the root's pin or, with no root, one that binds the caller's directory. It has no clusters if there is none.
	Pin func() (config.Pin, error)
	// Config returns what its code says.
	Config func() (route.Config, error)
	// Fresh is what is known of this run, and not of the last apply.
	Fresh route.Stored
	// BesidePull, if set, may start other work as a pull begins. It is told whether the verdict is likely to be a pass.
	BesidePull func(passedBefore bool)

	ctx    context.Context
	caller caller.Caller
	dir    string
	read   func() *reading
	// unusedPins parses the pins files once.
	unusedPins func() string
	// shortcut may spare a pull.
	shortcut shortcut
	// accounts is nil until AskAccounts.
	accounts *accounts
	// planned are the accounts of a plan that is followed.
	planned map[string]string
}

// OfCaller returns the evidence about a client or a run, which is sought until ctx ends.
func OfCaller(ctx context.Context, setup Setup, who caller.Caller) *Evidence {
	return newEvidence(ctx, setup, who, "")
}

// InDir returns the evidence that a run would meet if it were started in dir.
func InDir(ctx context.Context, setup Setup, dir string) *Evidence {
	return newEvidence(ctx, setup, caller.Caller{}, dir)
}

func newEvidence(ctx context.Context, setup Setup, who caller.Caller, dir string) *Evidence {
	e := &Evidence{Setup: setup, Kubeconfigs: newKubeconfigs(setup), States: Recorded{}, Clusters: verdict.NoCredential{}, ctx: ctx, caller: who, dir: dir}
	e.Network = e.asEntries()
	e.Root = sync.OnceValues(func() (*terraform.Root, error) { return e.locate(dir) })
	e.Config = sync.OnceValues(func() (route.Config, error) {
		root, err := e.Root()
		if root == nil {
			return route.Config{}, err
		}
		return root.CachedSummary()
	})
	e.Pin, e.read = sync.OnceValues(e.findPin), sync.OnceValue(e.readRoot)
	e.unusedPins = sync.OnceValue(e.findUnusedPins)
	return e
}

// Case puts the evidence together. Its error is bad input, which earns no token either.
func (e *Evidence) Case() (verdict.Case, error) {
	c := verdict.Case{NamedBy: e.Settings.ClustersFrom, Contexts: e.Kubeconfigs.Contexts, Network: e.Network, Clusters: e.Clusters}
	c.EntryTool = terraform.EntryTool
	if e.Settings.Log != "" {
		c.Log = func(step string) { e.logf("%s", step) }
	}
	for _, name := range e.Settings.Clusters {
		named, err := e.Kubeconfigs.Lookup(name)
		if err != nil {
			return c, fmt.Errorf("%s: %w", c.NamedBy, err)
		}
		named.Source = c.NamedBy
		c.Named = append(c.Named, named)
	}
	if len(e.Settings.Protected) > 0 {
		c.Protection, c.Harmless = e.Protection, func() bool { return e.caller.ForBackend || e.caller.OnlyReads() }
	}
	root, err := e.Root()
	if root != nil {
		c.Root, err = e.facts(root)
	} else if err == nil {
		var pin config.Pin
		pin, err = e.Pin()
		c.Bound = e.pinned(pin)
	}
	// What KGUARD_CLUSTER names passes whatever is wrong with the root.
	if unknown, ok := errors.AsType[unknownRoot](err); ok || len(c.Named) > 0 {
		c.Unknown, err = cmp.Or(unknown.error, err), nil
	}
	return c, err
}

// Request judges a request for a token.
func (e *Evidence) Request(req verdict.Request) (verdict.Verdict, error) {
	e.shortcut.subject = strings.Join([]string{req.Provider, req.Target.Locator(), req.Target.Name}, " ")
	verdicts, err := e.judge(func(c verdict.Case) []verdict.Verdict { return []verdict.Verdict{c.Request(req)} })
	if err != nil {
		return verdict.Verdict{}, err
	}
	return verdicts[0], nil
}

// Foresee judges each route of the root.
func (e *Evidence) Foresee() ([]verdict.Verdict, error) {
	return e.judge(func(c verdict.Case) (verdicts []verdict.Verdict) {
		if c.Root != nil {
			for _, r := range c.Root.Routes() {
				verdicts = append(verdicts, c.Foresee(r))
			}
		}
		return verdicts
	})
}

// ForeseeContext judges a script that would go through a context.
func (e *Evidence) ForeseeContext(context kubeconfig.Context) (verdict.Verdict, error) {
	c, err := e.Case()
	if err != nil {
		return verdict.Verdict{}, err
	}
	if c.Root == nil {
		c.Harmless = func() bool { return true } // which command will come is not known
	}
	r := route.ScriptThrough(e.Kubeconfigs.entry(context))
	r.Guarded = r.Guarded && e.Settings.Mode == config.Enforce
	return c.Foresee(r), nil
}

// judge judges again if a verdict may rest on a state, or on outputs, that have changed since they were stored.
func (e *Evidence) judge(by func(verdict.Case) []verdict.Verdict) ([]verdict.Verdict, error) {
	c, err := e.Case()
	if err != nil {
		return nil, err
	}
	verdicts := by(c)
	if c.Root == nil {
		return verdicts, nil
	}
	r, refused := e.read(), slices.ContainsFunc(verdicts, func(v verdict.Verdict) bool { return v.Refusal != nil })
	switch {
	case r.recalled != "" && (refused || r.recalled != targetsOf(verdicts)):
		e.read = sync.OnceValue(e.readRoot)
		return e.judge(by)
	case !refused:
		e.keepPass(r, verdicts)
	case slices.ContainsFunc(verdicts, func(v verdict.Verdict) bool { return v.Refusal != nil && v.Line != verdict.Hint }):
		known := len(e.Fresh.Remotes)
		if _ = e.readRemotes(r.config.Remotes); len(e.Fresh.Remotes) > known { // what is stored stands if they cannot be read
			return e.judge(by)
		}
	}
	return verdicts, nil
}

func (e *Evidence) logf(format string, args ...any) {
	if e.Settings.Log == "" {
		return
	}
	f, err := os.OpenFile(e.Settings.Log, os.O_WRONLY|os.O_APPEND|os.O_CREATE|syscall.O_NONBLOCK, 0o600)
	if err != nil {
		return // a log never blocks a token
	}
	defer f.Close()
	fmt.Fprintf(f, "%s [%d] %s\n", time.Now().Format("2006-01-02T15:04:05.000Z07:00"), os.Getpid(), escape.Line(fmt.Sprintf(format, args...)))
}
