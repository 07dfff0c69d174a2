package daemon

import (
	"context"
	"log/slog"
	"time"

	"kguard/internal/kubeconfig"
)

// guard is the job that guards new and rewritten users in the files that install covered.
type guard struct {
	*daemon
	self  string
	retry backoff
}

func (g *guard) run(ctx context.Context) time.Duration {
	covered, _ := g.store.Covered()
	var problems []problem
	for _, path := range covered {
		if ctx.Err() != nil {
			break
		}
		if err := g.guardFile(path); err != nil {
			problems = append(problems, problem{cannotEdit, path, err.Error()})
		}
	}
	if g.journal.report("guard", problems); len(problems) == 0 {
		g.retry = 0
		return 0
	}
	return g.retry.next(time.Minute)
}

func (g *guard) guardFile(path string) error {
	var users []string
	_, err := kubeconfig.Edit(path, func(d *kubeconfig.Document) error {
		// uninstall drops its record before it edits, so this sees any uninstall that the document does.
		users = nil
		if covered, _ := g.store.Covered(); kubeconfig.Includes(covered, path) {
			native, _ := g.store.Native()
			users = d.GuardNew(g.self, kubeconfig.Includes(native, path))
		}
		return nil
	})
	if err != nil {
		return err
	}
	for _, user := range users {
		g.journal.did("guarded", user, slog.String("user", user), slog.String("file", path))
	}
	return nil
}
