package verdict

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"kguard/internal/cluster"
)

func (j judging) wrongCluster() Verdict {
	target := j.target()
	summary := fmt.Sprintf("%s, but the request is for %s", j.intention(), distinguish(target, j.intent.Clusters))
	return j.refuse(WrongCluster, summary, j.switching())
}

func (j judging) noSuchHost() Verdict {
	summary := fmt.Sprintf("the endpoint of %s is not in DNS: the cluster is gone, or DNS or the VPN is at fault", j.target().Label())
	remedies := j.switching()
	if len(remedies) == 0 {
		remedies = []Remedy{{Purpose: "to see which clusters are alive", Command: "kguard status"}}
	}
	return j.refuse(NoSuchHost, summary, remedies)
}

// unknownTarget is one line, since there is no evidence to show.
func (j judging) unknownTarget(cause string) Verdict {
	v := Verdict{Intent: j.intent, Refusal: &Refusal{Reason: UnknownTarget, Summary: cause}}
	if root := j.intent.Root; root != nil {
		v.Refusal.Root, v.Refusal.Workspace = root.Dir, root.Workspace
	}
	return v
}

func (j judging) noTarget() Verdict {
	return j.unknownTarget("the client did not say which cluster it wants: run kguard install, or add --server URL to kguard token")
}

func (j judging) refuse(reason Reason, summary string, remedies []Remedy) Verdict {
	v := j.unknownTarget(summary)
	v.Refusal.Reason, v.Refusal.Request, v.Refusal.Remedies = reason, j.target().Identity(), remedies
	for _, c := range j.intent.Clusters {
		v.Refusal.Intended = append(v.Refusal.Intended, c.Identity())
	}
	return v
}

// intention is the first half of a summary: who intends what.
func (j judging) intention() string {
	others := append([]cluster.Cluster{j.target()}, j.intent.Clusters...)
	var names []string
	for _, c := range j.intent.Clusters {
		if name := distinguish(c, others); !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	list := strings.Join(names, " and ")
	switch {
	case j.intent.Rule == Named:
		return j.intent.Clusters[0].Source + " names " + list
	case j.intent.Root.Running:
		return "this Terraform run manages " + list
	}
	return fmt.Sprintf("the root %s manages %s", j.intent.Root.Dir, list)
}

// target is the request's target, under the names that the user knows it by.
func (j judging) target() cluster.Cluster {
	t := j.req.Target
	for _, context := range j.ev.Contexts() {
		if known := context.Cluster; t.Server != "" && cluster.Same(known, t) {
			t.Name, t.Region, t.ARN, t.Alias = known.Name, known.Region, known.ARN, known.Alias
			break
		}
	}
	t.Name = cmp.Or(t.Name, j.req.Signs)
	return t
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
