package check

import (
	"kguard/internal/cluster"
	"kguard/internal/route"
	"kguard/internal/terraform/eval"
	"kguard/internal/verdict"
)

// clusterReplaced finds a protected cluster that the run would delete, and a pinned one that it would give another name.
func clusterReplaced(r *subject) (findings []Finding, notRun string) {
	causes := map[string]string{}
	for _, v := range r.verdicts {
		if v.Route.Kind == route.Cluster && v.Outcome == verdict.Refuse {
			causes[v.Route.Name] = v.Refusal.Summary
		}
	}
	for _, way := range r.ev.Survey().Clusters() {
		if way.Renamed != "" && causes[way.Name] == "" && r.isPinned(way.Target) && (r.plan == nil || r.plan.Deletes(way.Address)) {
			causes[way.Name] = "this run replaces the cluster " + way.Target.Label() + ", which is pinned" + verdict.Renaming(way)
		}
		if causes[way.Name] == "" {
			continue
		}
		f := Finding{
			at: r.atRoute(way), Cause: causes[way.Name], ByDefault: byDefault(way.Inputs) && r.plan == nil,
			Error: "none: Terraform would delete " + way.Target.Label() + ", and all that runs on it",
			Fix:   "check the variables (-var, -var-file), the workspace and the backend; if it is meant, a person has to decide",
		}
		if declared := r.clustersIn[eval.BlockOf(way.Address)]; len(declared) > 0 {
			f.at = atResource(declared[0])
		}
		findings = append(findings, f)
	}
	return findings, ""
}

func (r *subject) isPinned(c cluster.Cluster) bool {
	facts, _ := r.ev.Facts() // open has reported its error
	return cluster.Has(facts.Root.Pins, c)
}

// isKept reports whether an address is that of a cluster which is pinned or protected. No fix may say to replace it.
func (r *subject) isKept(address string) bool {
	for _, c := range r.ev.Survey().Stored.Managed {
		if c.Source == address && (r.isPinned(c) || r.ev.Protection(c).Protected) {
			return true
		}
	}
	return false
}
