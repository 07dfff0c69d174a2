package guard

import (
	"crypto/sha256"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"kguard/internal/escape"
	"kguard/internal/kubeconfig"
	"kguard/internal/store/safefile"
	"kguard/internal/token/issuer"
)

// hold guards a user that has a token or a certificate: that moves to a holder, and kguard hands it out.
func hold(d *kubeconfig.Document, name, kguard string) {
	holder := holderName(d, name)
	d.MoveSecret(name, holder)
	d.SetExec(name, kguard, holdArgs(d, holder))
	d.SetProvideClusterInfo(name, new(true))
	kubeconfig.SetGuardExtension(d, name, undo{Version: undoVersion, Guard: kguard, Holder: holder})
}

// holdArgs name the file too, since no client tells a plugin which one it has read.
func holdArgs(d *kubeconfig.Document, holder string) []string {
	path, _ := filepath.Abs(d.Path) // fails only where the file could not have been read
	return []string{"token", issuer.HolderFlag + holder, kubeconfig.FileFlag + path}
}

// holderName goes by all that the file holds, so that two holders of one name have one secret.
// A file that was copied, merged or restored can then never be handed another's.
func holderName(d *kubeconfig.Document, user string) string {
	sum := sha256.Sum256(fmt.Append(nil, holdArgs(d, user), d.Digest()))
	return fmt.Sprintf("%s%s%x", user, kubeconfig.HolderInfix, sum[:4])
}

// holderOf returns the holder of a user in this file. Its extension still names that if its command has been unset.
func holderOf(d *kubeconfig.Document, name string) string {
	if holder := d.Holder(name); holder != "" {
		return holder
	}
	u := d.Config.AuthInfos[name]
	kept, _ := readUndo(u)
	if u.Exec == nil && d.Defines(kubeconfig.KindUser, kept.Holder) {
		return kept.Holder
	}
	return ""
}

// isHeld reports whether a user is as hold left it, whichever kguard it runs.
func isHeld(d *kubeconfig.Document, name string) bool {
	holder := d.Holder(name)
	u := d.Config.AuthInfos[name]
	if holder == "" || kubeconfig.HasSecret(u) || u.Username != "" {
		return false
	}
	return slices.ContainsFunc(u.Exec.Args, func(arg string) bool {
		path, ok := strings.CutPrefix(arg, kubeconfig.FileFlag)
		return ok && (arg == holdArgs(d, holder)[2] || safefile.Includes([]string{path}, d.Path))
	})
}

// release gives a user its secret back. What a tool has written into the user meanwhile is the newer one.
// The holder keeps a copy, for another user that names it, until dropIdleHolders finds none.
func release(d *kubeconfig.Document, name, holder string) {
	if kubeconfig.IsGuard(d.Config.AuthInfos[name]) {
		d.RemoveExec(name)
	}
	d.RemoveGuardExtension(name)
	d.FillSecret(name, holder)
}

// Custody looks after a secret that no user of its own file needs.
type Custody struct {
	// Borrowed returns the users that another kubeconfig needs and lacks, as a copy made with --minify does its holder.
	Borrowed func() (map[string]bool, error)
	// Trash keeps a user. It is nil for a dry run.
	Trash func(user kubeconfig.Entry) error
}

// idleHolders returns the holders that no kubeconfig needs, and none if one of those cannot be read.
func (c Custody) idleHolders(d *kubeconfig.Document) []string {
	needed := d.NeededUsers()
	for name := range d.Config.AuthInfos {
		needed[holderOf(d, name)] = true
	}
	idle := slices.DeleteFunc(d.Names(kubeconfig.KindUser), func(name string) bool { return !kubeconfig.IsHolder(name) || needed[name] })
	if len(idle) == 0 || c.Borrowed == nil {
		return idle
	}
	borrowed, err := c.Borrowed()
	return slices.DeleteFunc(idle, func(name string) bool { return err != nil || borrowed[name] })
}

// dropIdleHolders removes the holders that nothing needs. The secret of one whose user has
// a newer one, or is among those that were released, is simply gone. Any other goes to the trash.
func (c Custody) dropIdleHolders(d *kubeconfig.Document, released map[string]bool) (changes []Change) {
	for _, holder := range c.idleHolders(d) {
		name := holder[:strings.LastIndex(holder, kubeconfig.HolderInfix)]
		switch u := d.Config.AuthInfos[name]; {
		case released[holder]:
		case u != nil && (kubeconfig.HasSecret(u) || d.Holder(name) != ""):
			changes = append(changes, Change{User: holder, Action: Removed, Why: "user " + name + " has a newer secret"})
		default:
			for d.Defines(kubeconfig.KindUser, name) {
				name += "-former"
			}
			d.MoveSecret(holder, name)
			user := d.Take(kubeconfig.KindUser, name)
			if c.Trash != nil {
				d.Fail(c.Trash(user))
			}
			why := "no user needs its secret; to get that back: " + escape.Command("kguard", "restore", name)
			changes = append(changes, Change{User: holder, Action: Removed, Why: why})
		}
		d.Take(kubeconfig.KindUser, holder)
	}
	return changes
}

// lacksHolder says so if a user hands out a secret that is not in its own file.
func lacksHolder(d *kubeconfig.Document, name string) string {
	if holder := kubeconfig.HolderOf(d.Config.AuthInfos[name]); holder != "" && d.Holder(name) == "" {
		return "its secret is in user " + holder + ", which this file lacks; copy that user here, or write the entry again"
	}
	return ""
}
