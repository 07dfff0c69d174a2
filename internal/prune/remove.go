package prune

import (
	"errors"
	"fmt"
	"maps"
	"slices"

	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"

	"kguard/internal/cluster"
	"kguard/internal/guard"
	"kguard/internal/kubeconfig"
	"kguard/internal/safefile"
)

// ErrChanged means that a cluster entry is no longer the one that was judged, or is gone.
var ErrChanged = errors.New("its entry has changed since it was checked")

// run takes out of paths the cluster entry called name, the contexts that refer to it, and their users
// that nothing else needs. It leaves the placeholder where one of them was current, and returns what it removed.
//
// A cluster or user stays if a context in others, which are not edited, refers to it without defining it.
// It fails with ErrChanged unless the entry has the cluster's server and CA. keep gets every entry before it leaves
// its file: all of them at first, and later any that another program has changed or added meanwhile.
func (r *removal) run() ([]kubeconfig.Entry, error) {
	steps, err := r.plan(nil)
	if err != nil {
		return nil, err
	}
	writes := byFile(steps, func(s step) string { return s.path })

	var all []kubeconfig.Entry
	for _, write := range writes {
		if err := kubeconfig.Preview(write[0].path, func(d *kubeconfig.Document) error {
			taken, err := r.apply(d, write)
			all = append(all, taken...)
			return err
		}); err != nil {
			return nil, err
		}
	}
	if err := r.save(all); err != nil {
		return nil, err
	}

	var removed []kubeconfig.Entry
	for i, write := range writes {
		var taken []kubeconfig.Entry
		_, err := kubeconfig.Edit(write[0].path, func(d *kubeconfig.Document) (err error) {
			if taken, err = r.apply(d, write); err != nil {
				return err
			}
			return r.save(taken)
		})
		if errors.Is(err, ErrChanged) {
			return nil, errors.Join(err, r.rollBack(slices.Concat(writes[:i]...), removed))
		} else if err != nil {
			return removed, err
		}
		removed = append(removed, taken...)
	}
	return removed, nil
}

type removal struct {
	paths, others []string
	name, kguard  string
	cluster       cluster.Cluster
	keep          func([]kubeconfig.Entry) error
	kept          []kubeconfig.Entry
}

// step takes an entry out of a file or, if it has no kind, puts the placeholder in place of the current context of this name.
type step struct {
	path string
	kind kubeconfig.Kind
	name string
}

// byFile cuts items into runs that are in the same file, each of which can be one write.
func byFile[T any](items []T, path func(T) string) (runs [][]T) {
	for i, item := range items {
		if i == 0 || path(items[i-1]) != path(item) {
			runs = append(runs, nil)
		}
		runs[len(runs)-1] = append(runs[len(runs)-1], item)
	}
	return runs
}

// plan lists what is left to do, with the file that is open, if any, as that document has it.
//
// The order makes it safe to stop anywhere. Current contexts go first, and later files before earlier ones, so that
// nothing surfaces half-way. Users go before the contexts, and those before the cluster, by which they are found again.
func (r *removal) plan(open *kubeconfig.Document) ([]step, error) {
	list, err := kubeconfig.ReadFiles(r.paths)
	if err != nil {
		return nil, err
	}
	others, err := kubeconfig.ReadFiles(slices.DeleteFunc(slices.Clone(r.others), func(path string) bool { return safefile.Includes(r.paths, path) }))
	if err != nil {
		return nil, err
	}
	if open != nil {
		if i := list.Index(open.Path); i >= 0 {
			list[i].Config = open.Config
		}
	}
	home := list.Definer(kubeconfig.KindCluster, r.name)
	if home < 0 || !list[home].Has(r.name, r.cluster) {
		return nil, fmt.Errorf("cluster %q: %w", r.name, ErrChanged)
	}

	contexts := r.contexts(list, home)
	steps := slices.Concat(r.currents(list), r.users(list, others, contexts), contexts)
	if !borrows(others, kubeconfig.KindCluster, r.name) {
		steps = append(steps, step{list[home].Path, kubeconfig.KindCluster, r.name})
	}
	return steps, nil
}

// currents finds each current-context that leads to the cluster.
func (r *removal) currents(list kubeconfig.Files) (steps []step) {
	for _, f := range slices.Backward(list) {
		current := f.Config.CurrentContext
		if i := list.Definer(kubeconfig.KindContext, current); i >= 0 && list[i].Config.Contexts[current].Cluster == r.name {
			steps = append(steps, step{path: f.Path, name: current})
		}
	}
	return steps
}

// contexts finds those that refer to the cluster, and those that would surface in their place and do too.
// A later file with its own cluster of that name keeps the contexts that were meant for that one.
func (r *removal) contexts(list kubeconfig.Files, home int) (steps []step) {
	server := list[home].Config.Clusters[r.name].Server
	shadowed, stays := map[string]bool{}, map[string]bool{}
	for i, f := range list {
		var here []step
		own := f.Config.Clusters[r.name]
		for _, name := range slices.Sorted(maps.Keys(f.Config.Contexts)) {
			meantForOwn := i != home && own != nil && (shadowed[name] || own.Server != server)
			stays[name] = stays[name] || meantForOwn || f.Config.Contexts[name].Cluster != r.name
			if shadowed[name] = true; !stays[name] {
				here = append(here, step{f.Path, kubeconfig.KindContext, name})
			}
		}
		steps = append(here, steps...)
	}
	return steps
}

// users finds the users of these contexts that no other context needs.
func (r *removal) users(list, others kubeconfig.Files, contexts []step) (steps []step) {
	users := map[string]bool{}
	for _, s := range contexts {
		users[list[list.Index(s.path)].Config.Contexts[s.name].AuthInfo] = true
	}
	for i, f := range list {
		for name, context := range f.Config.Contexts {
			if !users[context.AuthInfo] || slices.Contains(contexts, step{f.Path, kubeconfig.KindContext, name}) {
				continue
			}
			// A context that is about to surface is better off with its own file's user.
			surfaces := context.Cluster == r.name || list.Definer(kubeconfig.KindContext, name) != i
			if !surfaces || !f.Defines(kubeconfig.KindUser, context.AuthInfo) || list.Definer(kubeconfig.KindUser, context.AuthInfo) == i {
				delete(users, context.AuthInfo)
			}
		}
	}
	for i, f := range slices.Backward(list) {
		for _, name := range slices.Sorted(maps.Keys(users)) {
			if list.Definer(kubeconfig.KindUser, name) == i && !borrows(others, kubeconfig.KindUser, name) {
				steps = append(steps, step{f.Path, kubeconfig.KindUser, name})
				if holder := f.Holder(name); holder != "" && !without(f, users).NeededUsers()[holder] && !borrows(others, kubeconfig.KindUser, holder) {
					steps = append(steps, step{f.Path, kubeconfig.KindUser, holder})
				}
			}
		}
	}
	return steps
}

// without returns what a file would mean without these users.
func without(f kubeconfig.File, users map[string]bool) kubeconfig.File {
	f.Config = new(*f.Config)
	f.Config.AuthInfos = maps.Clone(f.Config.AuthInfos)
	maps.DeleteFunc(f.Config.AuthInfos, func(name string, _ *clientcmdapi.AuthInfo) bool { return users[name] })
	return f
}

// borrows reports whether one of the files refers to a cluster or a user which it does not define.
func borrows(list kubeconfig.Files, kind kubeconfig.Kind, name string) bool {
	for _, f := range list {
		refers := kind == kubeconfig.KindUser && f.NeededUsers()[name]
		for _, context := range f.Config.Contexts {
			refers = refers || kind == kubeconfig.KindCluster && context.Cluster == name
		}
		if refers && !f.Defines(kind, name) {
			return true
		}
	}
	return false
}

// apply plans afresh, because other programs write too, and takes the steps in d that are of the kinds in write.
// The write that removes the cluster also takes what else has come to refer to it in that file.
func (r *removal) apply(d *kubeconfig.Document, write []step) (taken []kubeconfig.Entry, err error) {
	steps, err := r.plan(d)
	if err != nil {
		return nil, err
	}
	for _, s := range steps {
		due := slices.ContainsFunc(write, func(w step) bool { return w.kind == s.kind || w.kind == kubeconfig.KindCluster })
		switch {
		case s.path != d.Path || !due:
		case s.kind != "" && !d.Defines(s.kind, s.name): // a holder that two of the users had
		case s.kind == "":
			err = errors.Join(err, guard.LeavePlaceholder(d, r.kguard))
		default:
			taken = append(taken, d.Take(s.kind, s.name))
		}
	}
	guard.DropPlaceholder(d)
	return taken, err
}

func (r *removal) save(entries []kubeconfig.Entry) error {
	if !slices.ContainsFunc(entries, func(e kubeconfig.Entry) bool { return !slices.Contains(r.kept, e) }) {
		return nil
	}
	r.kept = append(r.kept, entries...)
	return r.keep(slices.Clone(entries))
}

// rollBack undoes the writes to other files when the cluster turns out to have changed.
func (r *removal) rollBack(done []step, removed []kubeconfig.Entry) error {
	if _, _, err := putBack(nil, removed); err != nil {
		return err
	}
	var current []string
	for _, s := range done {
		if s.kind == "" {
			current = append(current, s.name)
		}
	}
	return guard.ReinstateAll(r.paths, current)
}
