package gate

import (
	"context"
	"slices"

	"kguard/config"
	"kguard/internal/caller"
	"kguard/internal/cluster"
	"kguard/internal/evidence"
	"kguard/internal/terminal"
	"kguard/internal/verdict"
)

// verdicts judges the run's routes, and again after each protected cluster whose name a person types.
func (g *Gate) verdicts(ctx context.Context, ev *evidence.Evidence, run *caller.Run) ([]verdict.Verdict, error) {
	for {
		verdicts, err := ev.Routes()
		refused := slices.DeleteFunc(slices.Clone(verdicts), func(v verdict.Verdict) bool { return v.Outcome != verdict.Refuse })
		isForAnotherReason := func(v verdict.Verdict) bool { return !v.Locked.Known() }
		if len(refused) == 0 || slices.ContainsFunc(refused, isForAnotherReason) || !g.opens(ctx, run, refused) {
			return verdicts, err
		}
		ev.Typed(refused[0].Locked)
	}
}

// opens says what would be lost on the first of these verdicts' clusters, and asks for its name. Terragrunt's units share one answer.
func (g *Gate) opens(ctx context.Context, run *caller.Run, refused []verdict.Verdict) bool {
	locked, whole := refused[0].Locked, run.Whole()
	// Terragrunt gives -input=false to all units, whoever has started it.
	if g.Settings.Mode != config.Enforce || !terminal.CanAsk() || !run.TakesInput() && whole.PID == run.PID {
		return false
	}
	var losses []string
	for _, v := range refused {
		if cluster.Same(v.Locked, locked) {
			losses = append(losses, v.Refusal.Summary)
		}
	}
	if whole.PID != run.PID {
		losses = append(losses, "that is in "+refused[0].Refusal.Root+"; your answer holds for every unit of this run")
	}
	return g.Store.AskOnce(ctx, whole.ID(), locked, func() bool { return terminal.AskName(locked.Label(), losses...) })
}
