package remedy

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"kguard/internal/cluster"
	"kguard/internal/evidence"
	"kguard/internal/route"
	"kguard/internal/terraform"
	"kguard/internal/verdict"
)

// Pick returns the cluster that the root means or, given a name, that cluster if a script of the root may reach it.
func Pick(ev *evidence.Evidence, name string) (cluster.Cluster, error) {
	intent, err := ev.Intent()
	if err != nil {
		return cluster.Cluster{}, err
	}
	facts, _ := ev.Facts() // Intent has reported its error
	if facts.Root == nil && len(facts.Limit)+len(facts.Bound) == 0 {
		return cluster.Cluster{}, cmp.Or(facts.RootErr, terraform.ErrNoRoot)
	}
	_ = ev.Record(intent.Remember, nil) // the run can find it out again
	choices := slices.DeleteFunc(slices.Clone(intent.Clusters), func(c cluster.Cluster) bool { return !c.Known() && c.Alias == "" })
	switch {
	case intent.Pending:
		return cluster.Cluster{}, fmt.Errorf("this root has yet to create its cluster, %s", intent.Clusters[0].Source)
	case len(choices) == 0:
		return cluster.Cluster{}, cmp.Or(facts.Gap(), errors.New("this root's cluster is not known; name it with kguard pin CLUSTER"))
	case name == "" && len(choices) > 1:
		return cluster.Cluster{}, fmt.Errorf("this root has several clusters; name one of %s", listed(choices))
	case name == "":
		return choices[0], nil
	}
	if fits := slices.DeleteFunc(slices.Clone(choices), func(c cluster.Cluster) bool { return !c.Called(name) }); len(fits) > 0 {
		return evidence.One(name, fits)
	}
	if known, err := ev.Kubeconfigs.Lookup(name); err == nil {
		if meant, ok := cluster.Find(choices, known); ok {
			return meant, nil
		}
		if v, err := ev.Route(route.ScriptThrough(route.Context{Name: name, Cluster: known})); v.Outcome == verdict.Allow && v.Line < verdict.FirstUse {
			return known, err
		}
	}
	return cluster.Cluster{}, fmt.Errorf("%q is not one of this root's clusters: %s", name, listed(choices))
}

// listed names each cluster so that it is not taken for another of them.
func listed(clusters []cluster.Cluster) string {
	namesakes := map[string][]cluster.Cluster{}
	for _, c := range clusters {
		namesakes[c.Label()] = append(namesakes[c.Label()], c)
	}
	var names []string
	for _, c := range clusters {
		names = append(names, verdict.Distinguish(c, namesakes[c.Label()]))
	}
	return strings.Join(names, ", ")
}
