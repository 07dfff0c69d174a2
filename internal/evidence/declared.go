package evidence

import (
	"cmp"
	"path/filepath"
	"slices"

	"kguard/internal/cluster"
	"kguard/internal/kubeconfig"
	"kguard/internal/terraform"
	"kguard/internal/terraform/module"
	"kguard/internal/verdict"
)

// Declared implements verdict.IntentEvidence.
func (e *Evidence) Declared() (verdict.Declared, error) { return e.declared() }

func (e *Evidence) loadConfiguration() (*module.Config, error) {
	root, err := e.located()
	if root == nil {
		return nil, err
	}
	return root.Configuration()
}

func (e *Evidence) readDeclared() (verdict.Declared, error) {
	var d verdict.Declared
	config, err := e.configuration()
	if config == nil {
		return d, err
	}
	for _, r := range config.Resources(terraform.IsCluster) {
		c := cluster.Cluster{Alias: r.Value("name").Text(), Source: r.Address}
		if terraform.IsEKS(r.Type) {
			c.Name, c.Region = c.Alias, cmp.Or(r.Value("region").Text(), r.Provider().Value("region").Text())
		}
		if r.Data {
			d.Reads = append(d.Reads, c)
		} else if !r.Imported {
			d.Creates = append(d.Creates, c)
		}
	}
	root, _ := e.located()
	for _, connection := range root.Connections(config) {
		d.Providers = append(d.Providers, e.Provider(connection))
	}
	return d, nil
}

// Provider works out which cluster a provider configuration names.
func (e *Evidence) Provider(c terraform.Connection) verdict.Provider {
	p := verdict.Provider{Type: c.Provider.Type, Address: c.Provider.Address, Proxied: c.Proxy().Set, Names: true}
	paths, certain := e.ProviderKubeconfigs(c)
	own := c.Kubeconfigs().Set && certain && !slices.ContainsFunc(paths, e.isShared)
	switch {
	case c.Host().Value() != "", c.Host().Set && certain && len(paths) == 0:
		// With no kubeconfig to fall back on, even an unknown host is the target.
		p.Cluster.Server = c.Host().Value()
	case c.Context().Value() != "":
		p.Cluster = contextCluster(paths, func(*kubeconfig.Config) string { return c.Context().Value() })
	case c.ContextCluster().Value() != "":
	case own:
		p.Cluster = contextCluster(paths, (*kubeconfig.Config).CurrentContext)
	default:
		// A setting that is unknown may turn out to be null.
		p.Names, p.Ambient = false, certain && !c.Host().Set && !c.Context().Set && !c.ContextCluster().Set
	}
	if p.Cluster.Source = p.Address; len(c.Users) > 0 {
		p.User = c.Users[0].Address
	}
	return p
}

// ProviderKubeconfigs returns the files that a provider configuration reads, if that is certain.
func (e *Evidence) ProviderKubeconfigs(c terraform.Connection) (paths []string, certain bool) {
	named := c.Kubeconfigs()
	if !named.Set {
		// The kubectl providers read the default kubeconfig unasked.
		if paths = kubeconfig.ProviderPaths(); len(paths) == 0 && c.Provider.Type == "kubectl" {
			paths = kubeconfig.Paths("")
		}
		return paths, true
	}
	root, _ := e.located()
	for _, path := range named.Values {
		if path = kubeconfig.ExpandHome(path); !filepath.IsAbs(path) {
			path = filepath.Join(root.Dir, path)
		}
		paths = append(paths, path)
	}
	return paths, len(paths) > 0
}

// isShared reports whether a kubeconfig is one whose current context the user
// changes for other work.
func (e *Evidence) isShared(path string) bool {
	shared := append(kubeconfig.Paths(e.Kubeconfig), kubeconfig.ExpandHome("~/.kube/config"))
	return slices.Contains(shared, path) || kubeconfig.Includes(shared, path)
}

func contextCluster(paths []string, name func(*kubeconfig.Config) string) cluster.Cluster {
	config, err := kubeconfig.Load(paths)
	if err != nil {
		return cluster.Cluster{} // the provider will say so itself
	}
	context, _ := config.Context(name(config))
	return context.Cluster
}
