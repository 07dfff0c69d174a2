package daemon

import (
	"context"
	"log/slog"
	"slices"

	"kguard/internal/kubeconfig"
	"kguard/internal/kubeconfig/guard"
	"kguard/internal/prune"
	"kguard/internal/store"
	"kguard/internal/store/safefile"
)

// guardAll guards new and rewritten users in the files that install covered,
// and drops the placeholders that nothing points to.
func (d *daemon) guardAll(ctx context.Context) (problems []problem) {
	for _, path := range slices.Concat(d.lists()...) {
		if ctx.Err() != nil {
			break
		}
		if err := d.guardFile(path); err != nil {
			problems = append(problems, problem{cannotEdit, path, err.Error()})
		}
	}
	return problems
}

// collect brings home, and so guards, what tools write while exec or env sets their context.
func (d *daemon) collect(context.Context) []problem {
	if err := d.overlays().Collect(d.store, d.self); err != nil {
		return []problem{{cannotEdit, d.store.OverlaysDir(), err.Error()}}
	}
	return nil
}

func (d *daemon) guardFile(path string) error {
	var changes []guard.Change
	_, err := kubeconfig.Edit(path, func(doc *kubeconfig.Document) error {
		// uninstall drops its record before it edits, so this sees any uninstall that the document does.
		changes = nil
		guard.DropPlaceholder(doc)
		if covered, _ := d.store.Covered(); safefile.Includes(covered, path) {
			changes = guard.Installer{
				Kguard: d.self, Native: d.store.HasExtra(path, store.Native), All: d.store.HasExtra(path, store.All),
				Custody: prune.Custody(d.store, d.paths),
			}.InstallNew(doc)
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
		d.journal.did(string(action), c.User, details...)
	}
	return nil
}
