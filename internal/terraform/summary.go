package terraform

import (
	"cmp"
	"os"
	"slices"

	"kguard/internal/cache"
	"kguard/internal/cluster"
	"kguard/internal/terraform/eval"
)

// Summary is all that the plugin's rules need of a configuration.
type Summary struct {
	// Creates are the clusters that it will create, and Reads those of its data sources.
	Creates, Reads []cluster.Cluster
	Connections    []Settings
}

// Summarise evaluates a configuration of the root.
func (r *Root) Summarise(config *eval.Config) (Summary, error) {
	var s Summary
	for _, resource := range config.Resources(IsCluster) {
		c := cluster.Cluster{Alias: resource.Value("name").Text(), Source: resource.Address}
		if IsEKS(resource.Type) {
			c.Name, c.Region = c.Alias, cmp.Or(resource.Value("region").Text(), resource.Provider().Value("region").Text())
		}
		if resource.Data {
			s.Reads = append(s.Reads, c)
		} else if !resource.Imported {
			s.Creates = append(s.Creates, c)
		}
	}
	for _, c := range r.Connections(config) {
		s.Connections = append(s.Connections, c.Settings())
	}
	if err := config.Err(); err != nil {
		return Summary{}, err
	}
	return s, nil
}

// CachedSummary reads the configuration only if it, or what the run was given, has changed.
func (r *Root) CachedSummary() (Summary, error) {
	inputs := r.options()
	inputs.Env = slices.Concat(r.Env.Prefixed("TF_VAR_"), r.Env.Prefixed("PWD="), r.Env.Prefixed("KUBE_"), []string{"HOME=" + os.Getenv("HOME")})
	return cache.Derive("configurations", inputs, func() (Summary, []string, error) {
		config, err := eval.Load(inputs)
		if err != nil {
			return Summary{}, nil, err
		}
		summary, err := r.Summarise(config)
		return summary, config.Files(), err
	})
}
