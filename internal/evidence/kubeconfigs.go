package evidence

import (
	"cmp"
	"slices"

	"kguard/internal/kubeconfig"
	"kguard/internal/verdict"
)

// Kubeconfigs is every kubeconfig that the user is known to have.
type Kubeconfigs struct {
	// Main is what kubectl reads.
	Main *kubeconfig.Index
	// Provider is what KUBE_CONFIG_PATH gives Terraform's providers, if that is other files.
	Provider *kubeconfig.Index

	contexts []verdict.Context
	index    func(paths []string) (*kubeconfig.Index, error)
}

// Kubeconfigs reads the files that the environment names and those that install
// covered. With an error it still returns what could be read.
func (e *Evidence) Kubeconfigs() (Kubeconfigs, error) { return e.kubeconfigs() }

func (e *Evidence) loadKubeconfigs() (Kubeconfigs, error) {
	all := Kubeconfigs{index: e.index}
	var mainErr, providerErr error
	main, provider := kubeconfig.Paths(e.Kubeconfig), kubeconfig.ProviderPaths()
	all.Main, mainErr = all.load(main, e.Kubeconfig)
	sameFiles := slices.EqualFunc(main, provider, func(a, b string) bool { return kubeconfig.Includes([]string{a}, b) })
	if len(provider) > 0 && !sameFiles {
		all.Provider, providerErr = all.load(provider, provider[0])
	}
	// A file that this client may not even use is no reason to deny it a token.
	covered, _ := e.Store.Covered()
	for _, path := range covered {
		if !kubeconfig.Includes(slices.Concat(main, provider), path) {
			_, _ = all.load([]string{path}, path)
		}
	}
	return all, cmp.Or(mainErr, providerErr)
}

func (e *Evidence) index(paths []string) (*kubeconfig.Index, error) {
	if e.Cached {
		return kubeconfig.CachedIndex(paths)
	}
	return kubeconfig.LoadIndex(paths)
}

func (k *Kubeconfigs) load(paths []string, shownAs string) (*kubeconfig.Index, error) {
	config, err := k.index(paths)
	if err != nil {
		return nil, err
	}
	for _, c := range config.Contexts {
		k.contexts = append(k.contexts, verdict.Context{Name: c.Name, Cluster: c.Cluster, Current: c.Current, Kubeconfig: shownAs})
	}
	return config, nil
}

// Contexts implements verdict.Evidence.
func (e *Evidence) Contexts() []verdict.Context {
	all, _ := e.kubeconfigs()
	return all.contexts
}
