package check

import (
	"cmp"

	"kguard/internal/route"
	"kguard/internal/terraform/eval"
	"kguard/internal/verdict"
)

// wrongAccount finds the aws providers whose verdict is a refusal.
func wrongAccount(r *subject) (findings []Finding, notRun string) {
	for _, v := range r.verdicts {
		if v.Route.Kind != route.Account || v.Outcome == verdict.Allow {
			continue
		}
		if v.Outcome == verdict.Unknown {
			notRun = cmp.Or(notRun, v.Because)
			continue
		}
		for _, c := range r.clustersIn[eval.BlockOf(v.Route.User)] {
			if c.Address == v.Route.User {
				findings = append(findings, Finding{
					at: atResource(c), Cause: v.Refusal.Summary, Fix: fixFor(v), ByDefault: byDefault(v.Route.Inputs),
					Error: "none: the run would read, create or change a cluster of that name in account " + v.Route.Target.Account(),
				})
			}
		}
	}
	return findings, notRun
}
