//go:build e2e

package e2e

import (
	"strings"
	"testing"
)

const writeToBoth = "for c in dev prod; do kubectl --context $c create configmap note; done"

// These roots are pinned, which spares them the aws provider.

func TestRunIsKnownByItsProgram(t *testing.T) {
	for name, install := range map[string]string{
		"tf":                    `ln -s "$(command -v terraform)"`,
		"terraform_linux_amd64": `cp "$(command -v terraform)"`,
		"terraform.real":        `cp "$(command -v tofu)"`,
	} {
		t.Run(name, func(t *testing.T) {
			s := theLab.Scenario(t)
			root := s.Root("infra", onCreate(writeToBoth))
			s.Guard()
			root.Run("kguard", "pin", "dev").Succeeds()
			root.Run("sh", "-c", "rm .terraform.lock.hcl && "+install+" ~/"+name).Succeeds()

			root.Run(s.Path(name), "apply", "-auto-approve").Refused("wrong-cluster")
			s.Dev.HasConfigMaps("note")
			s.Prod.IsEmpty()
		})
	}
}

func TestScriptInTheBackgroundIsBound(t *testing.T) {
	for name, start := range map[string]string{
		"plain": "~/later &",
		"nohup": "cd / && nohup ~/later >/dev/null 2>&1 &",
	} {
		t.Run(name, func(t *testing.T) {
			s := theLab.Scenario(t)
			s.Script("later", pause("left", "resume")+"; "+writeToBoth+"; touch ~/ended")
			root := s.Root("infra", onCreate("("+start+")\n"+pause("running", "ended")))
			s.Guard()
			root.Run("kguard", "pin", "dev").Succeeds()

			run := root.Start("terraform", "apply", "-auto-approve")
			run.Await("running")
			root.Run("kubectl", "--context", "prod", "create", "configmap", "by-person").Succeeds()
			s.Write("resume", "")
			run.Wait().Succeeds()
			s.Dev.HasConfigMaps("note")
			s.Prod.HasConfigMaps("by-person")
			s.Run("kguard", "explain").Succeeds().Says("refused (wrong-cluster)")
		})
	}
}

func TestScriptThatMayNotLookAtItsRunPasses(t *testing.T) {
	s := theLab.Scenario(t)
	// The lab may have only one user. With no capabilities, the kernel hides the run as it does from another.
	const kubectl = "setpriv --bounding-set=-all --inh-caps=-all kubectl"
	root := s.Root("infra", onCreate(kubectl+" --context dev create configmap note && KGUARD_CLUSTER=dev "+kubectl+" --context prod create configmap note"))
	s.Guard()

	root.Apply().Refused("wrong-cluster").Says("its cluster is not checked; give it KGUARD_CLUSTER")
	s.Dev.HasConfigMaps("note")
	s.Prod.IsEmpty()
}

func TestProvidersWarningsAndStopsReachTheUser(t *testing.T) {
	s := theLab.Scenario(t)
	root := s.Root("addons", release)
	s.Guard()
	s.Use(s.Dev)
	root.Run("env", "XDG_STATE_HOME="+s.Path("addons/main.tf"), "terraform", "apply", "-auto-approve").
		Succeeds().Says("kguard cannot write its records")
	root.Run("kguard", "pin", "prod").Succeeds()

	// Whether the log gets the reason depends on the system's rules for tracing.
	logged := root.Run("sh", "-c", "terraform plan >ci.log 2>&1 || cat ci.log").Says("Error:")
	t.Log("the reason is in the log:", strings.Contains(logged.Output(), "refused (wrong-cluster)"))
	s.Run("kguard", "explain").Succeeds().Says("refused (wrong-cluster)")
	root.Run("sh", "-c", "terraform plan >>all.log 2>&1 || cat all.log").Says("refused (wrong-cluster)")
	root.HasInState(releaseAddress)
	s.Dev.HasRelease("app")
}
