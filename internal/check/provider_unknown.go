package check

import (
	"fmt"
	"slices"

	"kguard/internal/route"
	"kguard/internal/terraform"
	"kguard/internal/terraform/eval"
)

// providerUnknown finds a provider that goes blank while it has objects to refresh.
// With none it does no harm: the provider is configured again during the apply.
func providerUnknown(r *subject) (findings []Finding, notRun string) {
	if r.plan == nil {
		return nil, needsPlan
	}
	objects := map[*eval.Provider][]string{}
	var providers []*eval.Provider
	for _, block := range r.config.Blocks(route.Reaches) {
		if p := block.Provider(); !block.Data && (r.blocks[block.Block] || r.lostBlocks[block.Block]) && !r.leftOut(block.Block) {
			if objects[p] == nil {
				providers = append(providers, p)
			}
			objects[p] = append(objects[p], block.Block)
		}
	}
	for _, p := range providers {
		if f, ok := r.blank(terraform.Connection{Provider: p}, objects[p]); ok {
			findings = append(findings, f)
		}
	}
	return findings, ""
}

func (r *subject) blank(c terraform.Connection, objects []string) (Finding, bool) {
	for _, name := range clusterSettings {
		sources := c.Sources(c.Path(name)...)
		for _, source := range sources {
			change, ok := r.lost(source)
			// A deleted source gives way to any other that the value falls back on.
			if !ok || change.Actions.Delete() && slices.ContainsFunc(sources, r.stays) {
				continue
			}
			f := Finding{
				at:       atSetting(c.Provider, c.Value(c.Path(name)...)),
				Error:    dialsLocalhost,
				explains: routeName(c.Provider),
				Fix:      "apply it first, with " + r.targeted("apply", change.Address),
			}
			verb := "replaces"
			switch {
			case change.Actions.Delete():
				verb = "deletes"
				f.Fix = "switch it on again, destroy the objects first with " + r.targeted("destroy", objects...) + ", and then switch it off"
			case change.Actions.Read():
				verb = "reads only during the apply"
				if behind := r.clustersOf([]eval.Source{source}); len(behind) == 1 {
					f.Fix += ", or take " + name + " and the like from " + behind[0].Address + " itself"
				}
			case change.Actions.Create():
				verb = "has yet to create"
			}
			if r.isKept(change.Address) {
				f.Fix = "check the variables, the workspace and the backend: that cluster is pinned or protected"
			}
			f.Cause = fmt.Sprintf("the %s of %s comes from %s, which this plan %s, so %s cannot be refreshed", name, c.Address, change.Address, verb, objects[0])
			return f, true
		}
	}
	return Finding{}, false
}

// lost returns the change that leaves a source without a value, if there is one for each of its instances.
func (r *subject) lost(source eval.Source) (first terraform.Change, ok bool) {
	for _, c := range r.changesIn[source.Block] {
		if !source.Matches(c.Address) {
			continue
		}
		unknown := slices.Contains(c.Unknown, source.Attribute) || source.Attribute == "" && len(c.Unknown) > 0
		// A destroy plan gives no reason, and keeps each value to the end.
		if deleted := c.Actions.Delete() && c.HasReason; !unknown && !deleted {
			return first, false
		}
		if !ok {
			first, ok = c, true
		}
	}
	return first, ok
}

func (r *subject) stays(source eval.Source) bool {
	_, lost := r.lost(source)
	return !lost && slices.ContainsFunc(r.config.Resources(oneOf(source.Type)), func(other *eval.Resource) bool { return source.Matches(other.Address) })
}
