package status

import (
	"kguard/internal/cluster"
	"kguard/internal/evidence"
	"kguard/internal/verdict"
)

// describe words an intent. unknown is why it could not be made out, if it could not.
func describe(ev *evidence.Evidence, intent verdict.Intent, unknown error) (*Root, Intent) {
	var root *Root
	if located, _ := ev.Located(); located != nil {
		root = &Root{Dir: located.Dir, Workspace: located.Workspace, Backend: located.Backend}
	}
	out := Intent{Rule: intent.Rule, Clusters: []cluster.Cluster{}}
	for _, c := range intent.Clusters {
		out.Clusters = append(out.Clusters, c.Identity())
	}
	switch {
	case unknown != nil:
		out.Source = "unknown: " + unknown.Error()
	case intent.Rule == verdict.Named:
		out.Source = "named by " + ev.NamedBy()
	case intent.Rule == verdict.Managed:
		out.Source = "managed in the root's state"
	case root != nil:
		out.Source = "none: kguard finds no EKS cluster in plain local state, so only the endpoint is checked"
	default:
		out.Source = "none: only the endpoint is checked"
	}
	return root, out
}
