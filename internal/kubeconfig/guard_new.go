package kubeconfig

import (
	"maps"
	"slices"
)

// GuardNew guards the exec users that run no kguard, and returns their names. If native is set, it converts
// those of them that GuardNative would. Unlike Guard, it leaves a user that runs another copy of kguard to its owner.
func (d *Document) GuardNew(kguard string, native bool) []string {
	var users []string
	for _, name := range slices.Sorted(maps.Keys(d.config.AuthInfos)) {
		if !IsGuard(d.config.AuthInfos[name].Exec) && d.guard(name, kguard).Action == Guarded {
			users = append(users, name)
			if native {
				d.convert(name, kguard)
			}
		}
	}
	return users
}
