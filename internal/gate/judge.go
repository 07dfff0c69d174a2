package gate

import (
	"cmp"
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"kguard/config"
	"kguard/internal/caller"
	"kguard/internal/cluster"
	"kguard/internal/evidence"
	"kguard/internal/process"
	"kguard/internal/refusal"
	"kguard/internal/route"
	"kguard/internal/store"
	"kguard/internal/terminal"
	"kguard/internal/terraform"
	"kguard/internal/terraform/eval"
	"kguard/internal/verdict"
)

// admit judges a run. It sets a context only for --cluster: where the context and the
// state disagree, the mistake may as well be the workspace, the backend or the variables.
func (g *Gate) admit(ctx context.Context, run *caller.Run, owner process.Process) (*refusal.Refusal, error) {
	if g.Cluster != "" {
		g.Settings.Clusters = nil // the flag beats the variable
	}
	run.Env, g.Settings.TFDir = os.Environ(), "" // the routes are those of the root that runs
	ev := evidence.OfCaller(ctx, g.Setup, caller.Caller{Run: run})
	ev.Investigate()
	ev.Network = evidence.WithoutDNS(ev.Network)
	ev.Hurry(g.Cluster)
	if g.Settings.Mode != config.Off {
		ev.AskAccounts()
		if err := followPlan(ev, run); err != nil {
			g.Note("warning: only the variables of the plan are judged: %s", err)
		}
	}
	if g.Cluster != "" {
		if err := g.steerNamed(ctx, ev, owner, steering{By: byExec}, true); err != nil {
			return nil, err
		}
	}
	if g.Settings.Mode == config.Off {
		return nil, nil
	}
	refused, err := g.judge(ev, run)
	return g.conclude(run, refused, err)
}

// conclude records a refusal. In warn mode it shows that, or a failure, and lets the run start.
func (g *Gate) conclude(run *caller.Run, refused *refusal.Refusal, err error) (*refusal.Refusal, error) {
	warns := g.Settings.Mode == config.Warn
	if refused != nil && refused.Reason == refusal.WrongCluster && g.Cluster != "" && os.Getenv("KUBE_CTX") != "" {
		refused.Remedies = slices.DeleteFunc(refused.Remedies, func(r refusal.Remedy) bool { return strings.Contains(r.Advice, "KUBE_CTX") })
		refused.Remedies = slices.Insert(refused.Remedies, 0, refusal.Remedy{Purpose: "to go on", Advice: "leave out --cluster, or leave the shell that was started with it"})
	}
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

// followPlan takes the targets from the plan that a run applies, if it applies one.
func followPlan(ev *evidence.Evidence, run *caller.Run) error {
	root, _ := ev.Root() // the verdicts report its error
	path := run.SavedPlan()
	if !filepath.IsAbs(path) {
		path = filepath.Join(run.Dir, path)
	}
	if info, err := os.Stat(path); root == nil || err != nil || !info.Mode().IsRegular() {
		return nil
	}
	plan, err := ev.Plan(root, path)
	if err == nil {
		ev.Follow(plan)
	}
	return err
}

// targetsNoRoute reports whether -target keeps the run to clusters, as the remedy for one that is not created yet does.
func targetsNoRoute(run *caller.Run) bool {
	return run.Option("target") != "" && !slices.ContainsFunc(run.Options, func(o caller.Option) bool {
		parts := strings.Split(eval.BlockOf(o.Value), ".")
		return o.Name == "target" && (len(parts) < 2 || !terraform.IsCluster(parts[len(parts)-2]))
	})
}

func (g *Gate) judge(ev *evidence.Evidence, run *caller.Run) (*refusal.Refusal, error) {
	// An account that is not known is no doubt: most runs are in the right one, and nothing could end the warning.
	if wrong, _ := ev.WrongAccounts(); len(wrong) > 0 {
		root, _ := ev.Root()
		return wrong[0].Refusal(root.Home, root.Workspace), nil
	}
	if targetsNoRoute(run) {
		return nil, nil
	}
	verdicts, err := ev.Foresee()
	if err != nil {
		return nil, err
	}
	c, _ := ev.Case() // Foresee has reported its error
	if c.Root == nil {
		return g.doubting(c.Unknown.Error()), nil
	}
	var learned []cluster.Memory
	var doubt string
	if unread := c.Root.Gap(); unread != nil {
		doubt = unread.Error()
	}
	for _, v := range slices.Concat(verdicts, g.againstFlag(ev, c, verdicts)) {
		switch {
		case v.Route.Guarded && (v.Undecided || leftToPlugin(v, verdicts, run)):
		case v.Undecided:
			doubt = cmp.Or(doubt, "route "+v.Route.Name+": "+v.Because)
		case v.Refusal == nil:
			learned = append(learned, v.Remember...)
		case v.Refusal.Reason == refusal.UnknownTarget && !g.Settings.RefuseFirstUse,
			v.Route.Kind == route.Scripts && v.Refusal.Reason == refusal.NotCreatedYet:
			doubt = cmp.Or(doubt, v.Refusal.Summary)
		default:
			_ = ev.Record(v.Remember, nil) // a refusal learns only where objects are
			return v.Refusal, nil
		}
	}
	if doubt != "" {
		if refused := g.doubting(doubt); refused != nil {
			return refused, nil
		}
	}
	for _, warning := range ev.Warnings(verdicts) {
		g.Note("warning: %s", warning)
	}
	_ = ev.Record(learned, nil) // the warnings say so where that matters
	return nil, nil
}

// againstFlag judges the routes against --cluster, as the plugin will.
func (g *Gate) againstFlag(ev *evidence.Evidence, c verdict.Case, verdicts []verdict.Verdict) (again []verdict.Verdict) {
	if g.Cluster == "" {
		return nil
	}
	named, err := ev.Kubeconfigs.Lookup(g.Cluster)
	if err != nil {
		return nil
	}
	c.Named, c.NamedBy = []cluster.Cluster{named}, "--cluster"
	for _, v := range verdicts {
		again = append(again, c.Foresee(v.Route))
	}
	return again
}

// leftToPlugin reports whether a guarded route may well be right by the time that it is taken, or not be taken at all.
func leftToPlugin(v verdict.Verdict, all []verdict.Verdict, run *caller.Run) bool {
	scriptSwitches := slices.ContainsFunc(all, func(v verdict.Verdict) bool {
		return v.Route.Kind == route.Scripts && v.Route.Choice == route.Uncertain
	})
	return v.Refusal != nil && (run.Option("target") != "" || run.Option("exclude") != "" ||
		v.Refusal.Reason == refusal.NotCreatedYet && (scriptSwitches || v.Route.Kind == route.Scripts))
}

// doubting warns of what cannot be worked out or, with first_use: refuse, refuses it.
func (g *Gate) doubting(why string) *refusal.Refusal {
	if g.Settings.RefuseFirstUse {
		return &refusal.Refusal{Reason: refusal.UnknownTarget, Summary: why + ", and first_use is set to refuse"}
	}
	g.Note("warning: not fully judged: %s", why)
	return nil
}
