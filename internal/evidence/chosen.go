package evidence

import (
	"cmp"

	"kguard/internal/kubeconfig"
)

// Chosen is a context that a provider block leads to by its own config_path or config_context.
type Chosen struct {
	Provider string
	Paths    []string
	Context  kubeconfig.Context
}

// ChosenContexts returns those of the root's providers that have resources, where that is certain.
func (e *Evidence) ChosenContexts() (chosen []Chosen) {
	summary, _ := e.summary() // the rules say so, where they need a configuration that cannot be read
	for _, c := range summary.Connections {
		paths, certain := e.ProviderKubeconfigs(c)
		own := c.Kubeconfigs.Set || c.Context.Set
		if !own || !certain || len(paths) == 0 || c.Host.Set || c.ContextCluster.Set || c.Context.Set && c.Context.Value() == "" {
			continue
		}
		files, err := e.index(paths)
		if err != nil {
			continue
		}
		if context, ok := files.Context(cmp.Or(c.Context.Value(), files.Current)); ok {
			// The code chooses this file, so its entry gets no say in where AWS is asked.
			context.Issuer.Env = context.Issuer.Env.Prefixed("AWS_PROFILE=")
			chosen = append(chosen, Chosen{Provider: c.Address, Paths: paths, Context: context})
		}
	}
	return chosen
}
