package check

import (
	"fmt"
	"slices"

	"kguard/internal/terraform/eval"
)

// mayCreateAWSAuth are the types after which a new cluster may have an aws-auth.
var mayCreateAWSAuth = oneOf(
	"aws_eks_node_group", "aws_eks_fargate_profile", "awscc_eks_nodegroup", "awscc_eks_fargate_profile", "aws_cloudformation_stack",
	"kubernetes_config_map", "kubernetes_config_map_v1", "kubernetes_manifest", "kubectl_manifest", "helm_release",
	"null_resource", "terraform_data", "external",
)

// awsAuthMissing finds a patch to the aws-auth of a new cluster, which starts with none.
func awsAuthMissing(r *subject) (findings []Finding, notRun string) {
	for _, patch := range r.config.Resources(oneOf("kubernetes_config_map_v1_data")) {
		if !isAWSAuth(patch) || !patch.Certain || r.leftOut(patch.Block) {
			continue
		}
		behind := r.clustersBehind(r.connection(patch))
		if len(behind) != 1 {
			continue
		}
		if r.noState != "" {
			return nil, r.noState
		}
		if !r.creates(behind[0]) || slices.ContainsFunc(r.config.Resources(mayCreateAWSAuth), patch.DependsOn) {
			continue
		}
		findings = append(findings, Finding{
			Note:  true,
			at:    atResource(patch),
			Cause: fmt.Sprintf("%s patches the aws-auth of %s, which is new, and nothing that it waits for creates that", patch.Address, behind[0].Address),
			Error: `The ConfigMap "aws-auth" does not exist`,
			Fix:   r.provideAWSAuth(patch, behind[0]),
		})
	}
	return findings, ""
}

func (r *subject) provideAWSAuth(patch, cluster *eval.Resource) string {
	for _, node := range r.config.Resources(oneOf("aws_eks_node_group", "aws_eks_fargate_profile")) {
		if joined, ok := r.joins(node); ok && joined == cluster && len(node.Calls())+len(patch.Calls()) == 0 && !node.DependsOn(patch) {
			return fmt.Sprintf("add depends_on = [%s] to %s", node.Block, patch.Block)
		}
	}
	return "have it wait for a managed node group or Fargate profile or, if there is none, create aws-auth with a kubernetes_config_map_v1"
}
