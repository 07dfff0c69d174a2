package evidence

import (
	"cmp"
	"slices"

	"kguard/internal/kubeconfig"
	"kguard/internal/safefile"
	"kguard/internal/verdict"
)

// Kubeconfigs is every kubeconfig that the user is known to have.
type Kubeconfigs struct {
	// Main is what kubectl reads.
	Main *kubeconfig.Index
	// Provider is what KUBE_CONFIG_PATH gives Terraform's providers, if that is other files.
	Provider *kubeconfig.Index

	contexts []verdict.Context
}

// Kubeconfigs reads the files that the environment names and those that install
// covered. With an error it still returns what could be read.
func (e *Evidence) Kubeconfigs() (Kubeconfigs, error) { return e.kubeconfigs() }

func (e *Evidence) loadKubeconfigs() (Kubeconfigs, error) {
	var all Kubeconfigs
	var mainErr, providerErr error
	main, provider := kubeconfig.Paths(e.Kubeconfig), kubeconfig.ProviderPaths()
	all.Main, mainErr = e.load(&all, main, e.Kubeconfig)
	if len(provider) > 0 && !safefile.SameFiles(main, provider) {
		all.Provider, providerErr = e.load(&all, provider, provider[0])
	}
	// A file that this client may not even use is no reason to deny it a token.
	covered, _ := e.Store.Covered()
	for _, path := range covered {
		if !safefile.Includes(slices.Concat(main, provider), path) {
			_, _ = e.load(&all, []string{path}, path)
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

func (e *Evidence) load(k *Kubeconfigs, paths []string, shownAs string) (*kubeconfig.Index, error) {
	config, err := e.index(paths)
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
