package check

import (
	"fmt"
	"slices"

	"kguard/internal/terraform"
	"kguard/internal/terraform/eval"
)

// awsAuthRace finds an aws-auth that EKS may create first, as it does for a
// managed node group or a Fargate profile.
func awsAuthRace(r *subject) (findings []Finding, notRun string) {
	nodes := map[*eval.Resource][]*eval.Resource{}
	for _, node := range r.config.Resources(oneOf("aws_eks_node_group", "aws_eks_fargate_profile")) {
		if cluster, ok := r.joins(node); ok {
			nodes[cluster] = append(nodes[cluster], node)
		}
	}
	if len(nodes) == 0 {
		return nil, ""
	}
	for _, auth := range r.config.Resources(oneOf("kubernetes_config_map", "kubernetes_config_map_v1", "kubernetes_manifest")) {
		if !isAWSAuth(auth) {
			continue
		}
		if r.noState != "" {
			return nil, r.noState
		}
		cluster, ok := r.keeps(auth)
		if !ok || !r.creates(auth) {
			continue
		}
		reported := map[string]bool{}
		for _, node := range nodes[cluster] {
			if !reported[node.Block] && !node.DependsOn(auth) && !r.leftOut(node.Block) {
				reported[node.Block] = true
				at := atResource(node)
				at.blocks = append(at.blocks, atResource(auth).blocks...)
				findings = append(findings, Finding{
					at:    at,
					Cause: fmt.Sprintf("%s does not wait for %s, so EKS can create aws-auth first", node.Address, auth.Address),
					Error: `configmaps "aws-auth" already exists`,
					Fix:   r.waitFor(auth, node),
				})
			}
		}
	}
	return findings, ""
}

func isAWSAuth(r *eval.Resource) bool {
	is := func(value string, path ...string) bool { return r.Value(path...).Text() == value }
	if r.Type == "kubernetes_manifest" {
		return is("ConfigMap", "manifest", "kind") && is("aws-auth", "manifest", "metadata", "name") && is("kube-system", "manifest", "metadata", "namespace")
	}
	return is("aws-auth", "metadata", "name") && is("kube-system", "metadata", "namespace")
}

// joins returns the cluster in whose aws-auth EKS enters a node group or profile, if it
// does and that is certain. The cluster is nil in a root that manages none.
func (r *subject) joins(node *eval.Resource) (cluster *eval.Resource, ok bool) {
	if !node.Certain || node.Data {
		return nil, false
	}
	if len(r.clusters) == 0 {
		return nil, true
	}
	theirs := r.clustersOf(node.Sources("cluster_name"))
	if len(theirs) == 0 {
		// The name is written out, or has come through another resource, such as a time_sleep.
		name := node.Value("cluster_name").Text()
		theirs = slices.DeleteFunc(slices.Clone(r.clusters), func(c *eval.Resource) bool {
			return name == "" && !node.DependsOn(c) || name != "" && name != c.Value("name").Text()
		})
	}
	if len(theirs) != 1 {
		return nil, false
	}
	mode := theirs[0].Value("access_config", "authentication_mode")
	return theirs[0], !mode.Set || mode.Text() == "CONFIG_MAP"
}

// keeps is like joins, for the cluster that an aws-auth is made on.
func (r *subject) keeps(auth *eval.Resource) (cluster *eval.Resource, ok bool) {
	switch len(r.clusters) {
	case 0:
		// The cluster is managed elsewhere, and only one provider leaves no doubt which it is.
		return nil, !slices.ContainsFunc(r.connections, func(c terraform.Connection) bool {
			return c.Type == "kubernetes" && c.Provider != auth.Provider()
		})
	case 1:
		// A host that is known now is not that of a cluster yet to be made.
		return r.clusters[0], auth.Provider().Value("host").Text() == "" || !r.creates(r.clusters[0])
	}
	ours := r.clustersBehind(r.connection(auth))
	if len(ours) != 1 {
		return nil, false
	}
	return ours[0], true
}

func (r *subject) waitFor(auth, node *eval.Resource) string {
	patch := "patch aws-auth with a kubernetes_config_map_v1_data (force = true) that waits for the nodes"
	from, to := node.Calls(), auth.Calls()
	common := 0
	for common < min(len(from), len(to)) && from[common].Name == to[common].Name {
		common++
	}
	// Each as the module that has both names it.
	local := func(resource *eval.Resource, calls []eval.Call) string {
		if len(calls) > common {
			return "module." + calls[common].Name
		}
		prefix := 0
		for _, call := range calls {
			prefix += len("module." + call.Name + ".")
		}
		return resource.Block[prefix:]
	}
	switch {
	case r.blocks[node.Block]:
		return fmt.Sprintf("it exists already, so import kube-system/aws-auth as %s, or %s", auth.Address, patch)
	case slices.ContainsFunc(from[:common], func(c eval.Call) bool { return c.Installed }):
		return fmt.Sprintf("use a version of module.%s in which it waits, or have that create no aws-auth and %s", from[0].Name, patch)
	case auth.DependsOn(node):
		return fmt.Sprintf("%s waits for it, so %s instead", auth.Block, patch)
	case auth.DependsOnBranch(node):
		return fmt.Sprintf("pass the id of %s on to %s in a variable, and list that in its depends_on; a depends_on between %s and %s would make a cycle",
			auth.Block, node.Block, local(node, from), local(auth, to))
	}
	return fmt.Sprintf("add depends_on = [%s] to %s", local(auth, to), local(node, from))
}
