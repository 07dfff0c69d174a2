// Package guard owns what kguard does to a kubeconfig's entries. It puts the plugin in front
// of users and takes it out again, and adds the entries that are kguard's own.
package guard

import (
	"path/filepath"
	"strings"

	"kguard/internal/kubeconfig"

	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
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
	// Native is whether kguard signs this user's token itself. NotNative is why InstallNative left it wrapped.
	Native    bool
	NotNative string
}

// Install puts the binary at kguard in front of every exec user. It reports on every user, in order of name.
func Install(d *kubeconfig.Document, kguard string) []Change {
	changes := dropAndReport(d)
	for _, name := range d.Names(kubeconfig.KindUser) {
		if c := guard(d, name, kguard); name != kubeconfig.Placeholder || c.Action != Unchanged {
			changes = append(changes, c)
		}
	}
	return changes
}

func guard(d *kubeconfig.Document, name, kguard string) Change {
	u := d.Config.AuthInfos[name]
	c := Change{User: name}
	if u.Exec != nil {
		c.Before, c.After = u.Exec.Command, u.Exec.Command
	}
	if c.Why = kubeconfig.Bypass(u); c.Why != "" {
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

// InstallNew guards the exec users that run no kguard, and returns their names. If native is set, it converts
// those of them that InstallNative would. Unlike Install, it leaves a user that runs another copy of kguard to its owner.
func InstallNew(d *kubeconfig.Document, kguard string, native bool) []string {
	var users []string
	for _, name := range d.Names(kubeconfig.KindUser) {
		if !kubeconfig.IsGuard(d.Config.AuthInfos[name]) && guard(d, name, kguard).Action == Guarded {
			users = append(users, name)
			if native {
				convert(d, name, kguard)
			}
		}
	}
	return users
}

// InstallUser guards the one user of that name, in the file that defines it.
func InstallUser(paths []string, user, kguard string) (change Change, err error) {
	_, err = kubeconfig.EditDefiner(paths, kubeconfig.KindUser, user, func(d *kubeconfig.Document) error {
		change = guard(d, user, kguard)
		return nil
	})
	return change, err
}
