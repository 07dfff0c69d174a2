package check

import (
	"fmt"
	"strings"

	"kguard/internal/terraform"
	"kguard/internal/terraform/eval"
)

// nameCollision finds a cluster whose successor would need its name while it still has it.
func nameCollision(r *subject) (findings []Finding, notRun string) {
	if r.plan == nil {
		return nil, needsPlan
	}
	// Terraform hands create_before_destroy down to all that a block depends on, even from one that is switched off.
	var eager []*eval.Resource
	for _, b := range r.config.Blocks(func(string) bool { return true }) {
		if b.Value("lifecycle", "create_before_destroy").Text() == "true" {
			eager = append(eager, b)
		}
	}
	createFirst := eval.Downstream(eager)
	for _, change := range r.plan.Changes {
		if !change.KeepsName || !change.Actions.CreateBeforeDestroy() {
			continue
		}
		declared := r.clustersOf([]eval.Source{{Address: change.Address, Block: eval.BlockOf(change.Address)}})
		if len(declared) == 0 {
			continue
		}
		cluster := declared[0]
		f := Finding{
			at:    atResource(cluster),
			Cause: change.Address + " is replaced create-before-destroy under the same name",
			Error: "a cluster of that name already exists",
			Fix:   "give the new cluster another name",
		}
		if terraform.IsEKS(change.Type) {
			f.Error = "ResourceInUseException: Cluster already exists with name"
		}
		if causes := createFirst(cluster); len(causes) > 0 {
			list := strings.Join(causes, " and ")
			f.Fix = fmt.Sprintf("remove create_before_destroy from %s, or %s", list, f.Fix)
			if causes[0] != cluster.Block || len(causes) > 1 {
				f.Cause += ", because of " + list
			}
		}
		findings = append(findings, f)
	}
	return findings, ""
}
