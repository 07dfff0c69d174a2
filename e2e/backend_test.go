//go:build e2e

package e2e

import (
	"fmt"
	"testing"

	"kguard/e2e/lab"
)

// kguard reads these states with state pull, which must change nothing.

func TestWorkspaceOnS3DecidesForEveryCommand(t *testing.T) {
	s := theLab.Scenario(t)
	root := s.Root("infra", currentContext, note).OnS3()
	for _, c := range []*lab.Cluster{s.Prod, s.Dev} {
		s.Use(c)
		root.SelectWorkspace(c.Name).Apply().Succeeds()
	}
	s.Guard()
	s.Use(s.Prod)

	root.Terraform("plan").Refused("wrong-cluster").Says(remedySwitch)
	root.Apply().Refused("wrong-cluster")
	root.Destroy(noteAddress).Refused("wrong-cluster")
	root.HasInState(noteAddress)
	s.Dev.HasConfigMaps("note")

	root.Run("kguard", "use").Succeeds()
	root.Destroy(noteAddress).Succeeds()
	s.Dev.IsEmpty()
	s.Prod.HasConfigMaps("note")
}

func TestTwentyCallsAtOncePullStateOnce(t *testing.T) {
	s := theLab.Scenario(t)
	// The token is signed beforehand, for twenty AWS CLIs would take most of the time.
	s.SignsWith(s.Dev, "cat ~/credential.json")
	s.Run("sh", "-c", "aws eks get-token --cluster-name dev >credential.json").Succeeds()
	root := s.Root("infra", onCreate(pause("began", "call")+
		"; seq 20 | xargs -P 20 -I N kubectl --context dev create configmap n-N; "+pause("called", "end"))).Manages(s.Dev).OnS3()
	s.Guard()
	onePull := s.Bucket().Downloads(func() { root.Terraform("state", "pull").Succeeds() })

	run := root.Start("terraform", "apply", "-auto-approve")
	run.Await("began")
	got := s.Bucket().Downloads(func() { s.Write("call", ""); run.Await("called") })
	s.Write("end", "")
	run.Wait().Succeeds()

	if onePull == 0 || got != onePull {
		t.Errorf("state was downloaded %d times, where one pull does it %d times", got, onePull)
	}
	var names []string
	for n := range 20 {
		names = append(names, fmt.Sprint("n-", n+1))
	}
	s.Dev.HasConfigMaps(names...)
}

func TestEncryptedTofuState(t *testing.T) {
	s := theLab.Scenario(t)
	root := s.TofuRoot("addons", currentContext, note)
	s.Setenv("TF_ENCRYPTION", `
key_provider "pbkdf2" "key" { passphrase = "only the run has this" }
method "aes_gcm" "sealed" { keys = key_provider.pbkdf2.key }
state { method = method.aes_gcm.sealed }`)
	s.Use(s.Dev)
	root.Apply().Succeeds()
	root.Run("cat", "terraform.tfstate").Says("encrypted_data").Omits("kubernetes_config_map")
	s.Guard()

	s.Use(s.Prod)
	root.Apply().Refused("wrong-cluster")
	s.Prod.IsEmpty()
	s.Use(s.Dev)
	root.Apply().Succeeds().Says("No changes")
}

func TestReadingAMissingWorkspaceOnS3CreatesNone(t *testing.T) {
	s := theLab.Scenario(t)
	root := s.Root("infra").ManagesByWorkspace(s.Dev).OnS3().SelectWorkspace("dev")
	s.Guard()
	s.Setenv("KGUARD_TF_DIR", s.Path("infra"))
	s.Run("kubectl", "--context", "prod", "get", "configmaps").Refused("wrong-cluster")
	s.Run("kubectl", "--context", "dev", "get", "configmaps").Succeeds()

	root.SelectWorkspace("deleted")
	s.Run("kubectl", "get", "configmaps").Refused("not-created-yet")
	s.Run("env", "TF_WORKSPACE=mistyped", "kubectl", "get", "configmaps").Refused("not-created-yet")
	root.Run("kguard", "use").Fails()
	s.Bucket().HasObjects("env:/dev/infra.tfstate")

	// A bare pull would have made it.
	root.Terraform("state", "pull").Succeeds()
	s.Bucket().HasObjects("env:/dev/infra.tfstate", "env:/deleted/infra.tfstate")
}

func TestKubernetesBackend(t *testing.T) {
	s := theLab.Scenario(t)
	s.Guard()
	s.Use(s.Dev)
	root := s.Root("addons", currentContext, note, onCreate("kubectl config use-context prod; kubectl create configmap stray")).
		WithBackend(kubernetesBackend(s))

	root.Apply("-target=" + noteAddress).Succeeds()
	s.Dev.HasConfigMaps("note")
	s.Dev.HasSecrets("tfstate-default-addons")

	// From here on, the backend's own settings lead to prod.
	root.Apply("-target=" + scriptAddress).Refused("unknown-target")
	s.Prod.IsEmpty()
	s.Run("env", "KGUARD_TF_DIR=addons", "kubectl", "create", "configmap", "stray").Refused("unknown-target")
	s.Prod.IsEmpty()
	s.Run("env", "KGUARD_TF_DIR=addons", "kubectl", "--context", "dev", "get", "configmap", "note").Succeeds()
	s.Prod.IsEmpty()
}
