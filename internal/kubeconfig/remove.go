package kubeconfig

import (
	"bytes"
	"errors"
	"fmt"
	"maps"
	"slices"

	"kguard/internal/cluster"
	"kguard/internal/token"
)

// ErrChanged means that a cluster entry is no longer the one that was judged, or is gone.
var ErrChanged = errors.New("its entry has changed since it was checked")

// Remove takes out of paths the cluster entry called name, the contexts that refer to it, and their users
// that nothing else needs. It leaves no other cluster current in its place, and returns what it removed.
//
// A cluster or user stays if a context in others, which are not edited, refers to it without defining it.
// It fails with ErrChanged unless the entry has c's server and CA. keep gets every entry before it leaves
// its file: all of them at first, and later any that another program has changed or added meanwhile.
func Remove(paths, others []string, name string, c cluster.Cluster, keep func([]Entry) error) ([]Entry, error) {
	r := removal{paths: paths, others: others, name: name, cluster: c, keep: keep}
	steps, err := r.plan(nil)
	if err != nil {
		return nil, err
	}
	writes := byFile(steps, func(s step) string { return s.path })

	var all []Entry
	for _, write := range writes {
		if err := Preview(write[0].path, func(d *Document) error {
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

	var removed []Entry
	for i, write := range writes {
		var taken []Entry
		_, err := Edit(write[0].path, func(d *Document) (err error) {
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
	name          string
	cluster       cluster.Cluster
	keep          func([]Entry) error
	kept          []Entry
}

// step takes an entry out of a file or, if it has no kind, clears the current-context that has this name.
type step struct {
	path string
	kind Kind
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
func (r *removal) plan(open *Document) ([]step, error) {
	list, err := readFiles(r.paths)
	if err != nil {
		return nil, err
	}
	others, err := readFiles(slices.DeleteFunc(slices.Clone(r.others), func(path string) bool { return Includes(r.paths, path) }))
	if err != nil {
		return nil, err
	}
	if open != nil {
		if i := list.index(open.path); i >= 0 {
			list[i].config = open.loaded
		}
	}
	home := list.definer(KindCluster, r.name)
	if home < 0 || !list[home].has(r.name, r.cluster) {
		return nil, fmt.Errorf("cluster %q: %w", r.name, ErrChanged)
	}

	contexts := r.contexts(list, home)
	steps := slices.Concat(r.currents(list), r.users(list, others, contexts), contexts)
	if !others.borrow(KindCluster, r.name) {
		steps = append(steps, step{list[home].path, KindCluster, r.name})
	}
	return steps, nil
}

// has reports whether the cluster entry called name has c's server and CA.
func (f file) has(name string, c cluster.Cluster) bool {
	now := describe(name, f.resolvedCluster(name), token.Command{})
	return now.URL().String() == c.URL().String() && bytes.Equal(now.CA, c.CA)
}

// currents clears each current-context that leads to the cluster. If the one in force does, it clears all.
func (r *removal) currents(list files) (steps []step) {
	leads := func(context string) bool {
		i := list.definer(KindContext, context)
		return i >= 0 && list[i].config.Contexts[context].Cluster == r.name
	}
	first := slices.IndexFunc(list, func(f file) bool { return f.config.CurrentContext != "" })
	for _, f := range slices.Backward(list) {
		if current := f.config.CurrentContext; current != "" && (leads(current) || leads(list[first].config.CurrentContext)) {
			steps = append(steps, step{path: f.path, name: current})
		}
	}
	return steps
}

// contexts finds those that refer to the cluster, and those that would surface in their place and do too.
// A later file with its own cluster of that name keeps the contexts that were meant for that one.
func (r *removal) contexts(list files, home int) (steps []step) {
	server := list[home].config.Clusters[r.name].Server
	shadowed, stays := map[string]bool{}, map[string]bool{}
	for i, f := range list {
		var here []step
		own := f.config.Clusters[r.name]
		for _, name := range slices.Sorted(maps.Keys(f.config.Contexts)) {
			meantForOwn := i != home && own != nil && (shadowed[name] || own.Server != server)
			stays[name] = stays[name] || meantForOwn || f.config.Contexts[name].Cluster != r.name
			if shadowed[name] = true; !stays[name] {
				here = append(here, step{f.path, KindContext, name})
			}
		}
		steps = append(here, steps...)
	}
	return steps
}

// users finds the users of these contexts that no other context needs.
func (r *removal) users(list, others files, contexts []step) (steps []step) {
	users := map[string]bool{}
	for _, s := range contexts {
		users[list[list.index(s.path)].config.Contexts[s.name].AuthInfo] = true
	}
	for i, f := range list {
		for name, context := range f.config.Contexts {
			if !users[context.AuthInfo] || slices.Contains(contexts, step{f.path, KindContext, name}) {
				continue
			}
			// A context that is about to surface is better off with its own file's user.
			surfaces := context.Cluster == r.name || list.definer(KindContext, name) != i
			if !surfaces || !defines(f.config, KindUser, context.AuthInfo) || list.definer(KindUser, context.AuthInfo) == i {
				delete(users, context.AuthInfo)
			}
		}
	}
	for i, f := range slices.Backward(list) {
		for _, name := range slices.Sorted(maps.Keys(users)) {
			if list.definer(KindUser, name) == i && !others.borrow(KindUser, name) {
				steps = append(steps, step{f.path, KindUser, name})
			}
		}
	}
	return steps
}

// borrow reports whether one of the files has a context that refers to an entry which that file does not define.
func (list files) borrow(kind Kind, name string) bool {
	for _, f := range list {
		for _, context := range f.config.Contexts {
			refers := kind == KindCluster && context.Cluster == name || kind == KindUser && context.AuthInfo == name
			if refers && !defines(f.config, kind, name) {
				return true
			}
		}
	}
	return false
}

// apply plans afresh, because other programs write too, and takes the steps in d that are of the kinds in write.
// The write that removes the cluster also takes what else has come to refer to it in that file.
func (r *removal) apply(d *Document, write []step) (taken []Entry, err error) {
	steps, err := r.plan(d)
	if err != nil {
		return nil, err
	}
	for _, s := range steps {
		due := slices.ContainsFunc(write, func(w step) bool { return w.kind == s.kind || w.kind == KindCluster })
		switch {
		case s.path != d.path || !due:
		case s.kind == "":
			d.setCurrentContext("")
		default:
			taken = append(taken, d.take(s.kind, s.name))
		}
	}
	return taken, d.err
}

func (r *removal) save(entries []Entry) error {
	if !slices.ContainsFunc(entries, func(e Entry) bool { return !slices.Contains(r.kept, e) }) {
		return nil
	}
	r.kept = append(r.kept, entries...)
	return r.keep(slices.Clone(entries))
}

// rollBack undoes the writes to other files when the cluster turns out to have changed.
func (r *removal) rollBack(done []step, removed []Entry) error {
	if _, _, err := Restore(nil, removed); err != nil {
		return err
	}
	for _, s := range slices.Backward(done) {
		if s.kind != "" {
			continue
		}
		if _, err := Edit(s.path, func(d *Document) error {
			if d.config.CurrentContext == "" {
				d.setCurrentContext(s.name)
			}
			return nil
		}); err != nil {
			return err
		}
	}
	return nil
}
