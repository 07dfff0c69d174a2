package guard

import (
	"errors"
	"slices"

	"kguard/internal/cluster"
	"kguard/internal/kubeconfig"
)

// With no current context a provider dials localhost and asks no plugin, and Helm's then takes
// its releases for gone. So a current context that is pruned leaves a placeholder, which refuses.

// LeavePlaceholder makes the placeholder the document's current context, in place of the one that is.
func LeavePlaceholder(d *kubeconfig.Document, kguard string) error {
	const name = kubeconfig.Placeholder
	pruned := d.Config.CurrentContext
	DropPlaceholder(d)
	d.AddContext(name)
	d.AddUser(name, kguard, []string{"token", kubeconfig.PrunedFlag + pruned})
	d.SetProvideClusterInfo(name, new(true))
	kubeconfig.SetGuardExtension(d, name, undo{Version: undoVersion, Guard: kguard})
	d.SetCurrentContext(name)
	return d.AddCluster(name, cluster.Cluster{Server: "https://none.kguard.invalid"})
}

// DropPlaceholder removes the placeholder's entries unless they are the current context, and reports whether it did.
func DropPlaceholder(d *kubeconfig.Document) (dropped bool) {
	for _, kind := range []kubeconfig.Kind{kubeconfig.KindContext, kubeconfig.KindCluster, kubeconfig.KindUser} {
		if d.Config.CurrentContext != kubeconfig.Placeholder && d.Defines(kind, kubeconfig.Placeholder) {
			d.Take(kind, kubeconfig.Placeholder)
			dropped = true
		}
	}
	return dropped
}

// Reinstate makes the pruned context current again, if it is one of these and its placeholder still is.
func Reinstate(d *kubeconfig.Document, contexts []string) {
	if pruned := d.Pruned(); d.Config.CurrentContext == kubeconfig.Placeholder && slices.Contains(contexts, pruned) {
		d.SetCurrentContext(pruned)
		DropPlaceholder(d)
	}
}

// ReinstateAll is Reinstate for each file of a list.
func ReinstateAll(paths, contexts []string) error {
	return eachWithPlaceholder(paths, func(d *kubeconfig.Document) { Reinstate(d, contexts) })
}

// Switch makes name the current context, also in each later file of the list that is left on the placeholder.
func Switch(paths []string, name string) error {
	if err := kubeconfig.Switch(paths, name); err != nil {
		return err
	}
	return eachWithPlaceholder(paths, func(d *kubeconfig.Document) {
		if d.Config.CurrentContext == kubeconfig.Placeholder && d.Defines(kubeconfig.KindContext, name) {
			d.SetCurrentContext(name)
		}
	})
}

// eachWithPlaceholder applies change to the files that have a placeholder, and drops that where it can then go.
func eachWithPlaceholder(paths []string, change func(*kubeconfig.Document)) error {
	files, err := kubeconfig.ReadFiles(paths)
	for _, f := range files {
		if f.Pruned() != "" {
			_, editErr := kubeconfig.Edit(f.Path, func(d *kubeconfig.Document) error {
				change(d)
				DropPlaceholder(d)
				return nil
			})
			err = errors.Join(err, editErr)
		}
	}
	return err
}
