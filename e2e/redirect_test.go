//go:build e2e

package e2e

import (
	"testing"

	"kguard/e2e/lab"
)

func TestGateNeverFollowsALeftoverWorkspace(t *testing.T) {
	s := theLab.Scenario(t)
	root := s.Root("app", currentContext, note)
	for _, c := range []*lab.Cluster{s.Dev, s.Prod} {
		s.Use(c)
		root.SelectWorkspace(c.Name).Apply().Succeeds()
	}
	root.Write("Makefile", "destroy:\n\tterraform destroy -auto-approve\n")
	s.Use(s.Dev)

	root.Run("kguard", "exec", "--", "terraform", "destroy", "-auto-approve").Refused("wrong-cluster").Says("goes to dev").Says("workspace prod")
	root.Run("kguard", "exec", "--", "make", "destroy").Refused("wrong-cluster").Says("goes to dev").Says("workspace prod")
	s.Prod.HasConfigMaps("note")
	s.Dev.HasConfigMaps("note")
	root.HasInState(noteAddress)

	root.SelectWorkspace("dev").Run("kguard", "exec", "--", "make", "destroy").Succeeds()
	s.Dev.IsEmpty()
	s.Prod.HasConfigMaps("note")
}

// There KUBE_CTX beats a block's own context, but only for a manifest.
func TestExecLeavesAManifestOfProviderTwoOnItsOwnCluster(t *testing.T) {
	s := theLab.Scenario(t)
	root := s.Root("app", currentContext, note, `
provider "kubernetes" {
  alias          = "hub"
  config_path    = "~/.kube/config"
  config_context = "prod"
}

resource "kubernetes_manifest" "entry" {
  provider = kubernetes.hub
  manifest = { apiVersion = "v1", kind = "ConfigMap", metadata = { name = "entry", namespace = var.namespace } }
}`).WithProviderTwo()
	s.Use(s.Dev)
	root.Apply().Succeeds()

	root.Run("env", "KUBE_CTX=dev", "terraform", "plan").Succeeds().Says("1 to add")
	root.Run("kguard", "exec", "--", "terraform", "apply", "-auto-approve").Succeeds().Says("No changes")
	root.Run("sh", "-ec", `eval "$(kguard env --cluster dev)"; terraform apply -auto-approve`).Succeeds().Says("No changes")
	s.Dev.HasConfigMaps("note")
	s.Prod.HasConfigMaps("entry")
}

func TestExecKeepsWhatBeatsItsContextFromProd(t *testing.T) {
	s := theLab.Scenario(t)
	root := s.Root("app", note, `
provider "kubernetes" {
  config_path    = "~/.kube/config"
  config_context = ""
}`, onCreate(`helm install app "$TF_VAR_chart"`))
	s.Setenv("HELM_KUBECONTEXT", "prod")
	s.Use(s.Prod)

	root.Run(steeredApply...).Refused("wrong-cluster").Says("goes to prod")
	s.Prod.IsEmpty()

	s.Use(s.Dev)
	root.Run(steeredApply...).Succeeds()
	s.Dev.HasConfigMaps("note", "app")
	s.Prod.IsEmpty()
}
