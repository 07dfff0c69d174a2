package kubeconfig

import (
	"maps"
	"slices"

	"kguard/internal/cluster"
	"kguard/internal/token/issuer"
)

// ClusterEntry is a cluster entry with the contexts that refer to it.
type ClusterEntry struct {
	Name string
	// Cluster is as the first of Contexts that knows its EKS name describes it, else as the first does.
	Cluster  cluster.Cluster
	ProxyURL string
	Insecure bool
	Contexts []Context
}

// Clusters returns every cluster entry but the placeholder's, sorted by name, also those that no context uses.
func (c *Config) Clusters() []ClusterEntry {
	contexts := map[string][]Context{}
	for _, context := range c.Contexts() {
		contexts[context.ClusterEntry] = append(contexts[context.ClusterEntry], context)
	}
	clusters := make([]ClusterEntry, 0, len(c.merged.Clusters))
	for _, name := range slices.Sorted(maps.Keys(c.merged.Clusters)) {
		if name == Placeholder {
			continue
		}
		entry := c.merged.Clusters[name]
		e := ClusterEntry{Name: name, ProxyURL: entry.ProxyURL, Insecure: entry.InsecureSkipTLSVerify, Contexts: contexts[name]}
		if len(e.Contexts) == 0 {
			e.Cluster = describe(name, entry, issuer.Command{})
			e.Cluster.Alias = name
		} else {
			named := slices.IndexFunc(e.Contexts, func(c Context) bool { return c.Cluster.Name != "" })
			e.Cluster = e.Contexts[max(named, 0)].Cluster
		}
		clusters = append(clusters, e)
	}
	return clusters
}
