//go:build e2e

package e2e

import (
	"testing"

	"kguard/e2e/lab"
)

// Each finding is shown with the fault that it foretells, and then with its fix.
// Nothing here is guarded by kguard install. The aws provider waits 70 s on a
// delete, so no cluster is deleted by Terraform: such a step is only planned.

// What Terraform says, and check quotes.
const (
	dialsLocalhost = "dial tcp 127.0.0.1:80: connect: connection refused"
	noRESTClient   = "cannot create REST client: no client config"
	nameIsTaken    = "ResourceInUseException: Cluster already exists with name"
)

func TestCheckFindsAProviderThatNamesNoCluster(t *testing.T) {
	s := theLab.Scenario(t)
	root := s.Root("infra", currentContext, note).Manages(s.Dev)
	s.Use(s.Prod)

	root.Check().Finds("ambient-provider").Says(clusterAddress)
	root.Apply().Succeeds()
	s.Prod.HasConfigMaps("note")
	s.Dev.IsEmpty()

	root.Write("main.tf", connectedTo(clusterAddress), note)
	root.Check().Succeeds()
	root.Apply().Succeeds()
	s.Dev.HasConfigMaps("note")
}

func TestCheckFindsAProviderWhoseClusterIsReplaced(t *testing.T) {
	s := theLab.Scenario(t)
	old, name := s.NewCluster("old"), s.ClusterName("new")
	root := s.Root("infra", connectedTo(clusterAddress), note).Manages(old)
	root.Apply().Succeeds()

	root.Write("cluster.tf", lab.EKSCluster(name))
	root.Terraform("plan", "-out=failed").Fails().Says(dialsLocalhost)
	root.Run("sh", "-c", "terraform show -json failed >failed.json").Succeeds()
	root.Check("failed.json").Finds("provider-unknown").Says(dialsLocalhost).Says("-target=" + clusterAddress)

	root.Terraform("plan", "-target="+clusterAddress, "-out=first").Succeeds().Says("must be replaced")
	root.Check("first").Succeeds()
	old.Destroy() // in place of that plan's delete
	root.Apply("-target=" + clusterAddress).Succeeds()
	created := s.CreatedCluster(name)
	root.Apply().Succeeds()
	created.HasConfigMaps("note")
}

func TestCheckFindsAProviderWhoseClusterIsSwitchedOff(t *testing.T) {
	s := theLab.Scenario(t)
	root := s.Root("infra", connectedTo(clusterAddress+"[0]"), `
variable "clusters" { default = 1 }

resource "kubernetes_config_map_v1" "note" {
  count = var.clusters
  metadata {
    name      = "note"
    namespace = var.namespace
  }
}`).Manages(s.Dev)
	root.Write("cluster.tf", lab.EKSClusterWith("count = var.clusters", `name = "dev"`))
	root.Apply().Succeeds()

	root.Terraform("plan", "-var=clusters=0", "-out=failed").Fails().Says(dialsLocalhost)
	root.Check("failed").Finds("provider-unknown").Says(noteAddress)
	s.Dev.HasConfigMaps("note")

	root.Destroy(noteAddress).Succeeds()
	s.Dev.IsEmpty()
	root.Terraform("plan", "-var=clusters=0", "-out=mended").Succeeds().Says("1 to destroy")
	root.Check("mended").Succeeds()
}

// OpenTofu makes this plan, and only it can show it.
func TestCheckFindsAProviderWhoseDataSourceIsDeferred(t *testing.T) {
	const source = "data.aws_eks_cluster.this"
	s := theLab.Scenario(t)
	root := s.TofuRoot("addons", connectedTo(source), note, `
variable "revision" { default = 1 }

resource "terraform_data" "network" { input = var.revision }

data "aws_eks_cluster" "this" {
  depends_on = [terraform_data.network]
  name       = "dev"
}`)
	root.Apply().Succeeds()

	s.Setenv("TF_VAR_revision", "2")
	root.Terraform("plan", "-out=failed").Fails().Says(dialsLocalhost)
	root.Check("failed").Finds("provider-unknown").Says("-target=" + source)

	root.Apply("-target=" + source).Succeeds()
	root.Terraform("plan").Succeeds().Says("No changes")
	s.Dev.HasConfigMaps("note")
}

func TestCheckFindsAReplacementUnderTheSameName(t *testing.T) {
	dependent := func(createFirst string) string {
		return `
resource "terraform_data" "nodes" {
  triggers_replace = aws_eks_cluster.this.endpoint
  lifecycle { create_before_destroy = ` + createFirst + ` }
}`
	}
	const replace = "-replace=" + clusterAddress
	s := theLab.Scenario(t)
	root := s.Root("infra", dependent("true")).Manages(s.Dev)

	root.Terraform("plan", replace, "-out=collides").Succeeds()
	root.Check("collides").Finds("name-collision").Says(nameIsTaken).Says("terraform_data.nodes")
	root.Terraform("apply", "collides").Fails().Says(nameIsTaken)
	root.HasInState(clusterAddress)

	root.Write("cluster.tf", lab.EKSCluster(s.ClusterName("new")))
	root.Terraform("plan", "-out=renamed").Succeeds().Says("+/- create replacement and then destroy")
	root.Check("renamed").Succeeds()

	root.Write("cluster.tf", lab.EKSCluster("dev"))
	root.Write("main.tf", dependent("false"))
	root.Terraform("plan", replace, "-out=mended").Succeeds().Says("-/+ destroy and then create replacement").Omits("+/-")
	root.Check("mended").Succeeds()
}

func TestCheckFindsAManifestBeforeItsCluster(t *testing.T) {
	s := theLab.Scenario(t)
	name := s.ClusterName("new")
	root := s.Root("infra", lab.EKSCluster(name), connectedTo(clusterAddress), manifest)

	root.Check().Finds("manifest-before-cluster").Says(noRESTClient).Says("-target=" + clusterAddress)
	root.Terraform("plan").Fails().Says(noRESTClient)

	root.Apply("-target=" + clusterAddress).Succeeds()
	created := s.CreatedCluster(name)
	root.Check().Succeeds()
	root.Apply().Succeeds()
	created.HasConfigMaps("note")
}
