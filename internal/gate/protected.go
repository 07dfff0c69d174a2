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
		isForGood := func(v verdict.Verdict) bool { return !v.Closed.Known() }
		if len(refused) == 0 || slices.ContainsFunc(refused, isForGood) || !g.opens(ctx, run, refused) {
			return verdicts, err
		}
		ev.Typed(refused[0].Closed)
	}
}

// opens says what would be lost on the first of these verdicts' clusters, and asks for its name. Terragrunt's units share one answer.
func (g *Gate) opens(ctx context.Context, run *caller.Run, refused []verdict.Verdict) bool {
	closed, whole := refused[0].Closed, run.Whole()
	// Terragrunt gives -input=false to all units, whoever has started it.
	if g.Settings.Mode != config.Enforce || !terminal.CanAsk() || !run.TakesInput() && whole.PID == run.PID {
		return false
	}
	var losses []string
	for _, v := range refused {
		if cluster.Same(v.Closed, closed) {
			losses = append(losses, v.Refusal.Summary)
		}
	}
	if whole.PID != run.PID {
		losses = append(losses, "that is in "+refused[0].Refusal.Root+"; your answer holds for every unit of this run")
	}
	return g.Store.AskOnce(ctx, whole.ID(), closed, func() bool { return terminal.AskName(closed.Label(), losses...) })
}
