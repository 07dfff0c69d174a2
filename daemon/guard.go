package daemon

import (
	"context"
	"log/slog"
	"slices"
	"time"

	"kguard/internal/kubeconfig"
	"kguard/internal/kubeconfig/guard"
	"kguard/internal/prune"
	"kguard/internal/store"
	"kguard/internal/store/safefile"
)

// guarder is the job that guards new and rewritten users in the files that install covered,
// and drops the placeholders that nothing points to.
type guarder struct {
	*daemon
	retry backoff
}

func (g *guarder) run(ctx context.Context) time.Duration {
	var problems []problem
	for _, path := range slices.Concat(g.lists()...) {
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

func (g *guarder) guardFile(path string) error {
	var changes []guard.Change
	_, err := kubeconfig.Edit(path, func(d *kubeconfig.Document) error {
		// uninstall drops its record before it edits, so this sees any uninstall that the document does.
		changes = nil
		guard.DropPlaceholder(d)
		if covered, _ := g.store.Covered(); safefile.Includes(covered, path) {
			changes = guard.Installer{
				Kguard: g.self, Native: g.store.HasExtra(path, store.Native), All: g.store.HasExtra(path, store.All),
				Custody: prune.Custody(g.store, g.paths),
			}.InstallNew(d)
		}
		return nil
	})
	if err != nil {
		return err
	}
	for _, c := range changes {
		action, details := c.Action, []slog.Attr{slog.String("user", c.User), slog.String("file", path)}
		switch action {
		case guard.Converted:
			action = guard.Guarded
		case guard.Removed:
			details = append(details, slog.String("why", c.Why))
		}
		g.journal.did(string(action), c.User, details...)
	}
	return nil
}
