//go:build e2e

package e2e

import (
	"fmt"
	"strings"
	"testing"

	"kguard/e2e/lab"
)

const question = "Type its name"

// answer types a name at the one question that a command asks on a terminal.
func answer(t *testing.T, in *lab.Stack, command, name string) *lab.Result {
	t.Helper()
	in.Run("rm", "-f", "keyboard").Succeeds()
	run, press := in.StartOnTerminal(command)
	run.AwaitText(question)
	// A second question would take an empty line, and so fail the test without hanging it.
	press(name + "\n" + strings.Repeat("\n", 20))
	result := run.Wait()
	if asked := strings.Count(result.Output(), question); asked != 1 {
		t.Errorf("%s asked %d times", command, asked)
	}
	return result
}

func commitProtection(s *lab.Scenario) {
	s.Write(".kguard.yaml", fmt.Sprintf("version: 2\nclusters: {prod: %q}\nprotected: [prod]\n", s.Prod.ARN()))
}

func TestANewMachineIsRefusedADestroyOnTheCommittedProtectedCluster(t *testing.T) {
	s := theLab.Scenario(t)
	root := s.Root("apps", byFile(s), note)
	root.Apply("-var=env=prod").Succeeds()
	commitProtection(s)
	s.Run("rm", "-rf", ".kube", ".local/state/kguard", ".config/kguard").Succeeds()
	const destroy = "kguard exec -- terraform destroy -auto-approve -var=env=prod"

	root.GatedApply("-var=env=prod").Succeeds()
	root.KeepsState(func() {
		root.Run("sh", "-c", destroy).Refused("protected").Says("a person has to decide").Says(noteAddress).Omits("unlock")
		answer(t, root, destroy, "dev").Refused("protected")
	})
	s.Prod.HasConfigMaps("note")

	answer(t, root, destroy, "prod").Succeeds()
	s.Prod.IsEmpty()
}

func TestTerragruntAsksOnceForAllItsUnits(t *testing.T) {
	s := theLab.Scenario(t)
	for _, name := range []string{"one", "two"} {
		writeScriptedUnit(s.Dir("live/" + name))
	}
	protectProd(s)
	live := s.Dir("live")
	const apply = "kguard exec -- terragrunt run --all --non-interactive apply"

	answer(t, live, apply, "dev").Fails().Says("refused (protected)")
	s.Prod.IsEmpty()

	answer(t, live, apply, "prod").Succeeds()
	s.Prod.HasConfigMaps("one", "two")
	answer(t, live, strings.Replace(apply, "apply", "destroy", 1), "prod").Succeeds().Says("destroy")
}

func TestVariablesThatRenameAProtectedClusterAreRefused(t *testing.T) {
	s := theLab.Scenario(t)
	root := s.Root("infra").Manages(s.Prod)
	root.Write("cluster.tf", envVariable, lab.EKSClusterWith("name = var.env"))
	commitProtection(s)

	root.KeepsState(func() {
		root.GatedApply("-var=env=other").Refused("protected").Says("deletes or replaces the cluster prod")
	})
	s.Run("kubectl", "--context", "prod", "get", "namespaces").Succeeds()
}
