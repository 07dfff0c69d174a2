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

// remedies mend the run: its context, variables, backend or workspace. The first is for the likeliest cause.
func (t *trial) remedies(by ruling) []refusal.Remedy {
	var all []refusal.Remedy
	switch {
	case by.reason == refusal.WrongCluster && t.isByVariable(by) && t.Root != nil:
		all = append(t.mendState(by), t.mendTarget(by)...)
	case by.reason == refusal.WrongCluster:
		all = append(t.mendTarget(by), t.mendState(by)...)
	case by.reason == refusal.NoSuchHost:
		all = t.mendHost()
	case by.reason == refusal.NotCreatedYet:
		address, _, _ := strings.Cut(by.meant[0].Source, "[*]") // without an unknown key, an address takes in every instance
		all = []refusal.Remedy{
			{Purpose: "to create it first", Command: t.terraform("apply", "-target="+address)},
			{Purpose: "once it exists", Command: t.kguard("use")},
		}
	case by.reason == refusal.WrongCredentials:
		all = []refusal.Remedy{advise("to mend it", "take the host and the credentials from one cluster")}
		if cluster.Has(IntentOf(t.Facts).Clusters, t.target) {
			all = append(t.switchIn(t.route.KubeconfigFlag, t.target), all...)
		}
	case by.reason == refusal.AmbiguousTarget && by.line == FirstUse:
		all = []refusal.Remedy{advise("to go on", "switch both to the cluster that this root is for")}
	case by.reason == refusal.AmbiguousTarget:
		all = []refusal.Remedy{advise("to mend it", "give that provider a host or a config_context, or pass its module one that has")}
	case by.reason == refusal.Protected:
		check := "check the context, the variables, the workspace and the backend"
		if t.Root == nil || t.Run.Person {
			check = "switch to the right context"
		}
		all = []refusal.Remedy{advise("if it is a mistake", check), advise("if it is meant", "a person has to decide, at a terminal")}
	case by.refuses() && by.reason == refusal.UnknownTarget:
		all = []refusal.Remedy{advise("to go on", "a person has to decide which cluster this root is for")}
	case t.Root == nil && t.RootErr != nil:
		all = []refusal.Remedy{advise("to go on", "set KGUARD_CLUSTER to the cluster that is meant")}
	case t.Plan != nil && t.Plan.Err != nil && t.Plan.Kind == PreflightPlan:
		all = []refusal.Remedy{advise("to go on", "mend what Terraform reports above")}
	case by.line == Objects && t.route.FollowsContext():
		all = []refusal.Remedy{advise("to go on", "switch to the context that it was built on or, if this is it, try again once it answers")}
	}
	return all[:min(len(all), 2)]
}

// override is the command that overrules the guard, if one would.
func (t *trial) override(by ruling) *refusal.Remedy {
	name := t.reference(t.target)
	switch {
	case by.locked.Known() && !by.firstWrite:
		return &refusal.Remedy{Purpose: "if you mean it", Command: "kguard unlock " + escape.Operand(t.reference(by.locked))}
	case name == "" || t.isByVariable(by):
	case t.Root == nil || by.reason == refusal.NoSuchHost || by.reason == refusal.WrongCredentials || by.line == Gate:
	case (by.line == Objects || by.line == Stored) && t.route.Kind != route.Scripts:
		purpose, command := "to move it to "+t.target.Label(), "apply"
		if t.Run.Destroys {
			purpose, command = "if they were deleted there", "refresh"
		}
		if by.refuses() && (!t.Run.Destroys || len(by.meant) == 0) {
			return &refusal.Remedy{Purpose: purpose, Command: escape.Command("kguard", "exec", "--move", name, "--") + " " + t.terraform(command)}
		}
	case by.refuses() && (by.reason != refusal.AmbiguousTarget || by.line == FirstUse):
		return &refusal.Remedy{Purpose: "if " + t.target.Label() + " is meant", Command: t.pin(by, name)}
	}
	return nil
}

// pin adds the target to the root's clusters where a route may be for a second one, and otherwise makes it the only one.
func (t *trial) pin(by ruling, name string) string {
	if by.reason == refusal.Protected || by.line == Memory && t.route.Kind != route.Scripts || by.line == FirstUse || by.reason == refusal.UnknownTarget {
		return t.kguard("pin", name)
	}
	return t.kguard("pin", "--add", name)
}

func advise(purpose, advice string) refusal.Remedy {
	return refusal.Remedy{Purpose: purpose, Advice: advice}
}

// mendTarget is for a run that has the right state, and goes to the wrong cluster.
func (t *trial) mendTarget(by ruling) []refusal.Remedy {
	r, hasObjects := t.route, by.line == Objects || by.line == Stored
	switch {
	case hasObjects && len(by.meant) == 1 && !t.succeeds(by.meant[0]) && t.fate(by.meant[0]) == cluster.Destroyed:
		return t.forgetting(t.name(by.meant[0]) + " is destroyed;")
	case len(r.Inputs) > 0:
		return []refusal.Remedy{advise("to go on", describe(r.Inputs)+" sends it to "+t.label()+": check the variables (-var, -var-file) and the backend")}
	case hasObjects && t.pinned() && len(by.meant) == 1 && !cluster.Has(t.Root.Pins, by.meant[0]):
		return []refusal.Remedy{advise("to go on", "this directory is pinned to "+t.label()+", and has another cluster's state: check the backend, since a copied root needs a state of its own")}
	case t.is(t.Limit...) && (t.LimitFrom == "--cluster" || r.Choice == route.ByEnvironment):
		return []refusal.Remedy{advise("to go on", "leave out --cluster, or leave the shell that was started with it")}
	case r.Choice == route.ByEnvironment:
		return []refusal.Remedy{advise("to go on", "unset KUBE_CTX, KUBE_HOST or whichever variable sends it there")}
	case r.Choice == route.ByCode && r.Through == route.NamedContext && cluster.Same(r.Context.Cluster, t.target):
		return []refusal.Remedy{advise("to go on", fmt.Sprintf("%s names the context %q; change that in its block", t.subject(r), r.Context.Name))}
	case r.Choice == route.ByCode || r.Through == route.ServiceAccount:
		return []refusal.Remedy{advise("to go on", "check what gives "+t.subject(r)+" its cluster: the variables, the region and the account")}
	case len(by.meant) == 0:
		return []refusal.Remedy{advise("to go on", "switch to the context that it was built on")}
	}
	return t.switchToAny(by.meant)
}

// mendState is for a run that goes where it should, with the wrong state or a leftover limit.
func (t *trial) mendState(by ruling) []refusal.Remedy {
	switch {
	case t.isByVariable(by) && t.LimitFrom == "--cluster":
		return []refusal.Remedy{advise("if that is the mistake", "leave out --cluster, or leave the shell that was started with it")}
	case t.isByVariable(by):
		return []refusal.Remedy{advise("if that is left over", "unset KGUARD_CLUSTER, or take cluster out of the settings")}
	case t.Root == nil:
		return nil
	case cmp.Or(t.Root.Workspace, "default") != "default":
		return []refusal.Remedy{advise("if the workspace is the mistake", "select another, with workspace select or TF_WORKSPACE")}
	case t.Root.BackendAtInit && len(t.route.Inputs) == 0:
		return []refusal.Remedy{advise("if the backend is the mistake", "run init again with the right -backend-config")}
	}
	return nil
}

func (t *trial) mendHost() []refusal.Remedy {
	meant := IntentOf(t.Facts).Clusters
	all := t.switchToAny(slices.DeleteFunc(slices.Clone(meant), func(c cluster.Cluster) bool { return cluster.Same(c, t.target) }))
	switch t.fate(t.target) {
	case cluster.Destroyed:
		if cluster.Has(meant, t.target) {
			all = t.forgetting(t.target.Label() + " is destroyed;")
		}
		if len(all) == 0 {
			all = []refusal.Remedy{advise("to go on", "switch to the cluster that is meant")}
		}
		return append(all[:1], t.pruning("to remove its contexts")...)
	case cluster.Recreated:
		return append(all[:min(len(all), 1)], t.pruning("to refresh its entry")...)
	case cluster.Lives:
		return append(all, advise("to reach it", "connect to its network or, if it is new, wait for its name"))
	}
	return append(all, refusal.Remedy{Purpose: "to see which clusters are alive", Command: "kguard status"})
}

func describe(inputs []route.Input) string {
	var names []string
	for _, input := range inputs[:min(len(inputs), 3)] {
		name := input.Name
		if input.Value != "" {
			name += fmt.Sprintf(" = %q", input.Value)
		}
		names = append(names, name)
	}
	return strings.Join(names, " with ")
}

func (t *trial) switchToAny(meant []cluster.Cluster) (remedies []refusal.Remedy) {
	named, _ := t.few(cluster.Distinct(meant))
	for _, c := range named[:min(len(named), 2)] {
		remedies = append(remedies, t.switchTo(c)...)
	}
	return remedies
}

// switchTo returns the way to make a cluster the current context of the kubeconfig that has led to the target.
func (t *trial) switchTo(c cluster.Cluster) []refusal.Remedy {
	if t.route.Through == route.CurrentContext {
		return t.switchIn(t.route.KubeconfigFlag, c)
	}
	for _, context := range t.Contexts {
		if context.Current && cluster.Same(context.Cluster, t.target) {
			return t.switchIn(context.Kubeconfig, c)
		}
	}
	return []refusal.Remedy{advise("to reach "+t.name(c), "name it in the provider block or the command that made this request")}
}

func (t *trial) switchIn(kubeconfig string, c cluster.Cluster) []refusal.Remedy {
	purpose := "to switch to " + t.name(c)
	if t.succeeds(c) {
		purpose = "to switch to " + c.Label()
	}
	command := t.switchCommand(c, kubeconfig)
	if command == "" {
		return []refusal.Remedy{advise("to go on", "switch to a context for "+t.name(c))}
	}
	if kubeconfig != "" {
		command += " " + escape.Command("--kubeconfig", kubeconfig)
	}
	return []refusal.Remedy{{Purpose: purpose, Command: command}}
}

// switchCommand prefers kguard use, which can also write an entry. That goes by the root, whatever KGUARD_CLUSTER is set for.
func (t *trial) switchCommand(c cluster.Cluster, kubeconfig string) string {
	leadsThere := func(context Context) bool {
		return cluster.Same(context.Cluster, c) || c.HasContext(context.Name, context.Cluster)
	}
	if t.Root != nil && len(t.Limit) == 0 && t.route.Kind != route.Backend && (c.ARN != "" || c.Addable() || slices.ContainsFunc(t.Contexts, leadsThere)) {
		meant := IntentOf(t.Facts).Clusters
		if len(meant) == 1 && cluster.Same(meant[0], c) {
			return t.kguard("use")
		}
		if cluster.Has(meant, c) {
			return t.kguard("use", t.reference(c))
		}
	}
	for _, context := range t.Contexts {
		if leadsThere(context) && context.Kubeconfig == kubeconfig && !strings.HasPrefix(context.Name, "-") {
			return escape.Command("kubectl", "config", "use-context", context.Name)
		}
	}
	return ""
}

// forgetting returns the way on for the route's objects, once their cluster is destroyed.
func (t *trial) forgetting(premise string) []refusal.Remedy {
	if t.Root == nil || len(t.route.Addresses) == 0 {
		return nil
	}
	return []refusal.Remedy{{Purpose: premise + " to drop its " + t.things() + " from state", Command: t.terraform(append([]string{"state", "rm"}, t.route.Addresses...)...)}}
}

// pruning returns the way to have the target's entry removed or refreshed.
func (t *trial) pruning(purpose string) []refusal.Remedy {
	for _, c := range t.Contexts {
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

func (t *trial) kguard(args ...string) string {
	return t.Root.Shell + "kguard " + escape.Command(args...)
}

func (t *trial) terraform(args ...string) string {
	return t.Root.Terraform + " " + escape.Command(args...)
}

// reference is the shortest argument by which kguard can be told a cluster. It finds a name only in a kubeconfig.
func (t *trial) reference(c cluster.Cluster) string {
	i := slices.IndexFunc(t.Contexts, func(context Context) bool { return cluster.Same(context.Cluster, c) })
	if i < 0 {
		return cmp.Or(c.ARN, c.Locator())
	}
	known := t.Contexts[i].Cluster
	for _, name := range []string{known.Name, known.Alias, known.ARN} {
		fitsAnother := func(other Context) bool { return other.Cluster.Called(name) && !cluster.Same(other.Cluster, known) }
		if name != "" && name[0] != '-' && !slices.ContainsFunc(t.Contexts, fitsAnother) {
			return name
		}
	}
	return known.Locator()
}
