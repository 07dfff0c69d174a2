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
	root.Check().Finds("wrong-cluster").Says("its objects are on prod")
	root.Move(s.Dev).Succeeds()
	root.Check().Succeeds()
	s.Dev.HasConfigMaps("note")
}

func TestCheckFindsAProviderWhoseClusterIsReplaced(t *testing.T) {
	s := theLab.Scenario(t)
	root := s.Root("infra", connectedTo(clusterAddress), note).Manages(s.Dev)
	root.Apply().Succeeds()

	root.Write("cluster.tf", lab.EKSCluster("renamed"))
	root.Terraform("plan", "-out=failed").Fails().Says(dialsLocalhost)
	root.Check("failed").Finds("provider-unknown").Says(dialsLocalhost).Says("-target=" + clusterAddress)

	root.Terraform("plan", "-target="+clusterAddress, "-out=first").Succeeds().Says("must be replaced")
	root.Check("first").Succeeds()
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
