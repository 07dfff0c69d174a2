package verdict

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"kguard/internal/cluster"
	"kguard/internal/escape"
	"kguard/internal/refusal"
	"kguard/internal/route"
)

// refusal says where the route goes, where it should go and how that is known, and what to do.
func (t *trial) refusal(by ruling) *refusal.Refusal {
	if pruned := t.route.Context.Pruned; pruned != "" {
		return new(refusal.Pruned(pruned))
	}
	r := &refusal.Refusal{Reason: by.reason, Summary: t.goes(by.meant) + ", but " + by.because, Request: t.target.Identity()}
	if t.Root != nil {
		r.Root, r.Workspace = t.Root.Dir, t.Root.Workspace
	}
	switch by.reason {
	case refusal.WrongCluster:
		r.Remedies = t.redirecting(by)
		if t.Root != nil && cmp.Or(t.Root.Workspace, "default") != "default" && by.line != Hint {
			r.Summary += " in workspace " + t.Root.Workspace
			r.Remedies = append(r.Remedies, refusal.Remedy{Purpose: "if the workspace is the mistake", Advice: t.Root.Terraform("workspace", "select") + " NAME"})
		}
	case refusal.NotCreatedYet:
		// Without an unknown key, an address takes in every instance.
		address, _, _ := strings.Cut(by.meant[0].Source, "[*]")
		r.Remedies = append([]refusal.Remedy{
			{Purpose: "to create it first", Advice: "apply with " + escape.Command("-target="+address)},
			{Purpose: "once it exists", Command: t.command("kguard", "use")},
		}, t.pinning(by)...)
	case refusal.NoSuchHost:
		by.meant = t.Intent().Clusters
		r.Summary, r.Remedies = t.noSuchHost(by.meant)
	case refusal.WrongCredentials:
		r.Summary = fmt.Sprintf("the server is %s, but the token command signs for %s", t.target.Label(), t.route.Signs)
		r.Remedies = append(t.switches(t.target, nil, t.followed(func(c cluster.Cluster) bool { return c.Name == t.route.Signs })),
			refusal.Remedy{Purpose: "to mend it for good", Advice: "take the host and the credentials from one cluster"})
	case refusal.Protected:
		r.Summary, r.Remedies = t.unlocking()
	case refusal.AmbiguousTarget:
		r.Summary = fmt.Sprintf("%s, but %s uses provider %s, which names no cluster", by.because, t.route.User, t.route.Name)
		r.Remedies = []refusal.Remedy{{Purpose: "to mend it", Advice: "give that provider a host or a config_context, or pass its module one that has"}}
		if by.line == Managed {
			r.Remedies = append(r.Remedies, refusal.Remedy{Purpose: "to see where", Command: t.command("kguard", "check")})
		}
	case refusal.UnknownTarget:
		if by.line != FirstUse || t.Root.Gap() != nil {
			r.Summary, r.Request = by.because, cluster.Cluster{} // there is no evidence to show
		} else if r.Remedies = t.pinning(by); t.unproved != "" {
			r.Remedies = slices.Insert(r.Remedies, 0, refusal.Remedy{Purpose: "to go on", Advice: "switch to the context that it was built on or, if this is it, try again once it answers"})
		}
	}
	intended, _ := t.few(distinctKnown(by.meant))
	for _, c := range intended {
		r.Intended = append(r.Intended, c.Identity())
	}
	return r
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
	for _, context := range t.Contexts() {
		contexts.Add(context.Cluster)
	}
	var ranks [3][]cluster.Cluster
	label := t.target.Label()
	for _, c := range clusters {
		if rank := slices.Index([]bool{c.Label() == label, contexts.Has(c), true}, true); len(ranks[rank]) < namedAtMost {
			ranks[rank] = append(ranks[rank], c)
		}
	}
	return slices.Concat(ranks[:]...)[:namedAtMost], len(clusters) - namedAtMost
}

func (t *trial) overruled(by ruling) *refusal.Refusal {
	r := t.refusal(by)
	r.Summary += "; it passes only because " + t.NamedBy + " names " + t.target.Label()
	r.Remedies = []refusal.Remedy{{Purpose: "if that is left over", Advice: "stop this run, and unset KGUARD_CLUSTER or take cluster out of the settings"}}
	return r
}

// goes is the first half of a summary.
func (t *trial) goes(meant []cluster.Cluster) string {
	who := "provider " + t.route.Name
	switch {
	case t.route.Name != route.Scripts:
	case t.Root == nil || !t.Root.Running:
		who = "this request"
	default:
		who = "a script of this run"
	}
	text := who + " goes to " + Distinguish(t.target, meant)
	switch t.route.Through {
	case route.CurrentContext:
		return text + " through the current context"
	case route.NamedContext:
		return text + " through the context that it is given"
	case route.OwnHost, route.OwnKubeconfig:
		return text + " through " + string(t.route.Through)
	}
	return text
}

func (t *trial) noSuchHost(meant []cluster.Cluster) (summary string, remedies []refusal.Remedy) {
	cause, remedies := "the cluster is gone, or DNS or the VPN is at fault", t.switching(meant)
	switch t.Network.Fate(t.target) {
	case cluster.Destroyed:
		cause, remedies = "EKS says that it was destroyed", append(remedies, t.pruning("to remove its contexts")...)
		switch name := t.name(t.target, meant); {
		case t.Root == nil:
		case cluster.Has(meant, t.target):
			remedies = append(t.forgetting(t.target, name+" is destroyed;"), remedies...)
		case len(meant) == 0: // the context may be left over, and the objects alive elsewhere
			remedies = append(remedies, t.forgetting(t.target, "if this root was built on "+name+",")...)
		}
	case cluster.Recreated:
		cause, remedies = "EKS says that it was re-created at another", append(remedies, t.pruning("to refresh its entry")...)
	case cluster.Deleting:
		cause = "EKS says that it is being deleted"
	case cluster.Failed:
		cause = "EKS says that it has failed"
	case cluster.Lives:
		cause = "EKS says that it is alive, so DNS or the VPN is at fault"
		remedies = append(remedies, refusal.Remedy{Purpose: "to reach it", Advice: "connect to its network or, if it is new, wait for its name"})
	}
	if len(remedies) == 0 {
		remedies = []refusal.Remedy{{Purpose: "to see which clusters are alive", Command: "kguard status"}}
	}
	return fmt.Sprintf("the endpoint of %s is not in DNS: %s", t.name(t.target, meant), cause), remedies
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

// name is what a remedy calls c. Two lives of one cluster need no telling apart there: a command finds the living one.
func (t *trial) name(c cluster.Cluster, among []cluster.Cluster) string {
	c = t.identify(c, "")
	others := []cluster.Cluster{t.target}
	for i, other := range among {
		// Each takes a search of the contexts, so those past a few go by the names that they came with.
		if i < namedAtMost {
			other = t.identify(other, "")
		}
		if other.Label() == c.Label() {
			others = append(others, other)
		}
	}
	return Distinguish(c, slices.DeleteFunc(others, func(other cluster.Cluster) bool { return c.ARN != "" && c.ARN == other.ARN }))
}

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
