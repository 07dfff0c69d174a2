// Package guard owns what kguard does to a kubeconfig's entries. It puts the plugin in front
// of users and takes it out again, and adds the entries that are kguard's own.
package guard

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"

	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"

	"kguard/internal/kubeconfig"
)

// Action is what Install or Uninstall did with a user.
type Action string

// The actions, spelled as they are shown.
const (
	Guarded   Action = "guarded"
	Converted Action = "converted"
	Repointed Action = "repointed"
	Unchanged Action = "unchanged"
	Restored  Action = "restored"
	Removed   Action = "removed"
	Skipped   Action = "skipped"
)

// Change reports on one user. Before and After hold the program alone, because arguments can hold secrets.
type Change struct {
	User          string
	Action        Action
	Before, After string
	Why           string
	// Native is whether kguard signs this user's token itself. NotNative is why it was left wrapped.
	Native    bool
	NotNative string
	// Objection names a tool that objects to the user once it is guarded, and says what to type then.
	Objection string
}

// Installer puts kguard in front of users.
type Installer struct {
	// Kguard is the program that they are to run.
	Kguard string
	// Native has kguard sign the token itself, where the same identity would sign.
	Native bool
	// All also guards the users that have a token or a certificate in place of a command.
	All bool
	Custody
}

// Install guards every user that it can. It reports on each, in order of name.
func (in Installer) Install(d *kubeconfig.Document) []Change {
	changes := in.tidy(d)
	return append(changes, in.guardEach(d, func(string) bool { return true })...)
}

// InstallNew guards the users that run no kguard or that a tool has changed, and reports on what it changes.
// Unlike Install, it leaves a user that runs another copy of kguard to its owner.
func (in Installer) InstallNew(d *kubeconfig.Document) []Change {
	isNew := func(name string) bool {
		wasChanged := holderOf(d, name) != "" && !isHeld(d, name)
		return wasChanged || !kubeconfig.IsGuard(d.Config.AuthInfos[name])
	}
	changes := in.dropIdleHolders(d, nil)
	changes = append(changes, in.guardEach(d, isNew)...)
	return slices.DeleteFunc(changes, func(c Change) bool { return c.Action == Skipped || c.Action == Unchanged })
}

// InstallUser guards the one user of that name, in the file that defines it.
func (in Installer) InstallUser(paths []string, user string) (change Change, err error) {
	_, err = kubeconfig.EditDefiner(paths, kubeconfig.KindUser, user, func(d *kubeconfig.Document) error {
		if changes := in.guardEach(d, func(name string) bool { return name == user }); len(changes) > 0 {
			change = changes[0]
		}
		return nil
	})
	return change, err
}

// tidy removes those of kguard's own entries that nothing needs any more.
func (c Custody) tidy(d *kubeconfig.Document) (changes []Change) {
	if DropPlaceholder(d) {
		changes = append(changes, Change{User: kubeconfig.Placeholder, Action: Removed, Why: "it stood in for a pruned context"})
	}
	return append(changes, c.dropIdleHolders(d, nil)...)
}

func (in Installer) guardEach(d *kubeconfig.Document, want func(user string) bool) (changes []Change) {
	names := slices.DeleteFunc(d.Names(kubeconfig.KindUser), func(name string) bool { return kubeconfig.IsHolder(name) || !want(name) })
	// A pair that a tool has written to, or whose file has moved, is taken apart and guarded anew.
	wasHeld, released := map[string]bool{}, map[string]bool{}
	for _, name := range names {
		if holder := holderOf(d, name); holder != "" && !isHeld(d, name) {
			release(d, name, holder)
			wasHeld[name], released[holder] = true, true
		}
	}
	if len(wasHeld) > 0 {
		changes = in.dropIdleHolders(d, released)
	}
	for _, name := range names {
		c := in.guardOrHold(d, name, wasHeld[name])
		if name == kubeconfig.Placeholder && c.Action == Unchanged {
			continue
		}
		u := d.Config.AuthInfos[name]
		if c.Action == Skipped && wasHeld[name] {
			changes = append(changes, Change{User: name, Action: Restored, Before: in.Kguard, After: kubeconfig.StaticCredential(u)})
		}
		if c.Action == Guarded {
			c.Objection = objection(name, u)
		}
		wrapsCommand := c.Action != Skipped && !c.Native && name != kubeconfig.Placeholder && d.Holder(name) == ""
		if in.Native && wrapsCommand {
			c.NotNative = convert(d, name, in.Kguard)
			if c.NotNative == "" {
				c.Action, c.Native, c.Why = Converted, true, ""
			}
		}
		changes = append(changes, c)
	}
	return changes
}

func (in Installer) guardOrHold(d *kubeconfig.Document, name string, wasHeld bool) Change {
	u := d.Config.AuthInfos[name]
	if (in.All || wasHeld) && kubeconfig.CanHold(u) {
		before := kubeconfig.StaticCredential(u)
		hold(d, name, in.Kguard)
		return Change{User: name, Action: Guarded, Before: before, After: in.Kguard}
	}
	return guard(d, name, in.Kguard)
}

func guard(d *kubeconfig.Document, name, kguard string) Change {
	u := d.Config.AuthInfos[name]
	c := Change{User: name}
	if u.Exec != nil {
		c.Before, c.After = u.Exec.Command, u.Exec.Command
	}
	c.Why = cmp.Or(lacksHolder(d, name), kubeconfig.Bypass(u))
	if c.Why != "" {
		c.Action = Skipped
		return c
	}

	e := u.Exec
	kept, err := readUndo(u)
	guarded := kubeconfig.IsGuard(u) || e.Command == kguard && len(e.Args) > 0 && e.Args[0] == "token"
	c.Native = guarded && signsNatively(e)
	switch {
	case !guarded:
		c.Action = Guarded
		kept = wrap(d, name)
	case e.Command == kguard && e.ProvideClusterInfo:
		c.Action = Unchanged
		return c
	case err != nil:
		c.Action, c.Why = Skipped, err.Error()
		return c
	case e.Command != kguard:
		c.Action = Repointed
	default:
		c.Action, c.Why = Guarded, "it ran kguard without provideClusterInfo"
	}
	if guarded && !kept.describes(e) {
		kept = newUndo(d, name, wrappedProgram(e))
	}

	c.After, kept.Guard = kguard, kguard
	d.SetCommand(name, kguard)
	d.SetProvideClusterInfo(name, new(true))
	kubeconfig.SetGuardExtension(d, name, kept)
	return c
}

// wrap moves the user's command into the arguments of `token --`.
func wrap(d *kubeconfig.Document, name string) undo {
	e := d.Config.AuthInfos[name].Exec
	kept := newUndo(d, name, e.Command)
	program := e.Command
	// client-go resolves such a command against the kubeconfig's directory, but never an argument.
	if strings.ContainsRune(program, filepath.Separator) && !filepath.IsAbs(program) {
		program, _ = filepath.Abs(filepath.Join(filepath.Dir(d.Path), program))
		kept.Resolved = program
	}
	d.ReplaceArgs(name, 0, 0, "token", "--", program)
	return kept
}

// wrappedProgram returns the program that a guarded entry wraps, or "" if it wraps none.
func wrappedProgram(e *clientcmdapi.ExecConfig) string {
	if at := kubeconfig.WrappedAt(e); at > 0 {
		return e.Args[at]
	}
	return ""
}
