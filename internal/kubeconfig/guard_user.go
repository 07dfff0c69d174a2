package kubeconfig

// GuardUser guards the one user of that name, in the file that defines it.
func GuardUser(paths []string, user, kguard string) (Change, error) {
	all, err := Load(paths)
	if err != nil {
		return Change{}, err
	}
	entry := all.merged.AuthInfos[user]
	if entry == nil {
		return Change{}, notDefined(paths, "user", user)
	}
	var change Change
	_, err = Edit(entry.LocationOfOrigin, func(d *Document) error {
		if d.config.AuthInfos[user] == nil { // it was removed before the file was locked
			return notDefined([]string{d.path}, "user", user)
		}
		change = d.guard(user, kguard)
		return nil
	})
	if err != nil {
		return Change{}, err
	}
	return change, nil
}

// RunsGuard reports whether the user of that name runs kguard.
func (c *Config) RunsGuard(user string) bool {
	u := c.merged.AuthInfos[user]
	return u != nil && IsGuard(u.Exec)
}
