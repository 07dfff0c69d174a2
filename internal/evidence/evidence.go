// Package evidence gets the facts that the rules ask for. One loop judges, fetches what a verdict
// lacks if this caller may, and judges again. It changes no verdict.
package evidence

import (
	"context"
	"fmt"
	"os"
	"sync"
	"syscall"
	"time"

	"kguard/config"
	"kguard/internal/caller"
	"kguard/internal/escape"
	"kguard/internal/route"
	"kguard/internal/store"
	"kguard/internal/terraform"
	"kguard/internal/verdict"
)

// What each caller may fetch.
const (
	// Offline is for a shell prompt and a whole tree of roots.
	Offline = verdict.Protected
	// AtRest runs no program and needs no cluster's credential. It is for status and the daemon.
	AtRest = Offline | verdict.DNS | verdict.Aliases | verdict.Fate
	// Planning is the gate's before a plan. It asks a cluster only to be sure of a refusal.
	Planning = AtRest | verdict.State | verdict.Answer | verdict.Search
	// Checking leaves out DNS, since the machine that checks may be outside the clusters' network.
	Checking = Planning&^verdict.DNS | verdict.Account
	// Asking is the plugin's. Its preflight reads only data sources.
	Asking = Planning | verdict.Preflight
	// Investigating is for use, env and status --pull.
	Investigating = Asking | verdict.Account
	// Writing is the gate's before a write.
	Writing = Investigating | verdict.OwnPlan
)

// Setup is what the user has set.
type Setup struct {
	Settings config.Settings
	Store    store.Store
	// Kubeconfig replaces the files that kubectl reads by default.
	Kubeconfig string
	// NoKubeconfig takes every kubeconfig for empty, so that verdicts are the same on any machine.
	NoKubeconfig bool
}

// Evidence is the evidence about one caller or directory. Its exported fields are set before the first verdict.
type Evidence struct {
	Setup
	Kubeconfigs *Kubeconfigs
	// May is what it may fetch.
	May verdict.Fact
	// Run is what the caller is about to do.
	Run verdict.Run
	// Root returns the root, unread, or nil if there is none.
	Root func() (*terraform.Root, error)
	// Pin returns the root's pin or, with no root, one that binds the caller's directory. It has no clusters if there is none.
	Pin func() (config.Pin, error)
	// Team returns what the settings and the pins files protect and require.
	Team func() (config.Team, error)
	// Config returns what its code says.
	Config func() (route.Config, error)
	// Withholds is set by a caller whose current context is not the run's.
	Withholds func(route.Route) bool
	// Announce is told of each plan that kguard has Terraform make.
	Announce func(what string)

	ctx    context.Context
	caller caller.Caller
	dir    string
	// access is nil but for a request.
	access *Access
	// patience is how old a state may be that stands in for a pull.
	patience time.Duration

	read          func() *reading
	unusedPins    func() string
	wereProtected func() []store.Protected
	network       *network
	// known are the facts so far, and tried has the kind of each need that has been fetched, or could not be.
	known *verdict.Facts
	tried map[verdict.Key]verdict.Fact
	plans plans
}

// InDir returns the evidence that a run would meet if it were started in dir.
func InDir(ctx context.Context, setup Setup, dir string, may verdict.Fact) *Evidence {
	e := newEvidence(ctx, setup, caller.Caller{}, dir, may)
	e.Run.Reads = true
	return e
}

// OfRun returns the evidence about a run that is under way, for one who only watches.
func OfRun(ctx context.Context, setup Setup, run *caller.Run) *Evidence {
	e := newEvidence(ctx, setup, caller.Caller{Run: run}, "", AtRest)
	e.Run.Reads = true
	e.takeOver()
	return e
}

// A pull takes as long as a small plan. So for these times, a caller that can change nothing may pass on the state as it was last read.
const (
	forPlans   = 12 * time.Hour
	forReaders = time.Minute
)

// AtGate returns the evidence about a run that has yet to start.
func AtGate(ctx context.Context, setup Setup, run *caller.Run) *Evidence {
	e := newEvidence(ctx, setup, caller.Caller{Run: run}, "", Planning)
	switch {
	case run.Writes():
		e.May, e.Run.Partial, e.Run.Preflights = Writing, run.IsPartial(), run.SavedPlan() == ""
	case !e.Run.Tests:
		e.Run.Plans, e.Run.Reads, e.Run.Harmless, e.patience = true, true, true, forPlans
	}
	return e
}

// OfRequest returns the evidence about a client that asks for a token.
func OfRequest(ctx context.Context, setup Setup, who caller.Caller, access *Access) *Evidence {
	e := newEvidence(ctx, setup, who, "", Asking)
	e.access, e.Run.Started, e.Run.Person = access, true, who.Run == nil
	e.network.askAs(access.Attempt.Command, who.Provider == nil)
	switch run := who.Run; {
	case os.Getenv(terraform.PreflightDir) != "":
		e.May &^= verdict.Preflight
		if who.Provider != nil {
			e.Run.Reads, e.Run.Harmless, e.patience = true, true, forPlans // the gate has just read it
		}
	case run != nil && run.OnlyPlans() && who.Provider != nil: // a script can write even then
		e.Run.Reads, e.patience = true, forPlans
	case run == nil && who.Err == nil && !who.Hidden && setup.Settings.TFDir != "" && who.OnlyReads():
		e.Run.Reads, e.patience = true, forReaders // it has no run to share a pull with
	}
	if who.Run != nil {
		e.Run.Looks = who.Run.Command == "plan"
		e.Run.SwitchedFrom = who.Run.Env.Get(caller.SwitchedFrom)
		e.takeOver()
	}
	return e
}

func newEvidence(ctx context.Context, setup Setup, who caller.Caller, dir string, may verdict.Fact) *Evidence {
	e := &Evidence{Setup: setup, Kubeconfigs: newKubeconfigs(setup), May: may, ctx: ctx, caller: who, dir: dir, tried: map[verdict.Key]verdict.Fact{}}
	e.network = newNetwork(ctx, setup.Settings.DNSServer, e.Kubeconfigs)
	e.Root = sync.OnceValues(func() (*terraform.Root, error) { return e.locate(dir) })
	e.Config = sync.OnceValues(func() (route.Config, error) {
		root, err := e.Root()
		if root == nil {
			return route.Config{}, err
		}
		return root.CachedSummary()
	})
	e.Pin, e.read, e.unusedPins = sync.OnceValues(e.findPin), sync.OnceValue(e.readRoot), sync.OnceValue(e.findUnusedPins)
	e.Team, e.wereProtected = sync.OnceValues(e.findTeam), sync.OnceValue(setup.Store.Protected)
	e.Run.ID = e.runID()
	if who.Run != nil {
		e.Run.Tests, e.Run.Destroys, e.Run.Applies = who.Run.Command == "test", who.Run.Destroys() && who.Run.Writes(), who.Run.Applies()
	}
	return e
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
