package prune

import (
	"cmp"
	"slices"

	"kguard/internal/kubeconfig"
	"kguard/internal/kubeconfig/guard"
)

// putBack puts entries back into their own files, and overwrites nothing. An entry whose name its file or paths
// define now counts as restored if it means the same, and else as a conflict, as do the contexts that refer to it.
// Of two versions of one entry, the later counts. With an error, it returns what it had done by then.
func putBack(paths []string, entries []kubeconfig.Entry) (restored, conflicts []kubeconfig.Entry, err error) {
	list, err := kubeconfig.ReadFiles(paths)
	if err != nil {
		return nil, nil, err
	}
	var parsed []kubeconfig.Parsed
	for _, e := range entries {
		p, err := e.Parse()
		if err != nil {
			return nil, nil, err
		}
		parsed = append(slices.DeleteFunc(parsed, func(old kubeconfig.Parsed) bool { return sameEntry(old.Entry, e) }), p)
	}
	// Contexts come last, when it is known whether what they refer to is back.
	order := []kubeconfig.Kind{kubeconfig.KindCluster, kubeconfig.KindUser, kubeconfig.KindContext}
	slices.SortStableFunc(parsed, func(a, b kubeconfig.Parsed) int {
		return cmp.Compare(slices.Index(order, a.Kind), slices.Index(order, b.Kind))
	})

	for _, write := range byFile(parsed) {
		var back, refused []kubeconfig.Entry
		if _, err := kubeconfig.Edit(write[0].File, func(d *kubeconfig.Document) error {
			back, refused = nil, slices.Clone(conflicts)
			for _, e := range write {
				if !slices.ContainsFunc(refused, func(other kubeconfig.Entry) bool { return refersTo(e, other) }) && restore(d, e, list) {
					back = append(back, e.Entry)
				} else {
					refused = append(refused, e.Entry)
				}
			}
			guard.Reinstate(d, Names(back, kubeconfig.KindContext))
			return nil
		}); err != nil {
			return restored, conflicts, err
		}
		restored, conflicts = append(restored, back...), refused
	}
	return restored, conflicts, nil
}

// byFile cuts entries into runs that are in the same file, each of which can be one write.
func byFile(entries []kubeconfig.Parsed) (runs [][]kubeconfig.Parsed) {
	for i, e := range entries {
		if i == 0 || entries[i-1].File != e.File {
			runs = append(runs, nil)
		}
		runs[len(runs)-1] = append(runs[len(runs)-1], e)
	}
	return runs
}

// restore adds e unless its name is taken, here or in list, and reports whether the name now means what e does.
func restore(d *kubeconfig.Document, e kubeconfig.Parsed, list kubeconfig.Files) bool {
	definitions := kubeconfig.Files{d.File}
	// A file that is not in the list shares no names with it.
	if i, own := list.Definer(e.Kind, e.Name), list.Index(d.Path); i >= 0 && own >= 0 && i != own {
		definitions = append(definitions, list[i])
	}
	definitions = slices.DeleteFunc(definitions, func(f kubeconfig.File) bool { return !f.Defines(e.Kind, e.Name) })
	if len(definitions) == 0 {
		d.Put(e)
	}
	return !slices.ContainsFunc(definitions, func(f kubeconfig.File) bool { return !e.SameIn(f) })
}

// refersTo reports whether e is of no use without other: a context's cluster or user, or the user of a holder.
func refersTo(e kubeconfig.Parsed, other kubeconfig.Entry) bool {
	if e.Kind == kubeconfig.KindUser && other.Kind == kubeconfig.KindUser && e.File == other.File {
		user, err := other.Parse()
		return err == nil && kubeconfig.HolderOf(user.Alone.Config.AuthInfos[other.Name]) == e.Name
	}
	context := e.Alone.Config.Contexts[e.Name]
	return context != nil &&
		(other.Kind == kubeconfig.KindCluster && other.Name == context.Cluster || other.Kind == kubeconfig.KindUser && other.Name == context.AuthInfo)
}
