package kubeconfig

import (
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
)

// Action is what Guard or Unguard did with a user.
type Action string

// The actions, spelled as they are shown.
const (
	Guarded   Action = "guarded"
	Converted Action = "converted"
	Repointed Action = "repointed"
	Unchanged Action = "unchanged"
	Restored  Action = "restored"
	Skipped   Action = "skipped"
)

// Change reports on one user. Before and After hold the program alone, because arguments can hold secrets.
type Change struct {
	User          string
	Action        Action
	Before, After string
	Why           string
	// Native is whether kguard signs this user's token itself. NotNative is why GuardNative left it wrapped.
	Native    bool
	NotNative string
}

// IsGuard reports whether the entry runs `kguard token`. A renamed binary is known by the shapes that install writes.
func IsGuard(e *clientcmdapi.ExecConfig) bool {
	return runsToken(e) && (namedKguard(e) || e.ProvideClusterInfo && (wrappedAt(e) > 0 || signsNatively(e)))
}

// Unwrapped returns the user's own command and arguments, guarded or not.
// Where kguard wraps nothing and signs the token itself, that is the kguard command.
func Unwrapped(e *clientcmdapi.ExecConfig) []string {
	if e == nil {
		return nil
	}
	if at := wrappedAt(e); at > 0 && IsGuard(e) {
		return slices.Clone(e.Args[at:])
	}
	return append([]string{e.Command}, e.Args...)
}

func runsToken(e *clientcmdapi.ExecConfig) bool {
	return e != nil && len(e.Args) > 0 && e.Args[0] == "token"
}

func namedKguard(e *clientcmdapi.ExecConfig) bool {
	return strings.EqualFold(filepath.Base(e.Command), "kguard")
}

// wrappedAt returns the index of the argument after "--", or 0 if there is none.
func wrappedAt(e *clientcmdapi.ExecConfig) int {
	if at := slices.Index(e.Args, "--") + 1; at < len(e.Args) {
		return at
	}
	return 0
}

// bypass says why client-go runs no plugin for this user, or "" if it runs one.
func bypass(u *clientcmdapi.AuthInfo) string {
	if u == nil {
		return "it has no credentials"
	}
	if static := staticCredential(u); static != "" {
		if u.Exec != nil {
			return "it has " + static + ", which clients use in place of its exec command"
		}
		return "it uses " + static + ", so no plugin runs"
	}
	switch {
	case u.AuthProvider != nil && u.Exec != nil:
		return "it has both an auth-provider and an exec command, which clients reject"
	case u.AuthProvider != nil:
		return "it uses an auth-provider, so no plugin runs"
	case u.Exec == nil:
		return "it has no credentials"
	case u.Exec.Command == "":
		return "its exec entry has no command"
	}
	switch u.Exec.APIVersion {
	case "client.authentication.k8s.io/v1", "client.authentication.k8s.io/v1beta1":
		return ""
	case "":
		return "its exec entry has no apiVersion"
	default:
		return fmt.Sprintf("its exec entry asks for %q, and clients know only v1 and v1beta1", u.Exec.APIVersion)
	}
}

// staticCredential names the credential that client-go prefers to any plugin.
func staticCredential(u *clientcmdapi.AuthInfo) string {
	switch {
	case u.Token != "":
		return "a static token"
	case u.TokenFile != "":
		return "a token file"
	case u.ClientCertificate != "" || len(u.ClientCertificateData) > 0:
		return "a client certificate"
	case u.Username != "":
		return "a user name and password"
	}
	return ""
}

// Guard puts the binary at kguard in front of every exec user. It reports on every user, in order of name.
func (d *Document) Guard(kguard string) []Change {
	var changes []Change
	for _, name := range slices.Sorted(maps.Keys(d.config.AuthInfos)) {
		changes = append(changes, d.guard(name, kguard))
	}
	return changes
}

func (d *Document) guard(name, kguard string) Change {
	u := d.config.AuthInfos[name]
	c := Change{User: name}
	if u.Exec != nil {
		c.Before, c.After = u.Exec.Command, u.Exec.Command
	}
	if c.Why = bypass(u); c.Why != "" {
		c.Action = Skipped
		return c
	}

	e := u.Exec
	kept, err := readUndo(u)
	guarded := runsToken(e) && e.Command == kguard || kept.guards(e) || err != nil && IsGuard(e)
	c.Native = guarded && signsNatively(e)
	switch {
	case !guarded:
		c.Action = Guarded
		kept = d.wrap(name)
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
		kept = d.newUndo(name, wrappedProgram(e))
	}

	c.After, kept.Guard = kguard, kguard
	d.setCommand(name, kguard)
	d.setProvideClusterInfo(name, new(true))
	d.putUndo(name, kept)
	return c
}

// wrap moves the user's command into the arguments of `token --`.
func (d *Document) wrap(name string) undo {
	e := d.config.AuthInfos[name].Exec
	kept := d.newUndo(name, e.Command)
	program := e.Command
	// client-go resolves such a command against the kubeconfig's directory, but never an argument.
	if strings.ContainsRune(program, filepath.Separator) && !filepath.IsAbs(program) {
		program = filepath.Join(d.dir, program)
		kept.Resolved = program
	}
	d.replaceFirstArgs(name, 0, "token", "--", program)
	return kept
}

// wrappedProgram returns the program that a guarded entry wraps, or "" if it wraps none.
func wrappedProgram(e *clientcmdapi.ExecConfig) string {
	if at := wrappedAt(e); at > 0 {
		return e.Args[at]
	}
	return ""
}
