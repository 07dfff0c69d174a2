package evidence

import (
	"path/filepath"
	"slices"

	"kguard/config"
	"kguard/internal/cluster"
	"kguard/internal/probe"
	"kguard/internal/route"
	"kguard/internal/verdict"
)

// Survey returns all from which the root's routes are worked out. Its state is as it was last read.
func (e *Evidence) Survey() route.Survey {
	r := e.read()
	run := r.root.Run
	return route.Survey{
		Config: r.config, Stored: r.state.Stored, Fresh: e.plans.read, Frozen: run != nil && run.Destroys() && !run.Refreshes(),
		Kubeconfig: func(paths []string) (route.Kubeconfig, bool) { return e.Kubeconfigs.ofRoute(r.root, paths) },
		Getenv: func(name string) string {
			if name == "KUBECONFIG" && e.Kubeconfig != "" {
				path, _ := filepath.Abs(e.Kubeconfig)
				return path
			}
			return r.root.Env.Get(name)
		},
	}
}

func (e *Evidence) routes(survey route.Survey) []route.Route {
	r, routes := e.read(), survey.Routes()
	switch {
	case e.Run.Tests:
		routes = slices.DeleteFunc(routes, func(way route.Route) bool {
			// A test may give its own variables, and configure or mock any provider.
			return !way.IsProvider() || !e.Run.Started && (len(way.Inputs) > 0 || r.root.TestsConfigure(way.Kind))
		})
	case r.root.Backend == "kubernetes":
		backend := survey.Route(r.root.BackendRoute())
		backend.Kind = route.Backend
		routes = slices.Insert(routes, 0, backend)
	}
	protects := e.known.Protects && !e.Run.Tests && !e.Run.Harmless && !e.Run.Started
	if protects {
		routes = append(routes, survey.Clusters()...)
	}
	for i := range routes {
		e.complete(&routes[i])
	}
	if r.configErr != nil && (r.root.Run == nil || r.root.LocksRoute()) ||
		r.age == verdict.Unread && !slices.ContainsFunc(routes, route.Route.IsProvider) && (protects && e.May == Writing || r.root.LocksRoute()) {
		routes = append(routes, route.Unseen())
	}
	return routes
}

// complete adds to a route what its code does not say.
func (e *Evidence) complete(way *route.Route) {
	r := e.read()
	if r.configErr != nil && way.IsProvider() {
		way.Through, way.Choice, way.Target, way.Kubeconfigs = route.Unknown, route.Uncertain, cluster.Cluster{}, nil
	}
	if found := e.plans.targets[way.Name]; found.Known() && (way.Tentative || !way.Target.Known()) {
		way.Target, way.Tentative = found, false
	}
	if len(way.Kubeconfigs) > 0 {
		way.KubeconfigFlag = e.Kubeconfigs.shown(r.root, way.Kubeconfigs[0])
	}
	way.Withheld = e.Withholds != nil && e.Withholds(*way)
	way.Guarded = way.Guarded && e.Settings.Mode == config.Enforce
	way.Proxied = way.Proxied || way.Target.Server != "" && probe.Proxied(way.Target, "")
}
