//go:build e2e

package e2e

import "testing"

func TestProviderThatNamesItsContextIgnoresTheCurrentOne(t *testing.T) {
	s := theLab.Scenario(t)
	root := s.Root("infra", devContext, note, hubEntry(`config_path = "~/.kube/config"`, `config_context = "prod"`)).Manages(s.Dev)
	s.Guard()
	s.Use(s.Prod)

	// The root registers dev in a hub, and needs no pin for that.
	root.Apply().Succeeds()
	s.Dev.HasConfigMaps("note")
	s.Prod.HasConfigMaps("entry")
}

func TestDevsHostGetsNoTokenOfProd(t *testing.T) {
	s := theLab.Scenario(t)
	root := s.Root("infra", note, `
provider "kubernetes" {
  config_path            = "~/.kube/config"
  host                   = aws_eks_cluster.this.endpoint
  cluster_ca_certificate = base64decode(aws_eks_cluster.this.certificate_authority[0].data)
}`).Manages(s.Dev)
	s.Guard()

	s.Use(s.Prod)
	root.Apply().Refused("wrong-credentials").Says(remedySwitch).Omits("Unauthorized")
	s.Dev.IsEmpty()

	root.Run("kguard", "use").Succeeds()
	root.Apply().Succeeds()
	s.Dev.HasConfigMaps("note")
	s.Prod.IsEmpty()
}

func TestTwoProvidersWithAKubeconfigEach(t *testing.T) {
	s := theLab.Scenario(t)
	root := s.Root("addons", `provider "kubernetes" { config_path = "~/dev.yaml" }`, note, hubEntry(`config_path = "~/prod.yaml"`))
	s.Guard()
	s.Run("sh", "-c", "for c in dev prod; do kubectl config view --raw --minify --context $c >$c.yaml; done").Succeeds()

	root.Apply().Succeeds()
	s.Dev.HasConfigMaps("note")
	s.Prod.HasConfigMaps("entry")

	root.Run("kguard", "pin", "dev", "prod").Succeeds()
	root.Terraform("plan").Succeeds().Says("No changes")
	root.Run("kguard", "pin", "dev").Succeeds()
	root.Terraform("plan").Refused("wrong-cluster")
}
