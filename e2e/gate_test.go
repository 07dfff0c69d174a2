//go:build e2e

package e2e

import (
	"testing"

	"kguard/e2e/lab"
)

// These roots hand their providers a credential of their own, so no plugin is asked and only the gate stands in the way.

const (
	fromDataSource = `
data "aws_eks_cluster" "this" { name = var.env }

locals {
  name = data.aws_eks_cluster.this.name
  host = data.aws_eks_cluster.this.endpoint
  ca   = data.aws_eks_cluster.this.certificate_authority[0].data
}`
	withToken = `
data "aws_eks_cluster_auth" "this" { name = local.name }

provider "kubernetes" {
  host                   = local.host
  cluster_ca_certificate = base64decode(local.ca)
  token                  = data.aws_eks_cluster_auth.this.token
}

provider "helm" {
  kubernetes = {
    host                   = local.host
    cluster_ca_certificate = base64decode(local.ca)
    token                  = data.aws_eks_cluster_auth.this.token
  }
}`
	envVariable = `variable "env" {}`
	bareRelease = `
resource "helm_release" "app" {
  name      = "app"
  namespace = var.namespace
  chart     = var.chart
}`
)

// onRunner runs kguard as a new CI runner would: with no kubeconfig, no records and no cache.
func onRunner(root *lab.Stack, args ...string) *lab.Result {
	const script = `new=$(mktemp -d "$HOME/runner.XXXXXX") &&
KUBECONFIG=$new/none XDG_STATE_HOME=$new XDG_CACHE_HOME=$new XDG_RUNTIME_DIR=$new exec kguard "$@"`
	return root.Run(append([]string{"sh", "-c", script, "sh"}, args...)...)
}

func TestGateStopsDevsStateWithProdsVariable(t *testing.T) {
	s := theLab.Scenario(t)
	root := s.Root("apps", envVariable, fromDataSource, withToken, note, bareRelease)
	apply := func(args ...string) *lab.Result {
		return onRunner(root, append([]string{"exec", "--", "terraform", "apply", "-auto-approve"}, args...)...)
	}
	root.Apply("-var=env=dev").Succeeds()

	root.Terraform("plan", "-var=env=prod", "-out=wrong").Succeeds().Says("2 to add")
	onRunner(root, "check", "wrong").Finds("wrong-cluster").Says(`var.env = "prod"`)
	onRunner(root, "check", "--var", "env=prod").Finds("wrong-cluster").Says(`var.env = "prod"`)
	root.KeepsState(func() {
		apply("-var=env=prod").Refused("wrong-cluster").Omits("Refreshing state")
		apply("wrong").Refused("wrong-cluster").Omits("Creating")
		root.PinnedTo(s.Prod)
		apply("wrong").Refused("wrong-cluster")
	})
	s.Prod.IsEmpty()

	root.PinnedTo(s.Dev)
	onRunner(root, "check", "--var", "env=dev").Succeeds().Omits("wrong-cluster:")
	apply("-var=env=dev").Succeeds().Says(preflightLine).Says("No changes")
	s.Dev.HasConfigMaps("note", "app")
}

func TestGatePassesAClusterThatWasRecreated(t *testing.T) {
	s := theLab.Scenario(t)
	old := s.NewCluster("dev")
	s.Setenv("TF_VAR_env", old.Name)
	root := s.TofuRoot("apps", envVariable, fromDataSource, withToken, note).OnS3()
	root.Apply().Succeeds()
	old.Destroy()
	recreated := s.NewCluster("dev")

	onRunner(root, "check", "--var", "env=prod").Finds("wrong-cluster")
	onRunner(root, "check").Succeeds().Omits("wrong-cluster:")
	onRunner(root, "exec", "--", "tofu", "plan", "-out=again").Succeeds().Says("1 to add")
	onRunner(root, "exec", "--", "tofu", "apply", "again").Succeeds()
	recreated.HasConfigMaps("note")
	s.Prod.IsEmpty()
}

func TestGateStopsAProviderInAnotherAccount(t *testing.T) {
	s := theLab.Scenario(t)
	root := s.Root("infra", `data "aws_caller_identity" "me" {}`).Manages(s.Dev)
	s.AddProfile("other", "444455556666")

	// The plan shows its account to a runner that has the right one.
	root.Run("env", "AWS_PROFILE=other", "terraform", "plan", "-out=wrong").Succeeds().Says("1 to add")
	onRunner(root, "check", "wrong").Finds("wrong-account").Says("444455556666").Says(s.Dev.ARN())
	onRunner(root, "check").Succeeds().Omits("wrong-account")

	s.Setenv("AWS_PROFILE", "other")
	onRunner(root, "check").Finds("wrong-account")
	onRunner(root, "exec", "--", "terraform", "apply", "wrong").Refused("wrong-cluster").Omits("Creating")
	root.HasInState(clusterAddress)
}
