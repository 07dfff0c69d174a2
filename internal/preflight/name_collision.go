package preflight

import (
	"fmt"
	"slices"
	"strings"

	"kguard/internal/terraform"
	"kguard/internal/terraform/module"
)

// nameCollision finds a cluster whose successor would need its name while it still has it.
func nameCollision(r *root) (findings []Finding, notRun string) {
	if r.plan == nil {
		return nil, needsPlan
	}
	for _, change := range r.plan.Changes {
		i := slices.IndexFunc(r.clusters, func(c *module.Resource) bool { return module.Source{Address: c.Address}.Matches(change.Address) })
		if i < 0 || !change.KeepsName || !change.Actions.CreateBeforeDestroy() {
			continue
		}
		cluster := r.clusters[i]
		f := Finding{
			at:    atResource(cluster),
			Cause: change.Address + " is replaced create-before-destroy under the same name",
			Error: "a cluster of that name already exists",
			Fix:   "give the new cluster another name",
		}
		if terraform.IsEKS(change.Type) {
			f.Error = "ResourceInUseException: Cluster already exists with name"
		}
		if causes := r.createFirst(cluster); len(causes) > 0 {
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

// createFirst returns the blocks whose create_before_destroy the cluster has. Terraform
// hands it down to all that a block depends on, even from one that is switched off.
func (r *root) createFirst(cluster *module.Resource) (blocks []string) {
	for _, b := range r.config.Blocks(func(string) bool { return true }) {
		if b.Value("lifecycle", "create_before_destroy").Text() == "true" && (b.Block == cluster.Block || b.DependsOn(cluster)) {
			blocks = append(blocks, b.Block)
		}
	}
	return blocks
}
