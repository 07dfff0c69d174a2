package route

import (
	"maps"
	"slices"

	"kguard/internal/cluster"
)

// A provider reads the file that its code names, so a first file in KUBECONFIG does not steer it.
// Only a variable such as KUBE_CTX does, and that reaches every provider of the root at once.

// Steering is the variables that take a root's providers to a cluster.
type Steering struct {
	// Contexts has the context's name for each variable.
	Contexts map[string]string
	// Blank, if it is set, is a variable that must name a kubeconfig which has KUBE_CTX's context and nothing
	// in it. A kubernetes provider with no kubeconfig fails if that context is not found.
	Blank string
}

// Steer returns the variables that take providers from the current context to a cluster, by the context called
// name if they have it. It sets none unless every route is meant for that cluster, and none that would break a provider.
func (s Survey) Steer(to cluster.Cluster, name string) Steering {
	s = s.Indexed()
	steering, takers := Steering{Contexts: map[string]string{}}, map[string][]Settings{}
	for _, c := range s.configured() {
		p, r := c.provider(), s.Route(c)
		chooses := r.Choice == ByCode || r.Choice == Uncertain
		if chooses && !cluster.Same(r.Target, to) || p.VariablesWin && c.Context.Set {
			return Steering{}
		}
		if p.Context.Variable != "" && !c.Context.Set {
			takers[p.Context.Variable] = append(takers[p.Context.Variable], c)
		}
	}
	for _, variable := range slices.Sorted(maps.Keys(takers)) {
		context, ok := s.sharedContext(takers[variable], to, name)
		if ok && slices.ContainsFunc(takers[variable], func(c Settings) bool { return c.provider().FindsContext && !s.files(c.provider(), c).Set }) {
			steering.Blank, ok = s.blankVariable()
		}
		if ok {
			steering.Contexts[variable] = context
		}
	}
	return steering
}

// sharedContext returns a context for the cluster that all these providers have, if any of them follows a context.
func (s Survey) sharedContext(providers []Settings, to cluster.Cluster, preferred string) (name string, ok bool) {
	var names []string
	seen, followed := false, false
	for _, c := range providers {
		files := s.files(c.provider(), c)
		if !files.Set {
			continue
		}
		var theirs []string
		k, _ := s.Kubeconfig(files.Texts) // one that cannot be read has no contexts
		for _, context := range k.Contexts {
			if cluster.Same(context.Cluster, to) && (!seen || slices.Contains(names, context.Name)) {
				theirs = append(theirs, context.Name)
			}
		}
		r := s.Route(c)
		names, seen, followed = theirs, true, followed || r.Choice != ByCode && r.Through != OwnHost
	}
	if len(names) == 0 || !followed {
		return "", false
	}
	return names[max(slices.Index(names, preferred), 0)], true
}

// blankVariable returns a variable that gives a kubeconfig only to the providers that have none, and can do with a blank one.
func (s Survey) blankVariable() (string, bool) {
	for _, variable := range []string{"KUBE_CONFIG_PATHS", "KUBE_CONFIG_PATH"} {
		with := s
		with.Getenv = func(name string) string {
			if name == variable {
				return "blank"
			}
			return s.Getenv(name)
		}
		if !slices.ContainsFunc(s.configured(), func(c Settings) bool {
			p := c.provider()
			before, after := s.files(p, c), with.files(p, c)
			needsNone := !c.Context.Set && !c.ContextCluster.Set && s.Route(c).Through != ServiceAccount
			changes := !slices.Equal(before.Texts, after.Texts) || p.VariablesWin && variable == "KUBE_CONFIG_PATH"
			return changes && (before.Set || !needsNone)
		}) {
			return variable, true
		}
	}
	return "", false
}

// SinglePath returns the file that KUBE_CONFIG must name once KUBECONFIG is a list,
// for the providers that would take that list for one path.
func SinglePath(getenv func(string) string) string {
	p, _ := ProviderOf("kubectl", 0)
	p.Load = Argument{}
	return Survey{Getenv: getenv}.files(p, Settings{}).Text()
}
