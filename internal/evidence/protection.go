package evidence

import (
	"cmp"
	"slices"

	"kguard/config"
	"kguard/internal/cluster"
	"kguard/internal/store"
	"kguard/internal/verdict"
)

// findTeam adds to the settings what the pins files say, from the root and from where the user stands upwards.
func (e *Evidence) findTeam() (config.Team, error) {
	var dirs []string
	if root, _ := e.Root(); root != nil {
		dirs = append(dirs, root.Home)
	}
	if dir, err := realPath(".", cmp.Or(e.dir, e.shellDir())); err == nil {
		dirs = append(dirs, dir)
	}
	team, err := config.TeamOf(dirs...)
	team.Protected = append(e.Settings.Protections(), team.Protected...)
	return team, err
}

func (e *Evidence) protected() []config.Protected {
	team, _ := e.Team() // the verdicts report its error
	return team.Protected
}

// Protection says how a cluster is protected.
func (e *Evidence) Protection(c cluster.Cluster) (p verdict.Protection) {
	entry, isProtected := e.ProtectedAs(c)
	if !isProtected && c.EKSHost() != "" && e.Run.ID != "" && !e.hasEKSName(c) {
		p.As, p.Unsure = e.protectedByARN(c)
		isProtected = p.As.Known()
	}
	if !isProtected {
		return p
	}
	p.Protected = true
	if e.Run.ID != "" {
		e.KeepProtected(entry, c)
	}
	for _, unlock := range e.Store.Unlocks() {
		if cluster.Same(unlock.Cluster, c) || cluster.Same(unlock.Cluster, p.As) {
			p.UnlockedUntil = unlock.Until
		}
	}
	return p
}

// ProtectedAs returns the entry that protects a cluster.
func (e *Evidence) ProtectedAs(c cluster.Cluster) (entry config.Protected, ok bool) {
	entries := e.protected()
	if len(entries) == 0 {
		return entry, false
	}
	names := e.namesOf(c)
	i := slices.IndexFunc(entries, func(entry config.Protected) bool { return e.covers(entry, c, names) })
	if i < 0 {
		return entry, false
	}
	return entries[i], true
}

// Covered returns the contexts that an entry protects.
func (e *Evidence) Covered(entry config.Protected) (contexts []string) {
	for _, context := range e.Kubeconfigs.Contexts() {
		c := context.Cluster
		if e.covers(entry, c, []string{context.Name, c.Name, c.ARN, c.Server}) {
			contexts = append(contexts, context.Name)
		}
	}
	return contexts
}

// Idle returns the entries that protect nothing. An ARN or a URL needs no context to be found by.
func (e *Evidence) Idle() []config.Protected {
	return slices.DeleteFunc(slices.Clone(e.protected()), func(entry config.Protected) bool {
		return entry.IsAddress() || len(e.Covered(entry)) > 0 || slices.ContainsFunc(e.wereProtected(), func(was store.Protected) bool { return was.Name == entry.Name })
	})
}

func (e *Evidence) covers(entry config.Protected, c cluster.Cluster, names []string) bool {
	if entry.Matches(names...) {
		return true
	}
	if !entry.IsAddress() {
		return slices.ContainsFunc(e.wereProtected(), func(was store.Protected) bool { return was.Name == entry.Name && cluster.Same(was.Cluster, c) })
	}
	byURL, isURL := cluster.FromURL(entry.Name)
	// An entry that eksctl wrote has no account, and is then taken for the ARN's cluster.
	byARN, isARN := cluster.FromARN(entry.Name)
	return isURL && cluster.Same(byURL, c) || isARN && c.ARN == "" && c.Name == byARN.Name && c.EKSRegion() == byARN.Region
}

// KeepProtected has it recorded which cluster a name stands for, so that it stays protected when its context is renamed.
func (e *Evidence) KeepProtected(entry config.Protected, c cluster.Cluster) {
	isKept := func(was store.Protected) bool { return was.Name == entry.Name && cluster.Same(was.Cluster, c) }
	if entry.Name != "" && !entry.IsAddress() && c.Server != "" && !slices.ContainsFunc(e.wereProtected(), isKept) {
		_ = e.Store.KeepProtected(store.Protected{Name: entry.Name, Cluster: c}) // the name protects it meanwhile
	}
}

// protectedByARN asks EKS about a bare endpoint, as on a runner with no kubeconfig.
func (e *Evidence) protectedByARN(c cluster.Cluster) (as cluster.Cluster, unsure bool) {
	for _, entry := range e.protected() {
		if byARN, ok := cluster.FromARN(entry.Name); ok && byARN.Region == c.EKSRegion() && len(e.Covered(entry)) == 0 {
			same, other := e.underARN(c, byARN)
			if same {
				return byARN, false
			}
			unsure = unsure || !other
		}
	}
	return as, unsure
}

func (e *Evidence) hasEKSName(c cluster.Cluster) bool {
	return c.Name != "" || slices.ContainsFunc(e.Kubeconfigs.Contexts(), func(context verdict.Context) bool {
		return context.Cluster.Name != "" && cluster.Same(context.Cluster, c)
	})
}

// namesOf returns all that a user may call a cluster. The name of any context that leads to it counts as its own.
func (e *Evidence) namesOf(c cluster.Cluster) []string {
	names := []string{c.Name, c.Alias, c.ARN, c.Server}
	for _, context := range e.Kubeconfigs.Contexts() {
		if other := context.Cluster; cluster.Same(other, c) {
			names = append(names, context.Name, other.Name, other.ARN, other.Server)
		}
	}
	return names
}
