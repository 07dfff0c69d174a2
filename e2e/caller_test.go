//go:build e2e

package e2e

import "testing"

func TestDestroyTimeKubectlIsBoundToItsRun(t *testing.T) {
	s := theLab.Scenario(t)
	root := s.Root("infra", onDestroy("kubectl delete configmap ingress")).PinnedTo(s.Dev)
	s.Dev.AddConfigMap("ingress")
	s.Prod.AddConfigMap("ingress")
	s.Guard()
	root.Apply().Succeeds()

	s.Use(s.Prod)
	root.Destroy(scriptAddress).Refused("wrong-cluster").Says(remedySwitch)
	root.HasInState(scriptAddress)

	s.Use(s.Dev)
	root.Destroy(scriptAddress).Succeeds()
	s.Dev.IsEmpty()
	s.Prod.HasConfigMaps("ingress")
}

func TestPersonsKubectlInARunningRootIsNotBound(t *testing.T) {
	s := theLab.Scenario(t)
	root := s.Root("infra", onCreate(pause("running", "resume")+"; kubectl create configmap by-run")).PinnedTo(s.Dev)
	s.Guard()
	s.Use(s.Prod)

	run := root.Start("terraform", "apply", "-auto-approve")
	run.Await("running")
	root.Run("kubectl", "create", "configmap", "by-person").Succeeds()
	s.Write("resume", "")

	run.Wait().Refused("wrong-cluster")
	s.Prod.HasConfigMaps("by-person")
}

func TestTwoRunsAtOnceAreEachJudgedOnTheirOwnRoot(t *testing.T) {
	s := theLab.Scenario(t)
	// Each run writes to both clusters while the other is under way.
	script := func(self, other string) string {
		return onCreate(pause(self+".began", other+".began") +
			"; for c in dev prod; do kubectl --context $c create configmap from-" + self + "; done; " +
			pause(self+".ended", other+".ended"))
	}
	devRoot := s.Root("dev", script("dev", "prod")).PinnedTo(s.Dev)
	prodRoot := s.Root("prod", script("prod", "dev")).PinnedTo(s.Prod)
	s.Guard()

	devRun := devRoot.Start("terraform", "apply", "-auto-approve")
	prodRun := prodRoot.Start("terraform", "apply", "-auto-approve")
	devRun.Wait().Succeeds().Says("refused (wrong-cluster)")
	prodRun.Wait().Succeeds().Says("refused (wrong-cluster)")
	s.Dev.HasConfigMaps("from-dev")
	s.Prod.HasConfigMaps("from-prod")
}

func TestRefusalShowsInKubectlsOutput(t *testing.T) {
	for _, hint := range []struct{ variable, value, remedy string }{
		{"KGUARD_CLUSTER", "dev", "kubectl config use-context dev"}, // there is no root for kguard use
		{"KGUARD_TF_DIR", "infra", remedySwitch},
	} {
		t.Run(hint.variable, func(t *testing.T) {
			s := theLab.Scenario(t)
			s.Root("infra").Manages(s.Dev)
			s.Guard()
			s.Setenv(hint.variable, hint.value)

			s.Use(s.Prod)
			s.Run("kubectl", "create", "configmap", "note").Refused("wrong-cluster").Says(hint.remedy)
			s.Use(s.Dev)
			s.Run("kubectl", "create", "configmap", "note").Succeeds()
			s.Dev.HasConfigMaps("note")
			s.Prod.IsEmpty()
		})
	}
}

func TestVersionedBinaryWithItsOwnDataDirectory(t *testing.T) {
	s := theLab.Scenario(t)
	root := s.Root("infra", onCreate("for c in dev prod; do kubectl --context $c create configmap note; done")).
		ManagesByWorkspace(s.Dev, s.Prod).OnS3().SelectWorkspace("dev")
	root.Run("sh", "-c", `mv .terraform ~/data && cp "$(command -v terraform)" ~/terraform1.15.5`).Succeeds()
	s.Script("bin/terraform", "echo 'this is not the binary of the run' >&2; exit 1")
	s.Setenv("TF_DATA_DIR", s.Path("data"))
	s.Guard()

	root.Run("sh", "-c", "PATH=~/bin:$PATH exec ~/terraform1.15.5 apply -auto-approve").Refused("wrong-cluster")
	s.Dev.HasConfigMaps("note")
	s.Prod.IsEmpty()
}
