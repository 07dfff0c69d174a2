//go:build e2e

package e2e

import (
	"testing"

	"kguard/e2e/lab"
)

// While a run creates its cluster, its state does not show it yet.

func TestTofuOnS3CreatesAClusterAndUsesIt(t *testing.T) {
	s := theLab.Scenario(t)
	name := s.ClusterName("new")
	// The AWS CLI writes an unguarded entry, and no daemon is there to guard it.
	root := s.TofuRoot("infra", lab.EKSCluster(name), onceCreated(
		"set -e; aws eks update-kubeconfig --name "+name+"; kguard install; "+pause("created", "resume")+
			"; kubectl -n $TF_VAR_namespace create configmap own; ! kubectl --context prod create configmap stray")).OnS3()
	s.Guard()

	run := root.Start("tofu", "apply", "-auto-approve")
	run.Await("created")
	created := s.CreatedCluster(name)
	s.Write("resume", "")

	run.Wait().Succeeds().Says("kguard: refused")
	created.HasConfigMaps("own")
	s.Prod.IsEmpty()
	root.HasInState(clusterAddress, scriptAddress)
}

func TestEmptyHelmProviderBesideANewCluster(t *testing.T) {
	s := theLab.Scenario(t)
	name := s.ClusterName("new")
	root := s.Root("infra", lab.EKSCluster(name), `
provider "helm" {}

resource "helm_release" "app" {
  depends_on = [aws_eks_cluster.this]
  name       = "app"
  namespace  = var.namespace
  chart      = var.chart
}`).OnS3()
	s.Setenv("KUBE_CONFIG_PATH", s.Path(".kube/config"))
	s.Guard()
	s.Use(s.Prod)

	// The reason depends on whether Terraform has saved its state by then.
	root.Apply().Fails().Says("kguard: refused")
	root.HasInState(clusterAddress)

	created := s.CreatedCluster(name)
	root.Run("kguard", "use").Succeeds()
	root.Apply().Succeeds()
	created.HasRelease("app")
	s.Prod.IsEmpty()
}

func TestManifestBeforeItsCluster(t *testing.T) {
	const contextByARN = `
provider "kubernetes" {
  config_path    = "~/.kube/config"
  config_context = aws_eks_cluster.this.arn
}`
	s := theLab.Scenario(t)
	root := s.Root("infra", lab.EKSCluster(s.ClusterName("new")), contextByARN, manifest)
	s.Guard()

	s.Use(s.Prod)
	root.Apply().Refused("not-created-yet")

	s.Run("kubectl", "config", "rename-context", "dev", s.Dev.ARN()).Succeeds()
	s.Root("built", contextByARN, manifest).Manages(s.Dev).Apply().Succeeds()
	s.Dev.HasConfigMaps("note")
	s.Prod.IsEmpty()
}
