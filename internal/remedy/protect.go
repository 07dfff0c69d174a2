package remedy

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"kguard/config"
	"kguard/internal/cluster"
	"kguard/internal/evidence"
	"kguard/internal/kubeconfig"
	"kguard/internal/store"
)

// Protect adds names, ARNs, URLs or patterns to the setting protected. It returns the contexts that they cover.
func Protect(ev *evidence.Evidence, names []string) (covered []kubeconfig.Context, err error) {
	for _, name := range names {
		if strings.Contains(name, ",") && !strings.Contains(name, "{") || strings.TrimSpace(name) == "" {
			return nil, fmt.Errorf("%q is not one name or pattern; give each by itself", name)
		}
		isPattern, err := config.IsPattern(name)
		if err != nil {
			return nil, err
		}
		// A mistyped name would protect nothing. One that two accounts have protects both.
		if _, err := ev.Kubeconfigs.Lookup(name); err != nil && !isPattern && !ev.Kubeconfigs.Knows(name) {
			return nil, err
		}
	}
	_, err = config.ChangeProtected(func(protected []string) ([]string, error) {
		for _, name := range names {
			if !slices.Contains(protected, name) {
				protected = append(protected, name)
			}
		}
		return protected, nil
	})
	ev.Settings.Protected = names
	for _, c := range ev.Kubeconfigs.Entries() {
		if entry, ok := ev.ProtectedAs(c.Cluster); ok && err == nil && slices.Contains(names, entry.Name) {
			ev.KeepProtected(entry, c.Cluster)
			covered = append(covered, c)
		}
	}
	return covered, err
}

// Unprotect takes entries out of the setting.
func Unprotect(records store.Store, names []string) error {
	_, err := config.ChangeProtected(func(protected []string) ([]string, error) {
		for _, name := range names {
			if !slices.Contains(protected, name) {
				return nil, fmt.Errorf("%q is not among the protected of your settings: %s; kguard protect shows where each is set", name, cmp.Or(strings.Join(protected, ", "), "there are none"))
			}
		}
		return slices.DeleteFunc(protected, func(name string) bool { return slices.Contains(names, name) }), nil
	})
	if err != nil {
		return err
	}
	return records.ForgetProtected(names)
}

// Unlock opens a protected cluster until a time.
func Unlock(ev *evidence.Evidence, name string, until time.Time) (cluster.Cluster, error) {
	team, err := ev.Team()
	if err != nil {
		return cluster.Cluster{}, err
	}
	if i := slices.IndexFunc(team.Protected, func(entry config.Protected) bool { return entry.Called == name }); i >= 0 {
		name = team.Protected[i].Name
	}
	c, err := ev.Kubeconfigs.Lookup(name)
	if err != nil {
		return c, err
	}
	if !ev.Protection(c).Protected {
		return c, fmt.Errorf("%s is not protected here", c.Label())
	}
	return c, ev.Store.Unlock(store.Unlock{Cluster: c, Until: until.UTC()})
}

// Lock ends the unlock of the cluster called name or, with no name, of all. It returns those clusters.
func Lock(ev *evidence.Evidence, name string) (locked []cluster.Cluster, err error) {
	var only cluster.Cluster
	if name != "" {
		if only, err = ev.Kubeconfigs.Lookup(name); err != nil {
			return nil, err
		}
	}
	for _, unlock := range ev.Store.Unlocks() {
		if name == "" || cluster.Same(unlock.Cluster, only) {
			if err := ev.Store.Unlock(store.Unlock{Cluster: unlock.Cluster}); err != nil {
				return locked, err
			}
			locked = append(locked, unlock.Cluster)
		}
	}
	return locked, nil
}
