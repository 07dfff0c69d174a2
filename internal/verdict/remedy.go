package verdict

import (
	"cmp"
	"slices"
	"strings"

	"kguard/internal/cluster"
	"kguard/internal/escape"
	"kguard/internal/refusal"
)

// A remedy is offered only if it would work.

// switching returns, for each intended cluster, the way to reach it instead.
func (j *judging) switching() []refusal.Remedy {
	followed := j.followed(func(c cluster.Cluster) bool { return cluster.Same(c, j.req.Target) })
	var remedies []refusal.Remedy
	for _, c := range j.intent.Choices() {
		if cluster.Same(c, j.req.Target) {
			continue
		}
		switches := j.switches(c, followed)
		if len(switches) == 0 {
			advice := "name it in the provider block or the command that made this request"
			if len(followed) > 0 {
				advice = "add a context for it with its provider's own tool, and switch to that"
			}
			switches = []refusal.Remedy{{Purpose: "to reach " + c.Label(), Advice: advice}}
		}
		remedies = append(remedies, switches...)
	}
	if len(j.intent.Choices()) == 0 && j.intent.Rule == AddOns && j.root.Provable && len(followed) > 0 {
		remedies = append(remedies, refusal.Remedy{Purpose: "to go on", Advice: "switch to the context that it was built on"})
	}
	return remedies
}

// switchingCredentials is for a provider that has its own host, and takes its
// credentials from the current context.
func (j *judging) switchingCredentials() []refusal.Remedy {
	c, intended := cluster.Find(j.intent.Choices(), j.req.Target)
	if !intended {
		return nil
	}
	return j.switches(c, j.followed(func(current cluster.Cluster) bool { return current.Name == j.req.Signs }))
}

// followed returns the kubeconfigs whose current context may have led to this
// request, which does not say where it came from.
func (j *judging) followed(match func(cluster.Cluster) bool) []string {
	var kubeconfigs []string
	for _, c := range j.ev.Contexts() {
		if c.Current && match(c.Cluster) {
			kubeconfigs = append(kubeconfigs, c.Kubeconfig)
		}
	}
	return kubeconfigs
}

func (j *judging) switches(c cluster.Cluster, kubeconfigs []string) []refusal.Remedy {
	var remedies []refusal.Remedy
	for _, kubeconfig := range kubeconfigs {
		contexts := j.ev.Contexts()
		existing := slices.IndexFunc(contexts, func(context Context) bool {
			return context.Kubeconfig == kubeconfig && cluster.Same(context.Cluster, c)
		})
		var words []string
		switch {
		case j.root == nil && existing >= 0 && !strings.HasPrefix(contexts[existing].Name, "-"):
			words = []string{"kubectl", "config", "use-context", contexts[existing].Name}
		case j.root == nil, existing < 0 && !c.Addable():
			continue
		case len(j.intent.Choices()) > 1:
			words = []string{"kguard", "use", reference(c, j.intent.Choices())}
		default:
			words = []string{"kguard", "use"}
		}
		if kubeconfig != "" {
			words = append(words, "--kubeconfig", kubeconfig)
		}
		remedies = append(remedies, refusal.Remedy{Purpose: "to switch to " + c.Label(), Command: j.command(words...)})
	}
	return remedies
}

// pinning returns the way to make the target intended.
func (j *judging) pinning() []refusal.Remedy {
	t := j.target()
	if j.root == nil || t.Server == "" {
		return nil
	}
	// pin finds a name only in a kubeconfig.
	name := t.Server
	var known []cluster.Cluster
	for _, context := range j.ev.Contexts() {
		known = append(known, context.Cluster)
	}
	if c, ok := cluster.Find(known, t); ok {
		name = reference(c, known)
	}
	purpose := "if " + t.Label() + " is meant"
	if len(j.intent.Clusters) > 0 {
		purpose += " too"
	}
	add := j.command("kguard", "pin", "--add", name)
	// A second cluster would only make this provider's target ambiguous.
	p, ambient := j.ambientCaller()
	switch {
	case !ambient || len(j.intent.Clusters) == 0:
		return []refusal.Remedy{{Purpose: purpose, Command: add}}
	case len(j.root.Managed) == 0:
		return []refusal.Remedy{{Purpose: "if " + t.Label() + " is meant instead", Command: j.command("kguard", "pin", name)}}
	}
	return []refusal.Remedy{{Purpose: purpose, Advice: "name it in " + p.Address + ", then " + add}}
}

// pruning returns the way to have the target's entry removed or refreshed.
func (j *judging) pruning(purpose string) []refusal.Remedy {
	for _, c := range j.ev.Contexts() {
		if cluster.Same(c.Cluster, j.req.Target) && !strings.HasPrefix(c.Name, "-") {
			words := []string{"kguard", "prune", c.Name}
			if c.Kubeconfig != "" {
				words = append(words, "--kubeconfig", c.Kubeconfig)
			}
			return []refusal.Remedy{{Purpose: purpose, Command: escape.Command(words...)}}
		}
	}
	return nil
}

func (j *judging) command(words ...string) string {
	if j.root == nil {
		return escape.Command(words...)
	}
	return j.root.Shell + escape.Command(words...)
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
	return cmp.Or(c.Server, c.ARN)
}
