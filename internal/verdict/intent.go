package verdict

import "kguard/internal/cluster"

// Rule is the rule that gave an intent. The first that applies counts.
type Rule int

// The rules, by the numbers that the manual gives them.
const (
	Named   Rule = 1 // KGUARD_CLUSTER names the clusters
	Managed Rule = 2 // the root's state manages them
	None    Rule = 5 // only the endpoint is checked
)

// Intent is which clusters the caller means to reach.
type Intent struct {
	Rule     Rule
	Clusters []cluster.Cluster
	// Root is nil when the intent comes from no root.
	Root *Root
}

// Intend works out the intent.
func Intend(ev Evidence) (Intent, error) {
	named, err := ev.Named()
	if err != nil || len(named) > 0 {
		return Intent{Rule: Named, Clusters: named}, err
	}
	root, err := ev.Root()
	switch {
	case err != nil || root == nil:
		return Intent{Rule: None, Root: root}, err
	case len(root.Managed) > 0:
		return Intent{Rule: Managed, Clusters: root.Managed, Root: root}, nil
	}
	return Intent{Rule: None, Root: root}, nil
}
