package evidence

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"kguard/internal/cluster"
	"kguard/internal/kubeconfig"
	"kguard/internal/route"
	"kguard/internal/store/safefile"
	"kguard/internal/terraform"
	"kguard/internal/token/issuer"
	"kguard/internal/verdict"
)

// Kubeconfigs is every kubeconfig that the user is known to have. A large one is parsed only when it has changed.
type Kubeconfigs struct {
	setup Setup
	// Lists reads the files that the environment names and those that install
	// covered. With an error it still returns what could be read.
	Lists   func() (Lists, error)
	indexes map[string]*kubeconfig.Index
	// runnable says of each kguard that entries name whether it can be run.
	runnable map[string]bool
}

// Lists are the user's lists of files.
type Lists struct {
	// Main is what kubectl reads.
	Main *kubeconfig.Index
	// Provider is what KUBE_CONFIG_PATH gives Terraform's providers, if that is other files.
	Provider *kubeconfig.Index

	paths    [][]string
	contexts []verdict.Context
}

func newKubeconfigs(setup Setup) *Kubeconfigs {
	k := &Kubeconfigs{setup: setup, runnable: map[string]bool{}}
	k.forget()
	return k
}

func (k *Kubeconfigs) forget() {
	k.indexes, k.Lists = map[string]*kubeconfig.Index{}, sync.OnceValues(k.load)
}

func (k *Kubeconfigs) load() (all Lists, err error) {
	add := func(paths []string, shownAs string) (*kubeconfig.Index, error) {
		index, err := k.index(paths)
		if err != nil {
			return nil, err
		}
		all.paths = append(all.paths, paths)
		for _, c := range index.Contexts {
			if c.Pruned == "" {
				all.contexts = append(all.contexts, verdict.Context{Name: c.Name, Cluster: c.Cluster, Current: c.Current, Kubeconfig: shownAs})
			}
		}
		return index, nil
	}
	var providerErr error
	main, provider := kubeconfig.Paths(k.setup.Kubeconfig), kubeconfig.ProviderPaths()
	all.Main, err = add(main, k.setup.Kubeconfig)
	if len(provider) > 0 && !safefile.SameFiles(main, provider) {
		all.Provider, providerErr = add(provider, provider[0])
	}
	// A file that this client may not even use is no reason to deny it a token.
	covered, _ := k.setup.Store.Covered()
	for _, path := range covered {
		if !safefile.Includes(slices.Concat(main, provider), path) {
			_, _ = add([]string{path}, path)
		}
	}
	return all, cmp.Or(err, providerErr)
}

func (k *Kubeconfigs) index(paths []string) (index *kubeconfig.Index, err error) {
	if k.setup.NoKubeconfig {
		return &kubeconfig.Index{}, nil
	}
	key := strings.Join(paths, "\x00")
	if k.indexes[key] == nil {
		k.indexes[key], err = kubeconfig.CachedIndex(paths)
	}
	return k.indexes[key], err
}

// Contexts returns the contexts of all the lists.
func (k *Kubeconfigs) Contexts() []verdict.Context {
	all, _ := k.Lists()
	return all.contexts
}

// Entries returns those contexts with their guards.
func (k *Kubeconfigs) Entries() (entries []kubeconfig.Context) {
	for _, w := range k.ways() {
		entries = append(entries, w.Context)
	}
	return entries
}

// Running returns the context by which a client has come to run a command, if the guarded ones that run it are all for one cluster.
func (k *Kubeconfigs) Running(command issuer.Command) (context kubeconfig.Context, ok bool) {
	for _, c := range k.Entries() {
		if c.Guard.Program == "" || !command.Runs(c.Issuer) {
			continue
		}
		if ok && !cluster.Same(c.Cluster, context.Cluster) {
			return context, false
		}
		context, ok = c, true
	}
	return context, ok
}

// A way is a context with its credential, which an index leaves out.
type way struct {
	kubeconfig.Context
	files *kubeconfig.Config
}

// ways reads the user's lists whole. A file that only a root's code names is not among them,
// so a repository has no say in which program runs or where AWS is asked.
func (k *Kubeconfigs) ways() (ways []way) {
	all, _ := k.Lists()
	for _, paths := range all.paths {
		if files, err := kubeconfig.Load(paths); err == nil {
			for _, c := range files.Contexts() {
				ways = append(ways, way{c, files})
			}
		}
	}
	return ways
}

// Paths returns where the files that a route reads are, and whether they are safe to open.
func Paths(root *terraform.Root, named []string) (paths []string, ok bool) {
	for _, path := range named {
		path = safefile.ExpandHome(path)
		if !filepath.IsAbs(path) {
			path = filepath.Join(root.Dir, path)
		}
		// The code may choose this path, and could name a pipe or the terminal.
		if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() && path != os.DevNull {
			return nil, false
		}
		paths = append(paths, path)
	}
	return paths, true
}

// ofRoute reads a list of files as a run in root would.
func (k *Kubeconfigs) ofRoute(root *terraform.Root, named []string) (list route.Kubeconfig, ok bool) {
	paths, ok := Paths(root, named)
	index, err := k.index(paths)
	if !ok || err != nil {
		return list, false // the provider will say so itself
	}
	list.Current = index.Current
	for _, c := range index.Contexts {
		list.Contexts = append(list.Contexts, k.entry(c))
	}
	return list, true
}

func (k *Kubeconfigs) entry(c kubeconfig.Context) route.Context {
	guarded, known := k.runnable[c.Guard.Program]
	if !known {
		guarded = c.Unguarded() == ""
		k.runnable[c.Guard.Program] = guarded
	}
	return route.Context{
		Name: c.Name, ClusterEntry: c.ClusterEntry, UserEntry: c.UserEntry, Cluster: c.Cluster, Pruned: c.Pruned,
		Credential: c.Credential, Guarded: guarded, Signs: c.Issuer.Cluster, Proxied: c.ProxyURL != "",
	}
}

// shown returns what --kubeconfig must say for a file, which is nothing for the one that kubectl reads.
func (k *Kubeconfigs) shown(root *terraform.Root, named string) string {
	paths, _ := Paths(root, []string{named})
	if len(paths) == 0 || safefile.SameFiles(paths, kubeconfig.Paths("")) {
		return ""
	}
	return paths[0]
}
