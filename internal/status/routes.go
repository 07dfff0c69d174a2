package status

import (
	"slices"
	"strings"

	"kguard/config"
	"kguard/internal/cluster"
	"kguard/internal/evidence"
	"kguard/internal/refusal"
	"kguard/internal/route"
	"kguard/internal/terraform"
	"kguard/internal/verdict"
)

// Answer says whether it is safe to run Terraform.
type Answer string

// The answers, from the best to the worst.
const (
	Safe       Answer = "safe"       // it is an intended cluster
	Unchecked  Answer = "unchecked"  // no intent is known
	Unverified Answer = "unverified" // it passes, or passed, on first use alone
	Undecided  Answer = "undecided"  // it takes a state pull, a proof or a value that only a real run has
	Undefined  Answer = "undefined"  // there is no such context
	Refused    Answer = "refused"    // kguard would refuse it
	Unsafe     Answer = "unsafe"     // it should be refused, and nothing would refuse it
)

func (a Answer) rank() int {
	return slices.Index([]Answer{Safe, Unchecked, Unverified, Undecided, Undefined, Refused, Unsafe}, a)
}

// Route is a route and its verdict.
type Route struct {
	Name   string          `json:"name"`
	Target cluster.Cluster `json:"target"`
	// Context is the one that it goes through or takes its credential from, in the files of Kubeconfig.
	Through    route.Through    `json:"through"`
	Context    string           `json:"context,omitempty"`
	Kubeconfig string           `json:"kubeconfig,omitempty"`
	Credential route.Credential `json:"credential"`
	// OwnCredential is set if that is not the context's.
	OwnCredential bool `json:"-"`
	// Guarded is set if the plugin will be asked.
	Guarded bool `json:"guarded"`
	// Shimmed is set if a run that is started here, by the program's name, is judged first.
	Shimmed  bool             `json:"shimmed"`
	Answer   Answer           `json:"answer"`
	Evidence string           `json:"evidence"`
	Refusal  *refusal.Refusal `json:"refusal,omitempty"`
	verdict.Protection
}

// RoutesOf returns verdicts as they are shown. An aws provider or a cluster is among them only if it is refused.
func RoutesOf(ev *evidence.Evidence, verdicts []verdict.Verdict) []Route {
	root, _ := ev.Root() // the verdicts have reported its error
	routes := []Route{}
	for _, v := range verdicts {
		if v.Route.Kind != route.Code && (v.Route.Kind != route.Account && v.Route.Kind != route.Cluster || v.Outcome == verdict.Refuse) {
			routes = append(routes, routeOf(root, v))
		}
	}
	if len(routes) > 0 && ev.Settings.Mode == config.Enforce && !ev.NoKubeconfig && isShimmed(root) {
		for i := range routes {
			routes[i].behindShim()
		}
	}
	return routes
}

func routeOf(root *terraform.Root, v verdict.Verdict) Route {
	r := v.Route
	paths, _ := evidence.Paths(root, r.Kubeconfigs)
	out := Route{
		Name: r.Name, Target: r.Target.Identity(), Through: r.Through, Context: r.Context.Name, Kubeconfig: strings.Join(paths, ":"),
		Credential: r.Credential, OwnCredential: r.Credential != r.Context.Credential, Guarded: r.Guarded, Answer: answerOf(v), Evidence: v.Because, Refusal: refusalOf(v), Protection: v.Protection,
	}
	switch {
	case v.Outcome == verdict.Refuse || r.Withheld: // its verdict says more than these
	case r.Through == route.Nothing && len(paths) == 0:
		out.Answer, out.Evidence = Undefined, "it has no host and no kubeconfig, so it would dial localhost"
	case r.Through == route.Nothing:
		out.Answer, out.Evidence = Undefined, "no context is current"
	case r.Through == route.NamedContext && r.Context.Name != "" && !r.Target.Known():
		out.Answer, out.Evidence = Undefined, "there is no context "+r.Context.Name
	}
	return out
}

// behindShim notes that a shim is in front of the route.
func (r *Route) behindShim() {
	r.Shimmed = true
	if r.Answer == Unsafe {
		r.Answer = Refused
	}
}

// refusalOf leaves out what a caller would say of an unknown, since a run may find out more.
func refusalOf(v verdict.Verdict) *refusal.Refusal {
	if v.Outcome != verdict.Refuse {
		return nil
	}
	return v.Refusal
}

func answerOf(v verdict.Verdict) Answer {
	switch {
	case v.Outcome == verdict.Unknown || v.Line == verdict.Later:
		return Undecided
	case v.Refusal != nil && v.Route.Guarded:
		return Refused
	case v.Refusal != nil:
		return Unsafe
	case v.Line == verdict.Unchecked:
		return Unchecked
	case v.Unverified:
		return Unverified
	}
	return Safe
}

// Worst returns the route with the worst answer, an unguarded one before a guarded one, or nil if there is none.
func (r Report) Worst() *Route {
	var worst *Route
	for i, route := range r.Routes {
		if worst == nil || route.Answer.rank() > worst.Answer.rank() || route.Answer == worst.Answer && worst.Guarded && !route.Guarded {
			worst = &r.Routes[i]
		}
	}
	return worst
}
