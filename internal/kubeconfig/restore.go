package kubeconfig

import (
	"cmp"
	"slices"

	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
)

// Restore puts entries back into their own files, and overwrites nothing. An entry whose name its file or paths
// define now counts as restored if it means the same, and else as a conflict, as do the contexts that refer to it.
// Of two versions of one entry, the later counts. With an error, it returns what it had done by then.
func Restore(paths []string, entries []Entry) (restored, conflicts []Entry, err error) {
	list, err := readFiles(paths)
	if err != nil {
		return nil, nil, err
	}
	var parsed []parsedEntry
	for _, e := range entries {
		p, err := e.parse()
		if err != nil {
			return nil, nil, err
		}
		parsed = append(slices.DeleteFunc(parsed, func(old parsedEntry) bool {
			return old.File == e.File && old.Kind == e.Kind && old.Name == e.Name
		}), p)
	}
	// Contexts come last, when it is known whether what they refer to is back.
	order := []Kind{KindCluster, KindUser, KindContext}
	slices.SortStableFunc(parsed, func(a, b parsedEntry) int {
		return cmp.Compare(slices.Index(order, a.Kind), slices.Index(order, b.Kind))
	})

	for _, write := range byFile(parsed, func(e parsedEntry) string { return e.File }) {
		var back, refused []Entry
		if _, err := Edit(write[0].File, func(d *Document) error {
			back, refused = nil, slices.Clone(conflicts)
			for _, e := range write {
				if !slices.ContainsFunc(refused, e.refersTo) && d.restore(e, list) {
					back = append(back, e.Entry)
				} else {
					refused = append(refused, e.Entry)
				}
			}
			return nil
		}); err != nil {
			return restored, conflicts, err
		}
		restored, conflicts = append(restored, back...), refused
	}
	return restored, conflicts, nil
}

// restore adds e unless its name is taken, here or in list, and reports whether the name now means what e does.
func (d *Document) restore(e parsedEntry, list files) bool {
	definitions := files{{d.path, d.config}}
	// A file that is not in the list shares no names with it.
	if i, own := list.definer(e.Kind, e.Name), list.index(d.path); i >= 0 && own >= 0 && i != own {
		definitions = append(definitions, list[i])
	}
	definitions = slices.DeleteFunc(definitions, func(f file) bool { return !defines(f.config, e.Kind, e.Name) })
	if len(definitions) == 0 {
		d.put(e)
	}
	return !slices.ContainsFunc(definitions, func(f file) bool { return !e.sameIn(f) })
}

func (e parsedEntry) refersTo(other Entry) bool {
	context := e.alone.config.Contexts[e.Name]
	return context != nil &&
		(other.Kind == KindCluster && other.Name == context.Cluster || other.Kind == KindUser && other.Name == context.AuthInfo)
}

// sameIn reports whether f's entry of that kind and name means what e does.
func (e parsedEntry) sameIn(f file) bool {
	switch e.Kind {
	case KindContext:
		return equality.Semantic.DeepEqual(e.alone.config.Contexts[e.Name], f.config.Contexts[e.Name])
	case KindCluster:
		return equality.Semantic.DeepEqual(e.alone.resolvedCluster(e.Name), f.resolvedCluster(e.Name))
	default:
		return equality.Semantic.DeepEqual(e.alone.unguardedUser(e.Name), f.unguardedUser(e.Name))
	}
}

func (f file) resolvedCluster(name string) *clientcmdapi.Cluster {
	c := f.config.Clusters[name].DeepCopy()
	f.resolve(clientcmd.GetClusterFileReferences(c))
	return c
}

// unguardedUser returns a user without all that guarding changes.
func (f file) unguardedUser(name string) *clientcmdapi.AuthInfo {
	u := f.config.AuthInfos[name].DeepCopy()
	delete(u.Extensions, undoExtension)
	if e := u.Exec; e != nil {
		command := Unwrapped(e)
		e.Command, e.Args, e.ProvideClusterInfo = command[0], command[1:], false
	}
	f.resolve(clientcmd.GetAuthInfoFileReferences(u))
	return u
}
