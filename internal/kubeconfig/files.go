package kubeconfig

import (
	"bytes"
	"fmt"
	"maps"
	"path/filepath"
	"slices"

	"kguard/internal/cluster"
	"kguard/internal/store/safefile"
	"kguard/internal/token/issuer"

	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
)

// File is what one kubeconfig means by itself.
type File struct {
	Path   string
	Config *clientcmdapi.Config
}

// Defines reports whether the file has that entry.
func (f File) Defines(kind Kind, name string) bool {
	switch kind {
	case KindContext:
		return f.Config.Contexts[name] != nil
	case KindCluster:
		return f.Config.Clusters[name] != nil
	}
	return f.Config.AuthInfos[name] != nil
}

// Names returns the names of the entries of one kind, sorted.
func (f File) Names(kind Kind) []string {
	switch kind {
	case KindContext:
		return slices.Sorted(maps.Keys(f.Config.Contexts))
	case KindCluster:
		return slices.Sorted(maps.Keys(f.Config.Clusters))
	}
	return slices.Sorted(maps.Keys(f.Config.AuthInfos))
}

// Pruned returns the context that the file's placeholder stands in for, or "" if it has none.
func (f File) Pruned() string { return prunedBy(f.Config.AuthInfos[Placeholder]) }

// Files is a list of kubeconfigs before it is merged, so that it still has the definitions that earlier files shadow.
type Files []File

// ReadFiles reads each file once, by an absolute path, however many names paths has for it.
// It waits for a writer to finish, and takes a file that is missing for an empty one. A file among open is taken as it is there.
func ReadFiles(paths []string, open ...File) (Files, error) {
	var list Files
	for _, path := range paths {
		path, err := filepath.Abs(path)
		if err != nil {
			return nil, fmt.Errorf("kubeconfig: %w", err)
		}
		if list.Index(path) >= 0 {
			continue
		}
		if i := Files(open).Index(path); i >= 0 {
			list = append(list, File{path, open[i].Config})
			continue
		}
		data, err := safefile.ReadWhole(path, maxFile)
		if err != nil {
			return nil, fmt.Errorf("kubeconfig: %w", err)
		}
		config, err := parse(path, data)
		if err != nil {
			return nil, err
		}
		list = append(list, File{path, config})
	}
	return list, nil
}

// Index finds a file under any name. It goes by symlinks, because an edit changes the inode.
func (list Files) Index(path string) int {
	target, err := safefile.FollowLinks(path)
	return slices.IndexFunc(list, func(f File) bool {
		other, _ := safefile.FollowLinks(f.Path)
		return f.Path == path || err == nil && other == target
	})
}

// Definer returns the index of the file whose definition of name is in force, or -1.
func (list Files) Definer(kind Kind, name string) int {
	return slices.IndexFunc(list, func(f File) bool { return f.Defines(kind, name) })
}

// resolve makes the paths in one of the file's entries absolute, as clients do.
func (f File) resolve(refs []*string) {
	_ = clientcmd.ResolvePaths(refs, filepath.Dir(f.Path)) // it only joins paths
}

func (f File) resolvedCluster(name string) *clientcmdapi.Cluster {
	c := f.Config.Clusters[name].DeepCopy()
	f.resolve(clientcmd.GetClusterFileReferences(c))
	return c
}

// unguardedUser returns a user without all that guarding changes.
func (f File) unguardedUser(name string) *clientcmdapi.AuthInfo {
	u := f.Config.AuthInfos[name].DeepCopy()
	if e := u.Exec; e != nil {
		command := Unwrapped(u)
		e.Command, e.Args, e.ProvideClusterInfo = command[0], command[1:], false
	}
	delete(u.Extensions, GuardExtension)
	f.resolve(clientcmd.GetAuthInfoFileReferences(u))
	return u
}

// Has reports whether the cluster entry called name has c's server and CA.
func (f File) Has(name string, c cluster.Cluster) bool {
	now := describe(name, f.resolvedCluster(name), issuer.Command{})
	return now.URL().String() == c.URL().String() && bytes.Equal(now.CA, c.CA)
}
