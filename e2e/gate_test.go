//go:build e2e

package e2e

import (
	"encoding/base64"
	"fmt"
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
	fromRemoteState = `
data "terraform_remote_state" "infra" {
  backend = "local"
  config  = { path = "../${var.env}.tfstate" }
}

locals {
  name = data.terraform_remote_state.infra.outputs.name
  host = data.terraform_remote_state.infra.outputs.endpoint
  ca   = data.terraform_remote_state.infra.outputs.ca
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
	withOwnExec = `
provider "kubernetes" {
  host                   = local.host
  cluster_ca_certificate = base64decode(local.ca)
  exec {
    api_version = "client.authentication.k8s.io/v1beta1"
    command     = "aws"
    args        = ["eks", "get-token", "--cluster-name", local.name]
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

// writeInfraState writes the state of a root that manages the cluster, and has its whereabouts as outputs.
func writeInfraState(s *lab.Scenario, c *lab.Cluster) {
	entry := s.Kubeconfig().Clusters[c.ARN()]
	s.Write(c.Name+".tfstate", fmt.Sprintf(`{"version":4,"terraform_version":"1.5.0","serial":1,"lineage":%[1]q,
"outputs":{"name":{"type":"string","value":%[1]q},"endpoint":{"type":"string","value":%[2]q},"ca":{"type":"string","value":%[3]q}},
"resources":[{"mode":"managed","type":"aws_eks_cluster","name":"this","provider":"provider[\"registry.terraform.io/hashicorp/aws\"]",
"instances":[{"attributes":{"name":%[1]q,"arn":%[4]q,"endpoint":%[2]q,"certificate_authority":[{"data":%[3]q}]}}]}]}`,
		c.Name, entry.Server, base64.StdEncoding.EncodeToString(entry.CertificateAuthorityData), c.ARN()))
}

func TestGateStopsDevsStateWithProdsVariable(t *testing.T) {
	for _, row := range []struct {
		name, binary, code string
		onS3, helm         bool
		// twinsRun has Terraform run the twins too, and each start of the aws provider takes seconds.
		twinsRun bool
	}{
		{name: "data sources", binary: "terraform", code: fromDataSource + withToken, helm: true},
		{name: "remote state", binary: "tofu", code: fromRemoteState + withToken, helm: true, twinsRun: true},
		{name: "own exec", binary: "terraform", code: fromDataSource + withOwnExec, onS3: true},
	} {
		t.Run(row.name, func(t *testing.T) {
			s := theLab.Scenario(t)
			writeInfraState(s, s.Dev)
			writeInfraState(s, s.Prod)
			newRoot, addresses, configMaps := s.Root, []string{noteAddress}, []string{"note"}
			if row.binary == "tofu" {
				newRoot = s.TofuRoot
			}
			root := newRoot("apps", envVariable, row.code, note)
			if row.helm {
				root.Write("release.tf", bareRelease)
				addresses, configMaps = append(addresses, releaseAddress), append(configMaps, "app")
			}
			if row.onS3 {
				root.OnS3()
			}
			apply := func(args ...string) *lab.Result {
				return onRunner(root, append([]string{"exec", "--", row.binary, "apply", "-auto-approve"}, args...)...)
			}
			apply("-var=env=dev").Succeeds()

			root.Terraform("plan", "-var=env=prod", "-out=wrong").Succeeds().Says(fmt.Sprintf("%d to add", len(addresses)))
			onRunner(root, "check", "wrong").Finds("wrong-cluster").Says(`var.env = "prod"`)
			onRunner(root, "check", "--var", "env=prod").Finds("wrong-cluster").Says(`var.env = "prod"`)
			apply("-var=env=prod").Refused("wrong-cluster").Omits("Refreshing state")
			apply("wrong").Refused("wrong-cluster").Omits("Creating")
			s.Prod.IsEmpty()
			s.Dev.HasConfigMaps(configMaps...)
			root.HasInState(addresses...)

			onRunner(root, "check", "--var", "env=dev").Succeeds().Omits("wrong-cluster:")
			if row.twinsRun {
				onRunner(root, "exec", "--", row.binary, "plan", "-var=env=dev", "-out=right").Succeeds().Says("No changes").Omits("kguard:")
				onRunner(root, "check", "right").Succeeds().Omits("wrong-cluster:")
			}

			root.Run("kguard", "pin", "prod").Succeeds()
			onRunner(root, "check", "--var", "env=prod").Succeeds().Omits("wrong-cluster:")
			if row.twinsRun {
				apply("wrong").Succeeds()
				s.Prod.HasConfigMaps(configMaps...)
			}
		})
	}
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
