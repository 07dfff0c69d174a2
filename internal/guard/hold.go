package guard

import (
	"crypto/sha256"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"kguard/internal/kubeconfig"
	"kguard/internal/safefile"
	"kguard/internal/token"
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
	return []string{"token", token.HolderFlag + holder, kubeconfig.FileFlag + path}
}

// holderName differs between files and clusters, where tools give every user one name, such as default.
// A file that was copied or merged can then never be handed another cluster's secret.
func holderName(d *kubeconfig.Document, user string) string {
	path, _ := filepath.Abs(d.Path)
	parts := []string{path + "\n" + user}
	for _, context := range d.Config.Contexts {
		if c := d.Config.Clusters[context.Cluster]; context.AuthInfo == user && c != nil {
			parts = append(parts, c.Server+"\n"+string(c.CertificateAuthorityData))
		}
	}
	slices.Sort(parts)
	for sum := sha256.Sum256([]byte(strings.Join(parts, "\n"))); ; sum = sha256.Sum256(sum[:]) {
		if name := fmt.Sprintf("%s%s%x", user, kubeconfig.HolderInfix, sum[:4]); !d.Defines(kubeconfig.KindUser, name) {
			return name
		}
	}
}

// holderOf returns the holder of a user in this file. Its extension still names that once a tool has changed its command.
func holderOf(d *kubeconfig.Document, name string) string {
	if holder := d.Holder(name); holder != "" {
		return holder
	}
	if kept, _ := readUndo(d.Config.AuthInfos[name]); d.Defines(kubeconfig.KindUser, kept.Holder) {
		return kept.Holder
	}
	return ""
}

// isHeld reports whether a user is as hold left it, whichever kguard it runs.
func isHeld(d *kubeconfig.Document, name string) bool {
	holder := d.Holder(name)
	if u := d.Config.AuthInfos[name]; holder == "" || kubeconfig.HasSecret(u) || u.Username != "" {
		return false
	}
	return slices.ContainsFunc(d.Config.AuthInfos[name].Exec.Args, func(arg string) bool {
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

// dropIdleHolders removes the holders whose users a tool has replaced or deleted, as it meant to do with their secrets.
func dropIdleHolders(d *kubeconfig.Document) (dropped []string) {
	named := map[string]bool{}
	for name := range d.Config.AuthInfos {
		named[holderOf(d, name)] = true
	}
	for _, context := range d.Config.Contexts {
		named[context.AuthInfo] = true
	}
	for _, name := range d.Names(kubeconfig.KindUser) {
		if kubeconfig.IsHolder(name) && !named[name] {
			d.Take(kubeconfig.KindUser, name)
			dropped = append(dropped, name)
		}
	}
	return dropped
}
