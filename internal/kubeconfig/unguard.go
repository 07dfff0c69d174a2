package kubeconfig

import (
	"maps"
	"slices"
)

// Unguard takes kguard out of every user. It reports, in order of name, on the users that kguard had a part in.
func (d *Document) Unguard() []Change {
	var changes []Change
	for _, name := range slices.Sorted(maps.Keys(d.config.AuthInfos)) {
		if c, involved := d.unguard(name); involved {
			changes = append(changes, c)
		}
	}
	return changes
}

func (d *Document) unguard(name string) (c Change, involved bool) {
	u := d.config.AuthInfos[name]
	e := u.Exec
	c.User = name
	if e != nil {
		c.Before, c.After = e.Command, e.Command
	}

	kept, err := readUndo(u)
	switch {
	case err != nil:
		c.Action, c.Why = Skipped, err.Error()
	case !kept.guards(e) && kept.Version == 0:
		return c, false
	case !kept.guards(e):
		c.Action, c.Why = Unchanged, "it no longer ran kguard, so only its kguard extension was removed"
		d.removeUndo(name)
	case signsNatively(e):
		c.Action, c.After = Restored, d.unconvert(name, kept)
	case wrappedAt(e) == 0:
		c.Action, c.Why = Skipped, "it runs kguard with no command of its own to give back"
	default:
		c.Action, c.After = Restored, wrappedProgram(e)
		// What was kept for one program says nothing about another, which may well need the cluster's details.
		if kept.describes(e) {
			c.After = kept.Command
			d.setProvideClusterInfo(name, kept.ProvideClusterInfo)
		}
		d.setCommand(name, c.After)
		d.replaceFirstArgs(name, wrappedAt(e)+1)
		d.removeUndo(name)
	}
	return c, true
}
