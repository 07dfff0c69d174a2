package evidence

import (
	"cmp"
	"slices"

	"kguard/internal/kubeconfig"
	"kguard/internal/terraform"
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

// Adrift reports whether a provider is Helm's, and follows a current context where there is none.
func (e *Evidence) Adrift(c terraform.Settings) bool {
	paths, _ := e.ProviderKubeconfigs(c)
	return c.Type == "helm" && e.Provider(c).Ambient && len(paths) > 0 && e.contextCluster(paths, "").Server == ""
}

// AdriftReleases returns the providers that are adrift, if state has any Helm release.
func (e *Evidence) AdriftReleases() (providers []string) {
	summary, _ := e.summary()
	state, _ := e.State()
	for _, c := range summary.Connections {
		if slices.ContainsFunc(state.Objects, func(o terraform.Object) bool { return o.Release != "" }) && e.Adrift(c) {
			providers = append(providers, c.Address)
		}
	}
	return providers
}
