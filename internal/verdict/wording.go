package verdict

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"kguard/internal/cluster"
	"kguard/internal/refusal"
	"kguard/internal/route"
)

// refusal says what has happened, with the clusters' names, and then what to type.
func (t *trial) refusal(by ruling) *refusal.Refusal {
	var r refusal.Refusal
	if by.refusal != nil {
		r = *by.refusal
	} else {
		r.Summary = t.summary(by)
		r.Remedies, r.Override = t.remedies(by), t.override(by)
	}
	r.Reason = by.reason
	if by.locked.Known() {
		r.Request = by.locked.Identity()
	} else if !r.Request.Known() {
		r.Request = t.target.Identity()
	}
	if t.Root != nil {
		r.Root, r.Workspace = t.Root.Dir, t.Root.Workspace
	}
	if r.Intended == nil {
		named, _ := t.few(distinctKnown(by.meant))
		for _, c := range named {
			r.Intended = append(r.Intended, t.identify(c, "").Identity())
		}
	}
	return &r
}

func (t *trial) summary(by ruling) string {
	switch {
	case by.reason == refusal.NoSuchHost:
		return fmt.Sprintf("the endpoint of %s is not in DNS: %s", t.target.Label(), cmp.Or(causes[t.fate(t.target)], causes[cluster.FateUnknown]))
	case by.reason == refusal.WrongCredentials:
		return fmt.Sprintf("the server is %s, but the token command signs for %s", t.target.Label(), t.route.Signs)
	case by.reason == refusal.Protected:
		return by.because
	case by.reason == refusal.AmbiguousTarget && by.line != FirstUse:
		return fmt.Sprintf("%s, but %s uses provider %s, which names no cluster", by.because, t.route.User, t.route.Name)
	case by.reason == refusal.AmbiguousTarget:
		return t.goes(by.meant) + ", but " + by.because + ", and nothing says which this root is for"
	case by.isUnknown() && (by.line == Unchecked || !t.route.IsProvider() && t.route.Kind != route.Scripts):
		return by.because
	case by.isUnknown():
		return "for " + t.subject(t.route) + ", " + by.because
	}
	summary := t.goes(by.meant) + ", but " + by.because
	if n := len(by.meant); n > 0 && strings.HasPrefix(by.meant[n-1].Source, PinnedIn) {
		return summary + " (" + strings.TrimPrefix(by.meant[n-1].Source, PinnedIn) + ")"
	}
	if t.Root != nil && cmp.Or(t.Root.Workspace, "default") != "default" && !t.isByVariable(by) {
		summary += " in workspace " + t.Root.Workspace
	}
	return summary
}

var causes = map[cluster.Fate]string{
	cluster.FateUnknown: "the cluster is gone, or DNS or the VPN is at fault",
	cluster.Destroyed:   "EKS says that it was destroyed",
	cluster.Recreated:   "EKS says that it was re-created at another",
	cluster.Deleting:    "EKS says that it is being deleted",
	cluster.Failed:      "EKS says that it has failed",
	cluster.Lives:       "EKS says that it is alive, so DNS or the VPN is at fault",
}

// isByVariable reports whether a refusal comes from KGUARD_CLUSTER.
func (t *trial) isByVariable(by ruling) bool {
	return len(t.Limit) > 0 && strings.HasPrefix(by.because, t.LimitFrom+" names")
}

// subject is what a refusal calls a route.
func (t *trial) subject(r route.Route) string {
	switch {
	case r.Kind == route.Backend:
		return "the backend"
	case !strings.HasPrefix(r.Name, route.Scripts):
		return "provider " + r.Name
	case t.Root == nil || t.Run.Person:
		return "this request"
	}
	return "a script of this run"
}

// goes is the first half of a summary.
func (t *trial) goes(meant []cluster.Cluster) string {
	text := t.subject(t.route) + " goes to " + Distinguish(t.target, meant)
	if !t.hasName() {
		text = t.subject(t.route) + " goes to a cluster that kguard cannot name"
	}
	switch t.route.Through {
	case route.CurrentContext:
		return text + " through the current context"
	case route.NamedContext:
		return text + " through the context that it is given"
	case route.OwnHost, route.OwnKubeconfig:
		return text + " through " + string(t.route.Through)
	case route.ServiceAccount:
		return t.subject(t.route) + " goes to the cluster of this pod"
	}
	return text
}

// label is what a ruling calls the target.
func (t *trial) label() string {
	if !t.hasName() {
		return "the cluster that it reaches"
	}
	return t.target.Label()
}

// whyUnnamed says why it is not known which cluster the target is.
func (t *trial) whyUnnamed() string {
	switch r := t.route; {
	case t.Plan != nil && t.Plan.Err != nil:
		return t.Plan.Err.Error()
	case r.Through == route.ServiceAccount:
		return "it would use the pod's service account, and go to the pod's own cluster"
	case r.Unset() != "":
		return "it depends on " + r.Unset() + ", which has no value here"
	case r.Tentative && t.Plan == nil:
		return "only a plan or the preflight shows whether " + cmp.Or(t.target.Source, "its host") + " is " + t.target.Label() + " this time"
	case t.target.Known() && !r.Tentative:
		return "it is not known whether that is " + t.target.Label()
	case r.Through == route.NamedContext && r.Context.Name != "":
		return "there is no context " + r.Context.Name
	}
	return "where it goes is known only once it runs"
}

// distinctKnown also keeps the clusters that nothing tells apart but their addresses in the code.
func distinctKnown(clusters []cluster.Cluster) []cluster.Cluster {
	return slices.CompactFunc(cluster.Distinct(clusters), func(a, b cluster.Cluster) bool { return !a.Known() && a.Source == b.Source })
}

// namedAtMost is how many clusters a refusal names.
const namedAtMost = 8

// few returns the clusters to name, and how many more there are. Of too many,
// the target's namesakes come first, and then those that the user has a context for.
func (t *trial) few(clusters []cluster.Cluster) (named []cluster.Cluster, more int) {
	if len(clusters) <= namedAtMost {
		return clusters, 0
	}
	var contexts cluster.Index
	for _, context := range t.Contexts {
		contexts.Add(context.Cluster)
	}
	var namesakes, inContexts, rest []cluster.Cluster
	for _, c := range clusters {
		switch {
		case c.Label() == t.target.Label():
			namesakes = append(namesakes, c)
		case contexts.Has(c):
			inContexts = append(inContexts, c)
		default:
			rest = append(rest, c)
		}
	}
	return slices.Concat(namesakes, inContexts, rest)[:namedAtMost], len(clusters) - namedAtMost
}

// list names clusters so that none is taken for the target or for another.
func (t *trial) list(clusters []cluster.Cluster) string {
	var names []string
	named, more := t.few(distinctKnown(clusters))
	others := append([]cluster.Cluster{t.target}, clusters...)
	for _, c := range named {
		if c.Label() == "unnamed" {
			names = append(names, "the cluster of "+c.Source)
		} else {
			names = append(names, Distinguish(t.identify(c, ""), others))
		}
	}
	if more > 0 {
		return fmt.Sprintf("%s and %d more", strings.Join(names, ", "), more)
	}
	return strings.Join(slices.Compact(names), " and ")
}

func (t *trial) name(c cluster.Cluster) string { return t.list([]cluster.Cluster{c}) }

// Distinguish names c so that it is not taken for one of others: two accounts,
// or two lives of one cluster, can share a name.
func Distinguish(c cluster.Cluster, others []cluster.Cluster) string {
	for _, other := range others {
		if other.Label() != c.Label() || cluster.Same(other, c) {
			continue
		}
		if c.ARN != "" && c.ARN != other.ARN {
			return c.ARN
		}
		if c.Host() != "" && c.Host() != c.Label() {
			return c.Label() + " at " + c.Host()
		}
	}
	return c.Label()
}
