package verdict

import (
	"slices"

	"kguard/internal/cluster"
)

// Rule is the rule that gave an intent. The first that applies counts.
type Rule int

// The rules, by the numbers that the manual gives them.
const (
	Named   Rule = 1 // KGUARD_CLUSTER names the clusters
	Managed Rule = 2 // the root pins them, or its state manages them
	Creates Rule = 3 // the root will create its cluster, so none that exists is meant
	AddOns  Rule = 4 // the root uses clusters that it does not manage
	None    Rule = 5 // only the endpoint is checked
)

// Intent is which clusters the caller means to reach.
type Intent struct {
	Rule Rule
	// Clusters pass with no further evidence.
	Clusters []cluster.Cluster
	// Expected are the clusters that the root points to when there are none of
	// those: the ones it will create, or the ones it reads or names.
	Expected []cluster.Cluster
	// Root is nil when the intent comes from no root.
	Root *RootFacts
}

// Intend works out the intent. With an UnknownError, Clusters still holds those
// that were intended when the root could last be read.
func Intend(ev IntentEvidence) (Intent, error) {
	named, err := ev.Named()
	if err != nil || len(named) > 0 {
		return Intent{Rule: Named, Clusters: named}, err
	}
	root, err := ev.Root()
	if err != nil || root == nil {
		return Intent{Rule: None}, err
	}
	intent, err := intendRoot(root, ev)
	if root.Unreadable != nil {
		err = root.Unreadable
	}
	if err != nil {
		return intent, &UnknownError{Err: err}
	}
	return intent, nil
}

func intendRoot(root *RootFacts, ev IntentEvidence) (Intent, error) {
	if clusters := slices.Concat(root.Managed, root.Pins); len(clusters) > 0 {
		return Intent{Rule: Managed, Clusters: clusters, Root: root}, nil
	}
	intent := Intent{Rule: AddOns, Root: root}
	for _, m := range root.Remembered {
		c := m.Cluster
		c.Source = "remembered: " + describe(m.Basis)
		intent.Clusters = append(intent.Clusters, c)
	}
	if root.Provable || root.Unreadable != nil {
		return intent, nil
	}
	declared, err := ev.Declared()
	if len(declared.Creates) > 0 && !root.HasObjects {
		return Intent{Rule: Creates, Expected: declared.Creates, Root: root}, nil
	}
	intent.Expected = slices.Concat(dataSources(root, declared), declared.named())
	return intent, err
}

// dataSources are the clusters that a root reads. State knows them exactly, but
// only once it has been saved; until then the configuration gives their names.
func dataSources(root *RootFacts, declared Declared) []cluster.Cluster {
	clusters := slices.Clone(root.Read)
	for _, c := range declared.Reads {
		if c.Name != "" && !slices.ContainsFunc(root.Read, func(read cluster.Cluster) bool { return read.Name == c.Name }) {
			clusters = append(clusters, c)
		}
	}
	return clusters
}

func (d Declared) named() []cluster.Cluster {
	var clusters []cluster.Cluster
	for _, p := range d.Providers {
		if p.Cluster.Server != "" {
			clusters = append(clusters, p.Cluster)
		}
	}
	return clusters
}

// Choices are the existing clusters that a user might switch to, each once.
func (i Intent) Choices() []cluster.Cluster {
	switch {
	case len(i.Clusters) > 0:
		return cluster.Distinct(i.Clusters)
	case i.Rule != AddOns:
		return nil
	}
	return cluster.Distinct(i.Expected)
}

// several reports whether there is more than one cluster to mean. The old and
// the new life of one that is being replaced count as one.
func (i Intent) several() bool {
	choices := i.Choices()
	return slices.ContainsFunc(choices, func(c cluster.Cluster) bool {
		first := choices[0]
		replaced := c.Source == first.Source && slices.ContainsFunc(i.Root.Managed, func(m cluster.Cluster) bool { return m.Source == c.Source })
		return !cluster.Same(c, first) && !replaced && (c.ARN == "" || c.ARN != first.ARN)
	})
}
