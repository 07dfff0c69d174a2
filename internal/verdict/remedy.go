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

// A remedy is offered only if it would work, and the first is for the likeliest cause.

// redirecting returns the ways on from a wrong cluster.
func (t *trial) redirecting(by ruling) []refusal.Remedy {
	r := t.route
	if (by.line == Objects || by.line == Reads && r.HasObjects) && len(by.meant) == 1 &&
		!t.underName(by.meant[0]) && t.Network.Fate(by.meant[0]) == cluster.Destroyed {
		return t.forgetting(by.meant[0], t.name(by.meant[0], nil)+" is destroyed;")
	}
	var first []refusal.Remedy
	switch atInit := t.Root != nil && by.line != Hint && t.Root.BackendAtInit(); {
	case by.line == Hint && t.meantByRoot():
		first = append([]refusal.Remedy{unnaming("to stay on " + t.name(t.target, by.meant))}, t.switching(by.meant)...)
	case len(by.meant) == 1 && t.inOtherAccount(by.meant[0]):
		advice := "sign in to account " + by.meant[0].Account() + ": check AWS_PROFILE, the aws provider's profile and assume_role, and the backend"
		return append([]refusal.Remedy{{Purpose: "to go on", Advice: advice}}, t.moving(by)...)
	case len(r.Inputs) > 0 && (r.Choice == route.ByCode || r.Through == route.NamedContext):
		return append([]refusal.Remedy{t.checking(by, describe(r.Inputs)+" sends it to "+t.name(t.target, by.meant))}, t.moving(by)...)
	case by.line == Objects && len(by.meant) == 1 && t.pinned() && !cluster.Has(slices.Concat(t.Root.Pins, t.Root.Managed), by.meant[0]):
		return t.misplaced(by)
	case r.Choice == route.ByEnvironment:
		first = []refusal.Remedy{{Purpose: "to go on", Advice: "unset KUBE_CTX, KUBE_HOST or whichever variable sends it there"}}
	case atInit && t.pinned():
		// Both clusters are this root's, so the run is as likely to have the wrong state as the wrong context.
		first = append([]refusal.Remedy{t.checking(by, "the run goes to "+t.name(t.target, by.meant))}, t.switching(by.meant)...)
	case atInit:
		first = append(t.switching(by.meant), t.checking(by, "the run goes to "+t.name(t.target, by.meant)))
	default:
		first = t.switching(by.meant)
	}
	if by.line == Objects && len(by.meant) == 0 {
		first = append(first, t.forgetting(cluster.Cluster{}, "if its cluster is destroyed,")...)
	}
	return append(first, t.pinning(by)...)
}

// misplaced is for a state whose objects are on a cluster that the pins refuse, so that a switch would not help.
// Whoever copied a root does mean the target, and must not take the pin that moves a stack for the way on.
func (t *trial) misplaced(by ruling) []refusal.Remedy {
	owner := t.list(by.meant)
	remedies := []refusal.Remedy{{Purpose: "to go on", Advice: "this is " + owner + "'s state, in a directory that is pinned to " + t.list(t.Root.Pins) +
		": check the backend; a root that was copied needs an empty state of its own"}}
	for _, move := range t.moving(by) {
		move.Purpose = "to move " + owner + "'s stack to " + t.name(t.target, by.meant)
		remedies = append(remedies, move)
	}
	return remedies
}

// inOtherAccount reports whether the block that found c finds its namesake in another account.
func (t *trial) inOtherAccount(c cluster.Cluster) bool {
	return c.Source != "" && c.Source == t.target.Source && c.ARN != "" && t.target.ARN != "" && c.Name == t.target.Name && c.Account() != t.target.Account()
}

// meantByRoot reports whether the root's own evidence is for the target. A refused request asks no cluster.
func (t *trial) meantByRoot() bool {
	unasked := t.through(t.route)
	unasked.Clusters = NoCredential{}
	return t.Root != nil && unasked.first(unasked.pins, unasked.objects, unasked.managed, unasked.reads, unasked.memory).passes()
}

func unnaming(purpose string) refusal.Remedy {
	return refusal.Remedy{Purpose: purpose, Advice: "unset KGUARD_CLUSTER, or take cluster out of the settings"}
}

// underName reports whether the target has taken over a cluster's name.
func (t *trial) underName(c cluster.Cluster) bool { return c.ARN != "" && c.ARN == t.target.ARN }

// checking is for a run whose variables and state do not belong together.
func (t *trial) checking(by ruling, but string) refusal.Remedy {
	whose := "this run is for " + t.list(by.meant)
	if by.line >= Objects && len(by.meant) > 0 {
		whose = "this is " + t.list(by.meant) + "'s state"
	}
	return refusal.Remedy{Purpose: "to go on", Advice: whose + ", but " + but + ": check the variables (-var, -var-file) and the backend (-backend-config)"}
}

func describe(inputs []route.Input) string {
	var names []string
	for _, input := range inputs[:min(len(inputs), 3)] {
		if names = append(names, input.Name); input.Value != "" {
			names[len(names)-1] += fmt.Sprintf(" = %q", input.Value)
		}
	}
	return strings.Join(names, " with ")
}

// switching returns, for each of a few clusters that are meant, the way to reach it instead.
func (t *trial) switching(meant []cluster.Cluster) (remedies []refusal.Remedy) {
	var followed []string
	if t.route.Choice != route.ByCode {
		followed = t.followed(func(c cluster.Cluster) bool { return cluster.Same(c, t.target) })
	}
	named, _ := t.few(cluster.Distinct(meant))
	for _, c := range named {
		switches, reach := t.switches(c, meant, followed), "to reach "+t.name(c, meant)
		switch {
		case cluster.Same(c, t.target):
		case !c.Known():
			remedies = append(remedies, refusal.Remedy{Purpose: "to go on", Advice: "switch to a context for " + t.list([]cluster.Cluster{c})})
		case len(switches) > 0:
			remedies = append(remedies, switches...)
		case len(followed) == 0 && t.Root == nil && len(t.Bound) > 0:
			remedies = append(remedies, refusal.Remedy{Purpose: reach, Advice: "name its context in the command, or run that in another directory"})
		case len(followed) > 0:
			remedies = append(remedies, refusal.Remedy{Purpose: reach, Advice: "add a context for it with " + t.EntryTool(c) + ", and switch to that"})
		case t.route.Choice == route.ByCode && t.route.Through == route.NamedContext && t.route.Kind != route.Scripts && cluster.Same(t.route.Context.Cluster, t.target):
			advice := fmt.Sprintf("provider %s names the context %q; change that in its block", t.route.Name, t.route.Context.Name)
			remedies = append(remedies, refusal.Remedy{Purpose: reach, Advice: advice})
		default:
			remedies = append(remedies, refusal.Remedy{Purpose: reach, Advice: "name it in the provider block or the command that made this request"})
		}
	}
	if len(remedies) == 0 && len(followed) > 0 && len(meant) == 0 && t.Root != nil && slices.ContainsFunc(t.Root.Routes(), func(r route.Route) bool { return r.HasObjects }) {
		remedies = []refusal.Remedy{{Purpose: "to go on", Advice: "switch to the context that it was built on"}}
	}
	return remedies
}

// followed returns the kubeconfigs whose current context may have led to the target.
func (t *trial) followed(match func(cluster.Cluster) bool) (kubeconfigs []string) {
	for _, c := range t.Contexts() {
		if c.Current && match(c.Cluster) {
			kubeconfigs = append(kubeconfigs, c.Kubeconfig)
		}
	}
	// A provider reads one list of files, which kubectl may not know.
	if own := t.route.Kubeconfigs; len(own) == 1 && t.route.Through == route.CurrentContext && match(t.route.Context.Cluster) {
		return []string{t.Root.Shown(own[0])}
	}
	return kubeconfigs
}

func (t *trial) switches(c cluster.Cluster, among []cluster.Cluster, kubeconfigs []string) (remedies []refusal.Remedy) {
	contexts := t.Contexts()
	for _, kubeconfig := range kubeconfigs {
		existing := slices.IndexFunc(contexts, func(context Context) bool {
			return context.Kubeconfig == kubeconfig && (cluster.Same(context.Cluster, c) || c.HasContext(context.Name, context.Cluster))
		})
		// use goes by the root, and KGUARD_CLUSTER may have been set for the refused command alone.
		var meant []cluster.Cluster
		if t.Root != nil && len(t.Named) == 0 {
			meant = t.intended()
		}
		// The contexts of a file that only the code names are not listed, so it is left to use to look there.
		listed := slices.ContainsFunc(contexts, func(context Context) bool { return context.Kubeconfig == kubeconfig })
		var command string
		switch {
		case len(meant) == 0 && existing >= 0 && !strings.HasPrefix(contexts[existing].Name, "-"):
			command = escape.Command("kubectl", "config", "use-context", contexts[existing].Name)
		case t.Root == nil, existing < 0 && c.ARN == "" && listed:
			continue
		case len(meant) == 0:
			command = "KGUARD_CLUSTER=" + escape.Command(cmp.Or(c.ARN, c.Locator(), c.Name)) + " " + t.command("kguard", "use")
		case len(meant) == 1 && cluster.Same(meant[0], c):
			command = t.command("kguard", "use")
		default:
			command = t.command("kguard", "use", reference(t.identify(c, ""), meant))
		}
		if kubeconfig != "" {
			command += " " + escape.Command("--kubeconfig", kubeconfig)
		}
		remedies = append(remedies, refusal.Remedy{Purpose: "to switch to " + t.name(c, among), Command: command})
	}
	return remedies
}

// intended returns the clusters of the intent, which is worked out once for all remedies.
func (t *trial) intended() []cluster.Cluster {
	if t.knownIntent == nil {
		t.knownIntent = new(t.Intent())
	}
	return t.knownIntent.Clusters
}

// pinning returns the way to make the target intended.
func (t *trial) pinning(by ruling) []refusal.Remedy {
	if by.line == Hint || t.target.Server == "" || t.Root == nil {
		return nil
	}
	r, purpose := t.route, "if "+t.name(t.target, by.meant)+" is meant"
	if len(by.meant) > 0 && by.reason == refusal.WrongCluster {
		purpose += " too"
	}
	add := t.command("kguard", "pin", "--add", t.pinName())
	switch {
	case by.line == FirstUse:
	case t.Root.BackendAtInit() && r.Kind != route.Scripts, r.HasObjects && r.Led.Known() && !t.is([]cluster.Cluster{r.Led}),
		r.Kind != route.Scripts && (by.line == Objects || r.Choice != route.ByCode && len(t.Root.Managed) == 0 && len(by.meant) > 0 && by.line != Managed):
		return t.moving(by)
	case r.Kind != route.Scripts && r.Choice == route.Ambient && len(t.Root.Managed) > 0:
		return []refusal.Remedy{{Purpose: purpose, Advice: "name it in provider " + r.Name + ", then " + add}}
	}
	return []refusal.Remedy{{Purpose: purpose, Command: add}}
}

// moving returns the way to take the stack to the target on purpose.
func (t *trial) moving(by ruling) []refusal.Remedy {
	move := refusal.Remedy{Purpose: "if " + t.name(t.target, by.meant) + " is meant instead", Command: t.command("kguard", "pin", t.pinName())}
	switch {
	case t.Root == nil || len(t.Named) > 0 || t.pinName() == "":
		return nil
	case slices.ContainsFunc(t.Root.Routes(), func(r route.Route) bool {
		return r.Name != t.route.Name && r.Choice == route.ByCode && r.Target.Known() && !t.is([]cluster.Cluster{r.Target})
	}):
		return nil // the pin would refuse that other route
	}
	return []refusal.Remedy{move}
}

// pinName is how pin can be told the target. It finds a name only in a kubeconfig.
func (t *trial) pinName() string {
	var known []cluster.Cluster
	for _, context := range t.Contexts() {
		known = append(known, context.Cluster)
	}
	if c, ok := cluster.Find(known, t.target); ok {
		return reference(c, known)
	}
	return cmp.Or(t.target.ARN, t.target.Locator())
}

// forgetting returns the way on for objects whose cluster was destroyed. The premise says how sure that is.
func (t *trial) forgetting(gone cluster.Cluster, premise string) (remedies []refusal.Remedy) {
	for _, r := range t.Root.Routes() {
		other := &trial{Case: t.Case, route: r, target: gone}
		if holder, held := other.holder(); r.Led.Known() && !cluster.Same(r.Led, gone) || held && !cluster.Same(holder, gone) ||
			r.Choice == route.ByCode && !r.Led.Known() && !cluster.Same(r.Target, gone) {
			continue
		}
		if len(r.Addresses) > 0 {
			remedies = append(remedies, refusal.Remedy{
				Purpose: premise + " to drop its " + other.things() + " from state",
				Command: t.Root.Terraform(append([]string{"state", "rm"}, r.Addresses...)...),
			})
		}
	}
	return remedies
}

// pruning returns the way to have the target's entry removed or refreshed.
func (t *trial) pruning(purpose string) []refusal.Remedy {
	for _, c := range t.Contexts() {
		if cluster.Same(c.Cluster, t.target) && !strings.HasPrefix(c.Name, "-") {
			words := []string{"kguard", "prune", c.Name}
			if c.Kubeconfig != "" {
				words = append(words, "--kubeconfig", c.Kubeconfig)
			}
			return []refusal.Remedy{{Purpose: purpose, Command: escape.Command(words...)}}
		}
	}
	return nil
}

func (t *trial) command(words ...string) string {
	if t.Root == nil {
		return escape.Command(words...)
	}
	return t.Root.Shell + escape.Command(words...)
}

// reference is the shortest argument that means c and none of others.
func reference(c cluster.Cluster, others []cluster.Cluster) string {
	for _, name := range []string{c.Name, c.Alias, c.ARN} {
		if name != "" && name[0] != '-' && !slices.ContainsFunc(others, func(other cluster.Cluster) bool {
			return other.Called(name) && !cluster.Same(other, c)
		}) {
			return name
		}
	}
	return cmp.Or(c.Locator(), c.ARN)
}
