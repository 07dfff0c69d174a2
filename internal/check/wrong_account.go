package check

import (
	"cmp"
	"slices"

	"kguard/internal/terraform/eval"
)

func wrongAccount(r *subject) (findings []Finding, notRun string) {
	wrong, unknown := r.ev.WrongAccounts()
	for _, w := range wrong {
		for _, c := range r.clustersIn[eval.BlockOf(w.Address)] {
			if c.Address == w.Address {
				findings = append(findings, Finding{
					at: atResource(c), Cause: w.Cause(), Fix: w.Fix(),
					Error:     "none: the run would read, create or change a cluster of that name in account " + w.Account,
					ByDefault: byDefault(slices.Concat(w.SignIn.Profile.Inputs, w.SignIn.Role.Inputs)),
				})
			}
		}
	}
	if unknown != nil {
		notRun = unknown.Error()
	}
	if len(r.clusters) > 0 {
		notRun = cmp.Or(notRun, r.noState)
	}
	return findings, notRun
}
