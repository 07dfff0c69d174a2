package guard

import "kguard/internal/kubeconfig"

// Uninstall takes kguard out of every user. It reports, in order of name, on the users that kguard had a part in.
func (c Custody) Uninstall(d *kubeconfig.Document) []Change {
	if d.Config.CurrentContext == kubeconfig.Placeholder {
		d.SetCurrentContext("")
	}
	changes := c.tidy(d)
	released := map[string]bool{}
	for _, name := range d.Names(kubeconfig.KindUser) {
		released[holderOf(d, name)] = true
		if change, involved := unguard(d, name); involved {
			changes = append(changes, change)
		}
	}
	return append(changes, c.dropIdleHolders(d, released)...)
}

func unguard(d *kubeconfig.Document, name string) (c Change, involved bool) {
	u := d.Config.AuthInfos[name]
	e := u.Exec
	c.User = name
	if e != nil {
		c.Before, c.After = e.Command, e.Command
	}

	kept, err := readUndo(u)
	switch {
	case err != nil:
		c.Action, c.Why = Skipped, err.Error()
	case holderOf(d, name) != "":
		release(d, name, holderOf(d, name))
		c.Action, c.After = Restored, kubeconfig.StaticCredential(u)
	case lacksHolder(d, name) != "":
		c.Action, c.Why = Skipped, lacksHolder(d, name)
	case !kubeconfig.IsGuard(u) && kept.Version == 0:
		return c, false
	case !kubeconfig.IsGuard(u):
		c.Action, c.Why = Unchanged, "it no longer ran kguard, so only its kguard extension was removed"
		d.RemoveGuardExtension(name)
	case signsNatively(e):
		c.Action = Restored
		c.After = unconvert(d, name, kept)
	case kubeconfig.WrappedAt(e) == 0:
		c.Action, c.Why = Skipped, "it runs kguard with no command of its own to give back"
	default:
		c.Action, c.After = Restored, wrappedProgram(e)
		// What was kept for one program says nothing about another, which may well need the cluster's details.
		if kept.describes(e) {
			c.After = kept.Command
			d.SetProvideClusterInfo(name, kept.ProvideClusterInfo)
		}
		d.SetCommand(name, c.After)
		d.ReplaceArgs(name, 0, kubeconfig.WrappedAt(e)+1)
		d.RemoveGuardExtension(name)
	}
	return c, true
}
