package evidence

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"

	"kguard/internal/cluster"
	"kguard/internal/kubeconfig"
	"kguard/internal/safefile"
	"kguard/internal/terraform"
	"kguard/internal/terraform/eval"
	"kguard/internal/verdict"
)

// Declared implements verdict.IntentEvidence.
func (e *Evidence) Declared() (verdict.Declared, error) { return e.declared() }

func (e *Evidence) loadConfiguration() (*eval.Config, error) {
	root, err := e.located()
	if root == nil {
		return nil, err
	}
	return root.Configuration()
}

func (e *Evidence) readDeclared() (verdict.Declared, error) {
	summary, err := e.summary()
	d := verdict.Declared{Creates: summary.Creates, Reads: summary.Reads}
	for _, connection := range summary.Connections {
		d.Providers = append(d.Providers, e.Provider(connection))
	}
	return d, err
}

func (e *Evidence) readSummary() (terraform.Summary, error) {
	root, err := e.located()
	if root == nil {
		return terraform.Summary{}, err
	}
	if e.Cached {
		return root.CachedSummary()
	}
	config, err := e.configuration()
	if err != nil {
		return terraform.Summary{}, err
	}
	return root.Summarise(config)
}

// Provider works out which cluster a provider configuration names.
func (e *Evidence) Provider(c terraform.Settings) verdict.Provider {
	p := verdict.Provider{Type: c.Type, Address: c.Address, User: c.User, Proxied: c.Proxied, Names: true}
	paths, certain := e.ProviderKubeconfigs(c)
	own := c.Kubeconfigs.Set && certain && !slices.ContainsFunc(paths, e.isShared)
	switch {
	case c.Host.Value() != "", c.Host.Set && certain && len(paths) == 0:
		// With no kubeconfig to fall back on, even an unknown host is the target.
		p.Cluster.Server = c.Host.Value()
	case c.Context.Value() != "":
		p.Cluster = e.contextCluster(paths, c.Context.Value())
	case c.ContextCluster.Value() != "":
	case own:
		p.Cluster = e.contextCluster(paths, "")
	default:
		// A setting that is unknown may turn out to be null.
		p.Names, p.Ambient = false, certain && !c.Host.Set && !c.Context.Set && !c.ContextCluster.Set
	}
	p.Cluster.Source = p.Address
	return p
}

// ProviderKubeconfigs returns the files that a provider configuration reads, if that is certain.
func (e *Evidence) ProviderKubeconfigs(c terraform.Settings) (paths []string, certain bool) {
	named := c.Kubeconfigs
	if !named.Set {
		// The kubectl providers read the default kubeconfig unasked.
		if paths = kubeconfig.ProviderPaths(); len(paths) == 0 && c.Type == "kubectl" {
			paths = kubeconfig.Paths("")
		}
		return paths, true
	}
	root, _ := e.located()
	for _, path := range named.Values {
		if path = safefile.ExpandHome(path); !filepath.IsAbs(path) {
			path = filepath.Join(root.Dir, path)
		}
		// The code chooses this path, and could name a pipe or the terminal.
		if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() && path != os.DevNull {
			return nil, false
		}
		paths = append(paths, path)
	}
	return paths, len(paths) > 0
}

// isShared reports whether a kubeconfig is one whose current context the user
// changes for other work.
func (e *Evidence) isShared(path string) bool {
	shared := append(kubeconfig.Paths(e.Kubeconfig), safefile.ExpandHome("~/.kube/config"))
	return slices.Contains(shared, path) || safefile.Includes(shared, path)
}

// contextCluster returns the cluster of a context or, with no name, of the current one.
func (e *Evidence) contextCluster(paths []string, name string) cluster.Cluster {
	config, err := e.index(paths)
	if err != nil {
		return cluster.Cluster{} // the provider will say so itself
	}
	context, _ := config.Context(cmp.Or(name, config.Current))
	return context.Cluster
}
