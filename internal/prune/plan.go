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

// step takes an entry out of a file, or refreshes it if that is its job's action.
// If it has no kind, it puts the placeholder in place of the current context of this name.
type step struct {
	path string
	kind kubeconfig.Kind
	name string
	// jobs are those that it serves. Only a user can have more than one.
	jobs []*job
}

// plan lists what is left to do, with the file that is open, if any, as it is given.
// A cluster whose entry lacks the server and CA that were judged is a setback.
//
// The order makes it safe to stop anywhere. Current contexts go first, and later files before earlier ones, so that
// nothing surfaces half-way. Users go before the contexts, and those before the cluster, by which they are found again.
func (b *batch) plan(open ...kubeconfig.File) ([]step, error) {
	list, err := kubeconfig.ReadFiles(b.paths, open...)
	if err != nil {
		return nil, err
	}
	// These two matter to a removal alone.
	others, othersErr := kubeconfig.ReadFiles(slices.DeleteFunc(slices.Clone(b.others), func(path string) bool { return safefile.Includes(b.paths, path) }))
	var spared []cluster.Cluster
	if b.spared != nil {
		spared, err = b.spared()
	}
	unknown := cmp.Or(othersErr, err)

	p := planner{list: list, doomed: map[string]*job{}}
	lent, ended := borrowed(others, kubeconfig.KindCluster), setback{}
	var clusters []step
	for _, j := range b.jobs {
		switch home := list.Definer(kubeconfig.KindCluster, j.Name); {
		case !j.open():
		case home < 0 || !list[home].Has(j.Name, j.Cluster):
			ended[j] = fmt.Errorf("cluster %q: %w", j.Name, ErrChanged)
		case j.Action == Refresh:
			clusters = append(clusters, step{list[home].Path, kubeconfig.KindCluster, j.Name, []*job{j}})
		case unknown != nil:
			ended[j] = unknown
		case cluster.Has(spared, j.Cluster):
			ended[j] = ErrSpared
		default:
			if p.doomed[j.Name] = j; !lent[j.Name] {
				clusters = append(clusters, step{list[home].Path, kubeconfig.KindCluster, j.Name, []*job{j}})
			}
		}
	}
	if len(ended) > 0 {
		return nil, ended
	}
	contexts := p.contexts()
	return slices.Concat(p.currents(), p.users(contexts, borrowed(others, kubeconfig.KindUser)), contexts, clusters), nil
}

// planner finds what goes with the clusters that are removed.
type planner struct {
	list kubeconfig.Files
	// doomed are the removals, by the name of the cluster entry.
	doomed map[string]*job
}

// currents finds each current-context that leads to one of the clusters.
func (p planner) currents() (steps []step) {
	for _, f := range slices.Backward(p.list) {
		current := f.Config.CurrentContext
		if i := p.list.Definer(kubeconfig.KindContext, current); i >= 0 {
			if j := p.doomed[p.list[i].Config.Contexts[current].Cluster]; j != nil {
				steps = append(steps, step{path: f.Path, name: current, jobs: []*job{j}})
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
			j, own, home := p.doomed[entry], f.Config.Clusters[entry], p.list.Definer(kubeconfig.KindCluster, entry)
			meantForOwn := own != nil && i != home && (shadowed[name] || own.Server != p.list[home].Config.Clusters[entry].Server)
			stays[name] = stays[name] || meantForOwn || j == nil
			if shadowed[name] = true; !stays[name] {
				here = append(here, step{f.Path, kubeconfig.KindContext, name, []*job{j}})
			}
		}
		steps = append(here, steps...)
	}
	return steps
}

// users finds the users of these contexts that nothing else needs, and their holders.
func (p planner) users(contexts []step, lent map[string]bool) (steps []step) {
	users := p.unneeded(contexts)
	maps.DeleteFunc(users, func(name string, _ []*job) bool { return lent[name] })
	for i, f := range slices.Backward(p.list) {
		holders := map[string][]*job{}
		for _, name := range f.Names(kubeconfig.KindUser) {
			if users[name] == nil || p.list.Definer(kubeconfig.KindUser, name) != i {
				continue
			}
			steps = append(steps, step{f.Path, kubeconfig.KindUser, name, users[name]})
			if holder := f.Holder(name); holder != "" {
				holders[holder] = append(holders[holder], users[name]...)
			}
		}
		needed := without(f, users).NeededUsers()
		for _, holder := range slices.Sorted(maps.Keys(holders)) {
			if !needed[holder] && !lent[holder] && users[holder] == nil {
				steps = append(steps, step{f.Path, kubeconfig.KindUser, holder, distinct(holders[holder])})
			}
		}
	}
	return steps
}

// unneeded returns the users that no context but these needs, each with the jobs whose contexts name it.
func (p planner) unneeded(contexts []step) map[string][]*job {
	type place struct{ path, name string }
	going := map[place][]*job{}
	for _, s := range contexts {
		going[place{s.path, s.name}] = s.jobs
	}
	users, needed := map[string][]*job{}, map[string]bool{}
	for i, f := range p.list {
		for name, context := range f.Config.Contexts {
			user := context.AuthInfo
			if jobs := going[place{f.Path, name}]; jobs != nil {
				users[user] = append(users[user], jobs...)
				continue
			}
			// A context that is about to surface is better off with its own file's user.
			surfaces := p.doomed[context.Cluster] != nil || p.list.Definer(kubeconfig.KindContext, name) != i
			if !surfaces || !f.Defines(kubeconfig.KindUser, user) || p.list.Definer(kubeconfig.KindUser, user) == i {
				needed[user] = true
			}
		}
	}
	for name, jobs := range users {
		if users[name] = distinct(jobs); needed[name] {
			delete(users, name)
		}
	}
	return users
}

func distinct(jobs []*job) []*job {
	slices.SortFunc(jobs, func(a, b *job) int { return cmp.Compare(a.Name, b.Name) })
	return slices.Compact(jobs)
}

// without returns what a file would mean without these users.
func without(f kubeconfig.File, users map[string][]*job) kubeconfig.File {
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
