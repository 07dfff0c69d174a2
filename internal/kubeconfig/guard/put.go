package guard

import "kguard/internal/kubeconfig"

// Put adds entries, each in place of one of its name. A user that replaces a guarded one is guarded
// in the same way. The other users are guarded only if install has covered the file.
func (in Installer) Put(d *kubeconfig.Document, entries []kubeconfig.Parsed, covered bool) {
	installers := make([]*Installer, len(entries))
	for i, entry := range entries {
		if entry.Kind == kubeconfig.KindUser {
			installers[i] = in.forReplacement(d, entry.Name, covered)
		}
		if d.Defines(entry.Kind, entry.Name) {
			d.Take(entry.Kind, entry.Name)
		}
		d.Put(entry)
	}
	// Only now does each user have its holder beside it.
	for i, installer := range installers {
		if installer != nil {
			installer.guardEach(d, func(name string) bool { return name == entries[i].Name })
		}
	}
	in.dropIdleHolders(d, nil)
}

// forReplacement returns the installer for a user that is about to get that name, or nil if it is to stay unguarded.
func (in Installer) forReplacement(d *kubeconfig.Document, name string, covered bool) *Installer {
	old := d.Config.AuthInfos[name]
	if kubeconfig.IsGuard(old) {
		in.All = in.All || d.Holder(name) != ""
		in.Native = in.Native || signsNatively(old.Exec)
	} else if !covered {
		return nil
	}
	return &in
}
