package evidence

import (
	"slices"

	"kguard/config"
	"kguard/internal/cluster"
	"kguard/internal/verdict"
)

// Protection says how a cluster is protected. The name of any context that leads to it counts as its own.
func (e *Evidence) Protection(c cluster.Cluster) (p verdict.Protection) {
	if p.Protected = e.ProtectedAs(c) != ""; p.Protected {
		for _, unlock := range e.Store.Unlocks() {
			if cluster.Same(unlock.Cluster, c) {
				p.UnlockedUntil = unlock.Until
			}
		}
	}
	return p
}

// ProtectedAs returns the entry of the setting that protects a cluster, or "".
func (e *Evidence) ProtectedAs(c cluster.Cluster) string {
	if len(e.Settings.Protected) == 0 {
		return ""
	}
	if i := slices.IndexFunc(e.Settings.Protected, func(entry string) bool {
		byURL, isURL := cluster.FromURL(entry)
		// An entry that eksctl wrote has no account, and is then taken for the ARN's cluster.
		byARN, isARN := cluster.FromARN(entry)
		isPattern, _ := config.IsPattern(entry) // a broken one matches nothing
		return !isPattern && (isURL && cluster.Same(byURL, c) || isARN && c.ARN == "" && c.Name == byARN.Name && c.EKSRegion() == byARN.Region)
	}); i >= 0 {
		return e.Settings.Protected[i]
	}
	return e.Settings.Protects(e.NamesOf(c)...)
}

// NamesOf returns all that a user may call a cluster.
func (e *Evidence) NamesOf(c cluster.Cluster) []string {
	names := []string{c.Name, c.Alias, c.ARN, c.Server}
	for _, context := range e.Kubeconfigs.Contexts() {
		if other := context.Cluster; cluster.Same(other, c) {
			names = append(names, context.Name, other.Name, other.ARN, other.Server)
		}
	}
	return slices.DeleteFunc(names, func(name string) bool { return name == "" })
}
