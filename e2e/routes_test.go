//go:build e2e

package e2e

import (
	"testing"

	"kguard/e2e/lab"
)

// contextByVariable is a provider whose cluster is up to each run.
const contextByVariable = `
variable "env" {}

provider "kubernetes" {
  config_path    = "~/.kube/config"
  config_context = var.env
}
`

// initFor gives the root the state that is kept for a cluster, as init -backend-config does.
func initFor(s *lab.Scenario, root *lab.Stack, c *lab.Cluster) {
	root.WithBackend("terraform {\n  backend \"local\" {}\n}", "-backend-config=path="+s.Path(c.Name+".tfstate"))
}

func TestDevsBackendIsRefusedProdsVariablesThoughBothArePinned(t *testing.T) {
	s := theLab.Scenario(t)
	root := s.Root("apps", contextByVariable, note)
	initFor(s, root, s.Dev)
	s.Guard()
	root.Run("kguard", "pin", "dev", "prod").Succeeds()
	root.Apply("-var=env=dev").Succeeds()

	root.Apply("-var=env=prod").Refused("wrong-cluster").Says(`var.env = "prod"`).Says("-var-file").Omits("--move")
	s.Prod.IsEmpty()

	root.Apply("-var=env=dev").Succeeds().Says("No changes")
	initFor(s, root, s.Prod)
	root.Apply("-var=env=prod").Succeeds()
	s.Dev.HasConfigMaps("note")
	s.Prod.HasConfigMaps("note")
}

func TestEachBackendOfARootPassesOnItsOwnCluster(t *testing.T) {
	s := theLab.Scenario(t)
	root := s.Root("apps", currentContext, note)
	s.Guard()
	for _, c := range []*lab.Cluster{s.Dev, s.Prod} {
		initFor(s, root, c)
		s.Use(c)
		root.Apply().Succeeds()
	}

	initFor(s, root, s.Dev)
	root.Destroy(noteAddress).Refused("wrong-cluster").Says(remedySwitch).Says("-backend-config")
	s.Dev.HasConfigMaps("note")

	root.Run("kguard", "use").Succeeds()
	root.Destroy(noteAddress).Succeeds()
	s.Dev.IsEmpty()
	s.Prod.HasConfigMaps("note")
}

func TestScriptIsHeldToTheContextThatAProviderNames(t *testing.T) {
	s := theLab.Scenario(t)
	// The script comes first, so no provider has asked for a token yet.
	root := s.Root("addons", devContext, onCreate("kubectl create configmap scripted"), `
resource "kubernetes_config_map_v1" "note" {
  depends_on = [terraform_data.script]
  metadata {
    name      = "note"
    namespace = var.namespace
  }
}`)
	s.Guard()
	s.Use(s.Prod)

	root.Apply().Refused("wrong-cluster").Says(remedySwitch)
	s.Prod.IsEmpty()

	root.Run("kguard", "use").Succeeds()
	root.Apply().Succeeds()
	s.Dev.HasConfigMaps("note", "scripted")
	s.Prod.IsEmpty()
}

func TestStackThatAColleagueMovedOutranksMemory(t *testing.T) {
	s := theLab.Scenario(t)
	root := s.Root("addons", currentContext, note)
	s.Guard()
	s.Use(s.Dev)
	root.Apply().Succeeds()

	// The colleague has records of their own, and the same state.
	colleague := func(verb string, c *lab.Cluster) {
		s.Use(c)
		root.Run("env", "KGUARD_CLUSTER="+c.Name, "XDG_STATE_HOME="+s.Path("colleague/state"), "XDG_CACHE_HOME="+s.Path("colleague/cache"),
			"terraform", verb, "-auto-approve").Succeeds()
	}
	colleague("destroy", s.Dev)
	colleague("apply", s.Prod)

	s.Use(s.Dev)
	root.Apply().Refused("wrong-cluster").Says("its objects are on prod").Says(remedySwitch)
	s.Dev.IsEmpty()

	root.Run("kguard", "use").Succeeds()
	root.Apply().Succeeds().Says("No changes")
	s.Dev.IsEmpty()
	s.Prod.HasConfigMaps("note")
}

func TestHelmIsJudgedOnTheFilesOfItsVariable(t *testing.T) {
	s := theLab.Scenario(t)
	root := s.Root("addons", release)
	s.Guard()
	s.Use(s.Prod)
	s.Run("cp", ".kube/config", "other").Succeeds()
	s.Use(s.Dev)
	root.Run("kguard", "pin", "dev").Succeeds()
	s.Setenv("KUBE_CONFIG_PATHS", s.Path("other"))

	root.Run("kguard", "status", "--short").Says("prod wrong-cluster")
	refusal := root.Apply().Refused("wrong-cluster")
	s.Prod.IsEmpty()

	root.Run("sh", "-c", refusal.Remedy("to switch to dev")).Succeeds()
	root.Run("kguard", "status", "--short").Says("dev ok")
	root.Apply().Succeeds()
	s.Dev.HasRelease("app")
	s.Prod.IsEmpty()
}

func TestSecondLiteralHostPassesBeforeItHasObjects(t *testing.T) {
	s := theLab.Scenario(t)
	provider := func(c *lab.Cluster) string { return "provider \"kubernetes\" {\n  " + c.Literal() + "\n}" }
	root := s.Root("addons", provider(s.Dev), note)
	root.Apply().Succeeds()

	// A host that is changed under its objects is no second provider.
	root.Write("main.tf", provider(s.Prod), note)
	root.Apply().Refused("wrong-cluster")
	s.Prod.IsEmpty()

	root.Write("main.tf", provider(s.Dev), note, hubEntry(s.Prod.Literal()))
	root.Apply().Succeeds()
	root.Terraform("plan").Succeeds().Says("No changes")
	s.Dev.HasConfigMaps("note")
	s.Prod.HasConfigMaps("entry")
}
