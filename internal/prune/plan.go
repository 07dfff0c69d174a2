package prune

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"

	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"

	"kguard/internal/cluster"
	"kguard/internal/kubeconfig"
	"kguard/internal/store/safefile"
)

// ErrChanged means that a cluster entry is no longer the one that was judged, or is gone.
var ErrChanged = errors.New("its entry has changed since it was checked")

// step takes an entry out of a file, or refreshes it if that is its item's action.
// If it has no kind, it puts the placeholder in place of the current context of this name.
type step struct {
	path string
	kind kubeconfig.Kind
	name string
	// items are those that it serves. Only a user can have more than one.
	items []*item
	// entry is what it took, once it is made.
	entry kubeconfig.Entry
}

// plan lists what is left to do, with the file that is open, if any, as it is given.
// It leaves out the items that are blocked, such as one whose entry lacks the server and CA that were judged.
//
// The order makes it safe to stop anywhere. Current contexts go first, and later files before earlier ones, so that
// nothing surfaces half-way. Users go before the contexts, and those before the cluster, by which they are found again.
func (b *batch) plan(open ...kubeconfig.File) (steps []step, blocked map[*item]error) {
	list, listErr := kubeconfig.ReadFiles(b.paths, open...)
	// The other files and the spared clusters matter to a removal alone.
	inList := func(path string) bool { return safefile.Includes(b.paths, path) }
	others, othersErr := kubeconfig.ReadFiles(slices.DeleteFunc(slices.Clone(b.others), inList))
	var spared []cluster.Cluster
	var sparedErr error
	if b.spared != nil {
		spared, sparedErr = b.spared()
	}

	p := planner{list: list, doomed: map[string]*item{}}
	lent := borrowed(others, kubeconfig.KindCluster)
	blocked = map[*item]error{}
	var clusters []step
	for _, it := range b.items {
		home := list.Definer(kubeconfig.KindCluster, it.Name)
		switch {
		case !it.pending():
			continue
		case listErr != nil:
			blocked[it] = listErr
		case home < 0 || !list[home].Has(it.Name, it.Cluster):
			blocked[it] = fmt.Errorf("cluster %q: %w", it.Name, ErrChanged)
		case it.Action == Refresh:
		case othersErr != nil || sparedErr != nil:
			blocked[it] = cmp.Or(othersErr, sparedErr)
		case cluster.Has(spared, it.Cluster):
			blocked[it] = ErrSpared
		default:
			p.doomed[it.Name] = it
		}
		if blocked[it] == nil && (it.Action == Refresh || !lent[it.Name]) {
			clusters = append(clusters, step{path: list[home].Path, kind: kubeconfig.KindCluster, name: it.Name, items: []*item{it}})
		}
	}
	contexts := p.contexts()
	users := p.users(contexts, borrowed(others, kubeconfig.KindUser))
	return slices.Concat(p.currents(), users, contexts, clusters), blocked
}

// dueIn returns the steps in one file that wait for no step in another.
// So a file is edited more than once only if a cluster's entries are spread over several.
func dueIn(path string, steps []step) (due []step) {
	waiting := map[*item]bool{}
	for _, s := range steps {
		if s.path == path && !slices.ContainsFunc(s.items, func(it *item) bool { return waiting[it] }) {
			due = append(due, s)
			continue
		}
		for _, it := range s.items {
			waiting[it] = true
		}
	}
	return due
}

func stepsIn(path string, steps []step) []step {
	return slices.DeleteFunc(slices.Clone(steps), func(s step) bool { return s.path != path })
}

func filesOf(steps []step) (paths []string) {
	for _, s := range steps {
		if !slices.Contains(paths, s.path) {
			paths = append(paths, s.path)
		}
	}
	return paths
}

// planner finds what goes with the clusters that are removed.
type planner struct {
	list kubeconfig.Files
	// doomed are the removals, by the name of the cluster entry.
	doomed map[string]*item
}

// currents finds each current-context that leads to one of the clusters.
func (p planner) currents() (steps []step) {
	for _, f := range slices.Backward(p.list) {
		current := f.Config.CurrentContext
		if i := p.list.Definer(kubeconfig.KindContext, current); i >= 0 && current != kubeconfig.Placeholder {
			if it := p.doomed[p.list[i].Config.Contexts[current].Cluster]; it != nil {
				steps = append(steps, step{path: f.Path, name: current, items: []*item{it}})
			}
		}
	}
	return steps
}

// contexts finds those that refer to the clusters, and those that would surface in their place and do too.
// A later file with its own cluster of that name keeps the contexts that were meant for that one.
func (p planner) contexts() (steps []step) {
	shadowed, stays := map[string]bool{}, map[string]bool{}
	for i, f := range p.list {
		var here []step
		for _, name := range f.Names(kubeconfig.KindContext) {
			entry := f.Config.Contexts[name].Cluster
			it := p.doomed[entry]
			own := f.Config.Clusters[entry]
			home := p.list.Definer(kubeconfig.KindCluster, entry)
			meantForOwn := own != nil && i != home && (shadowed[name] || own.Server != p.list[home].Config.Clusters[entry].Server)
			stays[name] = stays[name] || meantForOwn || it == nil
			shadowed[name] = true
			if !stays[name] {
				here = append(here, step{path: f.Path, kind: kubeconfig.KindContext, name: name, items: []*item{it}})
			}
		}
		steps = append(here, steps...)
	}
	return steps
}

// users finds the users of these contexts that nothing else needs, and their holders.
func (p planner) users(contexts []step, lent map[string]bool) (steps []step) {
	users := p.unneeded(contexts)
	maps.DeleteFunc(users, func(name string, _ []*item) bool { return lent[name] })
	for i, f := range slices.Backward(p.list) {
		holders := map[string][]*item{}
		for _, name := range f.Names(kubeconfig.KindUser) {
			if users[name] == nil || p.list.Definer(kubeconfig.KindUser, name) != i {
				continue
			}
			steps = append(steps, step{path: f.Path, kind: kubeconfig.KindUser, name: name, items: users[name]})
			if holder := f.Holder(name); holder != "" {
				holders[holder] = append(holders[holder], users[name]...)
			}
		}
		needed := without(f, users).NeededUsers()
		for _, holder := range slices.Sorted(maps.Keys(holders)) {
			if !needed[holder] && !lent[holder] && users[holder] == nil {
				steps = append(steps, step{path: f.Path, kind: kubeconfig.KindUser, name: holder, items: distinct(holders[holder])})
			}
		}
	}
	return steps
}

// unneeded returns the users that no context but these needs, each with the items whose contexts name it.
func (p planner) unneeded(contexts []step) map[string][]*item {
	type place struct{ path, name string }
	going := map[place][]*item{}
	for _, s := range contexts {
		going[place{s.path, s.name}] = s.items
	}
	users, needed := map[string][]*item{}, map[string]bool{}
	for i, f := range p.list {
		for name, context := range f.Config.Contexts {
			user := context.AuthInfo
			if items := going[place{f.Path, name}]; items != nil {
				users[user] = append(users[user], items...)
				continue
			}
			// A context that is about to surface is better off with its own file's user.
			surfaces := p.doomed[context.Cluster] != nil || p.list.Definer(kubeconfig.KindContext, name) != i
			if !surfaces || !f.Defines(kubeconfig.KindUser, user) || p.list.Definer(kubeconfig.KindUser, user) == i {
				needed[user] = true
			}
		}
	}
	for name, items := range users {
		users[name] = distinct(items)
		if needed[name] {
			delete(users, name)
		}
	}
	return users
}

func distinct(items []*item) []*item {
	slices.SortFunc(items, func(a, b *item) int { return cmp.Compare(a.Name, b.Name) })
	return slices.Compact(items)
}

// without returns what a file would mean without these users.
func without(f kubeconfig.File, users map[string][]*item) kubeconfig.File {
	f.Config = new(*f.Config)
	f.Config.AuthInfos = maps.Clone(f.Config.AuthInfos)
	maps.DeleteFunc(f.Config.AuthInfos, func(name string, _ *clientcmdapi.AuthInfo) bool { return users[name] != nil })
	return f
}

// borrowed returns the clusters or the users that one of the files refers to and does not define.
func borrowed(list kubeconfig.Files, kind kubeconfig.Kind) map[string]bool {
	names := map[string]bool{}
	for _, f := range list {
		refers := map[string]bool{}
		if kind == kubeconfig.KindUser {
			refers = f.NeededUsers()
		} else {
			for _, context := range f.Config.Contexts {
				refers[context.Cluster] = true
			}
		}
		for name := range refers {
			names[name] = names[name] || !f.Defines(kind, name)
		}
	}
	return names
}
