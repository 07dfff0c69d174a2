package check

import (
	"fmt"
	"slices"

	"kguard/internal/terraform/eval"
)

// manifestBeforeCluster finds a kubernetes_manifest that cannot be planned: unlike
// other resources, it asks the cluster for its schema at plan time.
func manifestBeforeCluster(r *subject) (findings []Finding, notRun string) {
	reported := map[string]bool{}
	needed := map[*eval.Provider]*eval.Resource{}
	for _, manifest := range r.config.Resources(oneOf("kubernetes_manifest")) {
		if !manifest.Certain || reported[manifest.Block] || len(r.clusters) == 0 {
			continue
		}
		if r.noState != "" {
			return nil, r.noState
		}
		cluster, known := needed[manifest.Provider()]
		if !known {
			cluster = r.missingCluster(manifest)
			needed[manifest.Provider()] = cluster
		}
		if cluster == nil || r.leftOut(manifest.Block) {
			continue
		}
		reported[manifest.Block] = true
		findings = append(findings, Finding{
			at:       atResource(manifest),
			explains: routeName(manifest.Provider()),
			Cause:    fmt.Sprintf("%s is planned against its cluster, and %s does not exist yet", manifest.Address, cluster.Address),
			Error:    `"cannot create REST client: no client config", or a plan against the current context's cluster`,
			Fix:      "create the cluster first, with " + r.targeted("apply", cluster.Address) + ", or move the manifest to a root of its own",
		})
	}
	return findings, ""
}

// missingCluster returns the cluster that a manifest is meant for, if that has yet to be created.
func (r *subject) missingCluster(manifest *eval.Resource) *eval.Resource {
	c := r.connection(manifest)
	meant := r.clustersBehind(c)
	if len(meant) == 0 && r.isAmbient(c) {
		meant = r.clusters
	}
	if len(meant) == 0 || slices.ContainsFunc(meant, func(cluster *eval.Resource) bool { return !r.creates(cluster) }) {
		return nil
	}
	return meant[0]
}
