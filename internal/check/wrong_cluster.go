package check

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"

	"kguard/internal/refusal"
	"kguard/internal/route"
	"kguard/internal/verdict"
)

// wrongCluster finds the routes whose verdict is a refusal, whatever their credential.
func wrongCluster(r *subject) (findings []Finding, notRun string) {
	var whys []string
	open := map[string][]string{}
	for _, v := range r.verdicts {
		switch {
		case r.explained[v.Route.Name] || v.Route.Kind == route.Account || v.Route.Kind == route.Cluster:
		case v.Outcome == verdict.Unknown || v.Line == verdict.Later:
			open[v.Because] = append(open[v.Because], v.Route.Name)
			if len(open[v.Because]) == 1 {
				whys = append(whys, v.Because)
			}
		case v.Refusal != nil:
			findings = append(findings, r.refused(v))
		}
	}
	for i, why := range whys {
		whys[i] = "for " + strings.Join(open[why], " and ") + ": " + why
	}
	return findings, strings.Join(whys, "; ")
}

func (r *subject) refused(v verdict.Verdict) Finding {
	f := Finding{
		at:        r.atRoute(v.Route),
		Cause:     v.Refusal.Summary,
		Error:     "none: Terraform would write to " + verdict.Distinguish(v.Route.Target, v.Refusal.Intended),
		Fix:       fixFor(v),
		Reason:    v.Refusal.Reason,
		ByDefault: byDefault(v.Route.Inputs),
	}
	if f.Reason != refusal.WrongCluster {
		f.Cause += " (" + string(f.Reason) + ")"
	}
	if v.Route.Guarded {
		f.Error = "kguard: refused (" + string(f.Reason) + "), which may come halfway through the apply"
	} else if f.Reason == refusal.WrongCredentials {
		f.Error = "Unauthorized"
	}
	return f
}

// fixFor is a refusal's first remedy.
func fixFor(v verdict.Verdict) string {
	remedies := v.Refusal.Remedies
	switch {
	case v.Refusal.Reason == refusal.NotCreatedYet && v.Route.Choice == route.ByCode && len(v.Refusal.Intended) > 0:
		// The code would still name another cluster once the root's own exists.
		return "take the host and the credentials from " + v.Refusal.Intended[0].Source + " or, if both clusters are meant, pin both"
	case len(remedies) == 0:
		return "to see what is known of it: kguard status"
	case remedies[0].Command != "":
		return remedies[0].Purpose + ": " + remedies[0].Command
	}
	return remedies[0].Advice
}

// atRoute is the setting that chooses a route's target, or else the nearest thing to it that the code has.
func (r *subject) atRoute(way route.Route) site {
	c, ok := r.configured[way.Name]
	switch {
	case ok && c.Range.Filename != "":
		for _, name := range clusterSettings {
			if v := c.Value(c.Path(name)...); v.Set {
				return atSetting(c.Provider, v)
			}
		}
		return site{c.Address, c.Range, withCalls(c.Range, c.Calls())}
	case ok && len(c.Users) > 0:
		return atResource(c.Users[0])
	case way.Kind == route.Scripts:
		if blocks := r.config.Blocks(oneOf("null_resource", "terraform_data", "external")); len(blocks) > 0 {
			return atResource(blocks[0])
		}
	}
	at := site{address: cmp.Or(way.Address, way.Name), line: hcl.Range{Filename: r.dir, Start: hcl.InitialPos}}
	for _, file := range r.config.Files() {
		if ext := filepath.Ext(strings.TrimSuffix(file, ".json")); filepath.Dir(file) == r.dir && (ext == ".tf" || ext == ".tofu") {
			at.line.Filename = file
			break
		}
	}
	return at
}

func byDefault(inputs []route.Input) bool {
	return slices.ContainsFunc(inputs, func(input route.Input) bool { return input.Default })
}
