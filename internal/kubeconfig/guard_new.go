package kubeconfig

import (
	"maps"
	"slices"
)

// GuardNew guards the exec users that run no kguard, and returns their names.
// Unlike Guard, it leaves a user that runs another copy of kguard to its owner.
func (d *Document) GuardNew(kguard string) []string {
	var users []string
	for _, name := range slices.Sorted(maps.Keys(d.config.AuthInfos)) {
		if !IsGuard(d.config.AuthInfos[name].Exec) && d.guard(name, kguard).Action == Guarded {
			users = append(users, name)
		}
	}
	return users
}
