package gate

import (
	"context"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"kguard/config"
	"kguard/internal/caller"
	"kguard/internal/escape"
	"kguard/internal/evidence"
	"kguard/internal/process"
	"kguard/internal/refusal"
	"kguard/internal/store"
	"kguard/internal/terminal"
	"kguard/internal/verdict"
)

// admit judges a run. It sets a context only for --cluster: where the context and the
// state disagree, the mistake may as well be the workspace, the backend or the variables.
func (g *Gate) admit(ctx context.Context, run *caller.Run, owner process.Process) (*refusal.Refusal, error) {
	if g.Cluster != "" {
		g.Settings.Clusters = nil // the flag beats the variable
	}
	run.Env, g.Settings.TFDir = os.Environ(), "" // the routes are those of the root that runs
	ev := evidence.AtGate(ctx, g.Setup, run)
	ev.Announce = func(what string) { g.Note("%s", what) }
	var err error
	if g.Settings.Mode != config.Off {
		err = g.readInputs(ev)
	}
	if g.Cluster != "" {
		if err := g.steerNamed(ctx, ev, owner, steering{By: byExec}, true); err != nil {
			return nil, err
		}
		ev.Settings.Clusters, ev.Settings.ClustersFrom = []string{g.Cluster}, "--cluster"
	}
	var refused *refusal.Refusal
	if g.Settings.Mode != config.Off && err == nil {
		refused, err = g.judge(ctx, ev, run)
	}
	return g.conclude(run, refused, err)
}

// readInputs gets at what the run is given in a pipe or a plan.
func (g *Gate) readInputs(ev *evidence.Evidence) error {
	root, _ := ev.Root() // the verdicts report its error
	if root == nil {
		return nil
	}
	err := ev.ReadSavedPlan()
	if err != nil && !root.RunsRemotely() {
		g.Note("warning: %s", err)
	}
	return root.KeepVarFiles()
}

// conclude records a refusal. In warn mode it shows that, or a failure, and lets the run start.
func (g *Gate) conclude(run *caller.Run, refused *refusal.Refusal, err error) (*refusal.Refusal, error) {
	warns := g.Settings.Mode == config.Warn
	if refused != nil {
		_, _ = g.Store.AddRefusal(store.Refusal{Refusal: *refused, Time: time.Now().UTC(), Issued: warns, Client: run.Name(), ClientID: run.ID()}) // it is shown anyway
	}
	switch {
	case !warns:
		return refused, err
	case err != nil:
		g.Note("warning: %s", err)
	case refused != nil:
		_, _ = os.Stderr.WriteString(terminal.Refusal(os.Stderr, *refused, true))
	}
	return nil, nil
}

// judge acts on the verdicts: it returns a refusal, or tells the run's plugins what has passed.
func (g *Gate) judge(ctx context.Context, ev *evidence.Evidence, run *caller.Run) (*refusal.Refusal, error) {
	ev.Run.Move = g.move
	verdicts, err := g.verdicts(ctx, ev, run)
	if err != nil {
		return nil, err
	}
	refused := g.refusalOf(ev, run, verdicts)
	_ = ev.RecordVerdicts(verdicts, refused == nil) // the warnings say so where a record matters
	if refused != nil {
		return refused, nil
	}
	handover := ev.Handover()
	if run.Writes() {
		handover.Passed = map[string]verdict.Pass{}
		for _, v := range verdicts {
			handover.Passed[v.Route.Name] = verdict.Pass{Target: v.Hold.Identity(), Confirmed: v.Outcome == verdict.Unknown && g.confirmed}
		}
	}
	setenv(evidence.HandoverVariable, handover.String())
	g.report(ev, verdicts)
	return nil, nil
}

// refusalOf returns why the run must not start, if it must not. What is not known stops only a write that a preflight could have proved.
func (g *Gate) refusalOf(ev *evidence.Evidence, run *caller.Run, verdicts []verdict.Verdict) *refusal.Refusal {
	if i := slices.IndexFunc(verdicts, func(v verdict.Verdict) bool { return v.Outcome == verdict.Refuse }); i >= 0 {
		return verdicts[i].Refusal
	}
	open := slices.DeleteFunc(slices.Clone(verdicts), func(v verdict.Verdict) bool { return v.Outcome == verdict.Allow })
	if root, _ := ev.Root(); len(open) == 0 || !run.Writes() || root != nil && root.RunsRemotely() {
		return nil
	}
	for line := range strings.Lines(ev.Said()) {
		fmt.Fprintln(os.Stderr, escape.Text(strings.TrimRight(line, "\r\n")))
	}
	if g.Settings.Mode == config.Enforce && run.TakesInput() && terminal.CanAsk() {
		var doubts []string
		for _, v := range open {
			doubts = append(doubts, v.Refusal.Summary)
		}
		g.confirmed = terminal.Ask("it is not known whether this run goes to the right cluster. Type yes to go on:", doubts...) == "yes"
		if g.confirmed {
			return nil
		}
	}
	return open[0].Refusal
}

// report says what a person should know of a run that starts.
func (g *Gate) report(ev *evidence.Evidence, verdicts []verdict.Verdict) {
	var firstUses []string
	for _, v := range verdicts {
		if v.Line == verdict.FirstUse && v.Route.Target.Known() && !slices.Contains(firstUses, v.Route.Target.Label()) {
			firstUses = append(firstUses, v.Route.Target.Label())
		}
		if v.Leaves {
			g.Note("provider %s moves to %s, and leaves these behind: %s", v.Route.Name, v.Route.Target.Label(), v.Route.Listed())
		}
	}
	if len(firstUses) > 0 {
		g.Note("first use: this state goes to %s, and is held to that from now on", strings.Join(firstUses, " and "))
	}
	for _, warning := range ev.Warnings(verdicts) {
		g.Note("warning: %s", warning)
	}
}

// takeMove finds the cluster that --move names, here or for the command that has started this one, and hands it down.
// Whatever else an outer gate has handed down was for another run.
func (g *Gate) takeMove(ctx context.Context) (err error) {
	if outer := evidence.ParseHandover(os.Getenv(evidence.HandoverVariable)); outer.Root == "" {
		g.move = outer.Move
	}
	if g.Move != "" {
		if g.move, err = evidence.InDir(ctx, g.Setup, "", evidence.Offline).Kubeconfigs.Lookup(g.Move); err != nil {
			return fmt.Errorf("--move: %w", err)
		}
	}
	setenv(evidence.HandoverVariable, "")
	if g.move.Known() {
		setenv(evidence.HandoverVariable, evidence.Handover{Move: g.move}.String())
	}
	return nil
}
