package check

import (
	"fmt"
	"slices"

	"kguard/internal/terraform/eval"
	"kguard/internal/verdict"
)

// objectsVanished finds a route whose objects the plan finds all gone, which is how the wrong cluster looks.
func objectsVanished(r *subject) (findings []Finding, notRun string) {
	if r.plan == nil {
		return nil, needsPlan
	}
	gone := map[string]bool{}
	for _, address := range r.plan.Vanished {
		gone[eval.BlockOf(address)] = true
	}
	for _, address := range r.plan.Prior() {
		delete(gone, eval.BlockOf(address))
	}
	for _, v := range r.verdicts {
		way := v.Route
		placed := way.Previous.Known() || way.Constant() || v.Line == verdict.Objects || v.Line == verdict.Managed
		if placed || v.Outcome == verdict.Refuse || r.explained[way.Name] || len(way.Addresses) == 0 ||
			slices.ContainsFunc(way.Addresses, func(address string) bool { return !gone[eval.BlockOf(address)] }) {
			continue
		}
		findings = append(findings, Finding{
			Note:  true,
			at:    r.atRoute(way),
			Cause: fmt.Sprintf("the plan finds the objects of provider %s gone, such as %s, and nothing says which cluster they were on", way.Name, way.Addresses[0]),
			Error: "none: Terraform would create them again, on what may be another cluster",
			Fix:   "unless they were deleted on purpose, check the variables, the backend and the context; to look for them: kguard status --pull",
		})
	}
	return findings, ""
}
