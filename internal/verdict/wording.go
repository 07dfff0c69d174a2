package verdict

import (
	"fmt"
	"slices"
	"strings"

	"kguard/internal/cluster"
	"kguard/internal/escape"
	"kguard/internal/refusal"
)

// wrongCluster refuses a target that is not intended. missing is an object of
// the state that it turned out not to have, if it was asked.
func (j *judging) wrongCluster(missing string) Verdict {
	target := distinguish(j.target(), j.intent.Choices())
	summary := fmt.Sprintf("%s, but the request is for %s", j.intention(), target)
	if missing != "" {
		summary = fmt.Sprintf("%s was built on another cluster: %s does not have its %s", j.subject(), target, missing)
	}
	return j.refuse(refusal.WrongCluster, summary, j.switching(), j.pinning())
}

func (j *judging) noSuchHost() Verdict {
	cause, remedies := "the cluster is gone, or DNS or the VPN is at fault", j.switching()
	switch j.ev.Fate(j.target()) {
	case cluster.Destroyed:
		cause, remedies = "EKS says that it was destroyed", append(remedies, j.pruning("to remove its contexts")...)
	case cluster.Recreated:
		cause, remedies = "EKS says that it was re-created at another", append(remedies, j.pruning("to refresh its entry")...)
	case cluster.Lives:
		cause = "EKS says that it is alive, so DNS or the VPN is at fault"
		remedies = append(remedies, refusal.Remedy{Purpose: "to reach it", Advice: "connect to its network or, if it is new, wait for its name"})
	}
	summary := fmt.Sprintf("the endpoint of %s is not in DNS: %s", j.target().Label(), cause)
	if len(remedies) == 0 {
		remedies = []refusal.Remedy{{Purpose: "to see which clusters are alive", Command: "kguard status"}}
	}
	return j.refuse(refusal.NoSuchHost, summary, remedies)
}

func (j *judging) notCreatedYet() Verdict {
	summary := fmt.Sprintf("%s creates its own cluster, but the request is for %s, which is not that one", j.subject(), j.target().Label())
	// Without an unknown key, an address takes in every instance.
	address, _, _ := strings.Cut(j.intent.Expected[0].Source, "[*]")
	first := refusal.Remedy{Purpose: "to create it first", Advice: "apply with " + escape.Command("-target="+address)}
	then := refusal.Remedy{Purpose: "once it exists", Command: j.command("kguard", "use")}
	return j.refuse(refusal.NotCreatedYet, summary, []refusal.Remedy{first, then}, j.pinning())
}

func (j *judging) wrongCredentials() Verdict {
	summary := fmt.Sprintf("the server is %s, but the token command signs for %s", j.target().Label(), j.req.Signs)
	mend := refusal.Remedy{Purpose: "to mend it for good", Advice: "take the host and the credentials from one cluster"}
	return j.refuse(refusal.WrongCredentials, summary, j.switchingCredentials(), []refusal.Remedy{mend})
}

func (j *judging) ambiguousTarget(p Provider) Verdict {
	summary := fmt.Sprintf("%s, but %s uses %s, which names no cluster", j.intention(), p.User, p.Address)
	mend := refusal.Remedy{Purpose: "to mend it", Advice: "give that provider a host or a config_context, or pass its module one that has"}
	remedies := []refusal.Remedy{mend}
	if len(j.root.Managed) > 0 {
		remedies = append(remedies, refusal.Remedy{Purpose: "to see where", Command: j.command("kguard", "check")})
	}
	return j.refuse(refusal.AmbiguousTarget, summary, remedies)
}

func (j *judging) needsPin() Verdict {
	summary := fmt.Sprintf("nothing shows that %s is meant for %s, and first_use is set to refuse", j.subject(), j.target().Label())
	return j.refuse(refusal.UnknownTarget, summary, j.pinning())
}

func (j *judging) unproved(cause string) Verdict {
	summary := fmt.Sprintf("cannot tell whether %s was built on %s: %s", j.subject(), j.target().Label(), cause)
	return j.refuse(refusal.UnknownTarget, summary, j.switching(), j.pinning())
}

func (j *judging) noTarget() Verdict {
	return j.unknownTarget("the client did not say which cluster it wants: run kguard install, or add --server URL to kguard token")
}

// unknownTarget is one line, since there is no evidence to show.
func (j *judging) unknownTarget(cause string) Verdict {
	v := Verdict{Intent: j.intent, Refusal: &refusal.Refusal{Reason: refusal.UnknownTarget, Summary: cause}}
	if j.root != nil {
		v.Refusal.Root, v.Refusal.Workspace = j.root.Dir, j.root.Workspace
	}
	return v
}

func (j *judging) refuse(reason refusal.Reason, summary string, remedies ...[]refusal.Remedy) Verdict {
	v := j.unknownTarget(summary)
	v.Refusal.Reason, v.Refusal.Request, v.Refusal.Remedies = reason, j.target().Identity(), slices.Concat(remedies...)
	v.Refusal.Intended = j.intent.Shown()
	return v
}

// Shown are the clusters to show as the intent, each once and without its CA.
func (i Intent) Shown() []cluster.Cluster {
	clusters := i.Choices()
	if i.Rule == Creates {
		clusters = i.Expected
	}
	shown := make([]cluster.Cluster, len(clusters))
	for n, c := range clusters {
		shown[n] = c.Identity()
	}
	return shown
}

func (j *judging) subject() string {
	if j.root.Running {
		return "this Terraform run"
	}
	return "the root " + j.root.Dir
}

// intention is the first half of a summary: who intends what.
func (j *judging) intention() string {
	choices := j.intent.Choices()
	var names []string
	for _, c := range choices {
		names = append(names, distinguish(c, append([]cluster.Cluster{j.target()}, choices...)))
	}
	list := strings.Join(names, " and ")
	switch {
	case j.intent.Rule == Named:
		return j.intent.Clusters[0].Source + " names " + list
	case j.intent.Rule == Managed && len(j.root.Pins) == 0:
		return j.subject() + " manages " + list
	}
	return j.subject() + " is for " + list
}

// distinguish names c so that it is not taken for one of others: two accounts,
// or two lives of one cluster, can share a name.
func distinguish(c cluster.Cluster, others []cluster.Cluster) string {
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

func describe(b cluster.Basis) string {
	switch b {
	case cluster.Proved:
		return "it holds objects of the state"
	case cluster.Declares:
		return "the configuration names it"
	case cluster.Succeeds:
		return "it was re-created under its ARN"
	default:
		return "first use, unverified"
	}
}
