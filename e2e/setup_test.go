//go:build e2e

package e2e

import (
	"fmt"
	"strings"
	"testing"

	"kguard/e2e/lab"
)

// applyLine takes its cluster from the environment, so that any tool can start it.
const applyLine = "terraform apply -auto-approve"

// setUpMachine runs kguard setup in a new home, beside a root on dev whose provider asks no plugin.
func setUpMachine(s *lab.Scenario, before map[string]string) *lab.Stack {
	root := s.Root("app", envVariable, ownTokenBy(s, "var.env"), note)
	root.Apply("-var=env=dev").Succeeds()
	// The system's own profile would take the lab's tools off the PATH of a login shell.
	path := strings.TrimSpace(s.Run("printenv", "PATH").Succeeds().Output())
	s.Write(".profile", "PATH="+path+"\n")
	for name, text := range before {
		s.Write(name, text)
	}
	s.Run("kguard", "setup", "--no-service").Succeeds()
	return root
}

// guards asserts that a command is refused prod's variables, and passes with dev's.
func guards(t *testing.T, s *lab.Scenario, root *lab.Stack, command ...string) {
	t.Helper()
	root.KeepsState(func() {
		root.Run(append([]string{"TF_VAR_env=prod"}, command...)...).Refused("wrong-cluster")
	})
	s.Prod.IsEmpty()
	passed := root.Run(append([]string{"TF_VAR_env=dev"}, command...)...).Succeeds().Says("Apply complete")
	if judged := strings.Count(passed.Output(), preflightLine); judged != 1 {
		t.Errorf("%q was judged %d times", command, judged)
	}
}

func TestAfterSetupEveryWayToStartTerraformIsGuarded(t *testing.T) {
	s := theLab.Scenario(t)
	root := setUpMachine(s, nil)
	root.Write("Makefile", "apply:\n\t"+applyLine)
	root.Write("terragrunt.hcl", `terraform_binary = "terraform"`)
	script := s.Script("deploy", applyLine)

	for _, command := range [][]string{
		{"bash", "-ic", applyLine}, {"zsh", "-ic", applyLine}, {"fish", "-c", applyLine},
		{"bash", "-lc", "make"}, {"zsh", "-lc", script},
	} {
		guards(t, s, root, command...)
	}
	s.Run("bash", "-ic", "kguard doctor").Succeeds().Says("this machine is covered")

	// Terragrunt runs in a copy, so its state is named.
	guards(t, s, root, "bash", "-lc", "terragrunt apply -auto-approve -state="+s.Path("app/terraform.tfstate"))
}

func TestAfterSetupMiseIsGuardedToo(t *testing.T) {
	s := theLab.Scenario(t)
	s.Setenv("MISE_OFFLINE", "1")
	s.Setenv("MISE_YES", "1")
	s.Setenv("MISE_TRUSTED_CONFIG_PATHS", s.Path(""))
	root := setUpMachine(s, map[string]string{".zshrc": `eval "$(mise activate zsh)"` + "\n", ".config/fish/config.fish": "mise activate fish | source\n"})
	// mise manages the lab's own Terraform, so it has nothing to download. The wrapper shows that it is mise's that runs.
	real := strings.TrimSpace(s.Run("sh", "-c", "command -v terraform").Succeeds().Output())
	s.Script("managed/bin/terraform", fmt.Sprintf(`[ "$1" != apply ] || echo from mise; exec %s "$@"`, real))
	s.Run("sh", "-ec", "ln -s bin/terraform managed/terraform; mise link terraform@1.0.0 managed").Succeeds()
	root.Write("mise.toml", "[tools]", `terraform = "1.0.0"`)
	root.Run("mise", "reshim").Succeeds()
	// Here mise is activated after kguard's lines, as when it is installed later.
	s.Run("sh", "-ec", `echo 'eval "$(mise activate bash)"' >>.bashrc`).Succeeds()
	enter := "cd ..\ncd app && " + applyLine + "\nexit"

	for _, command := range [][]string{
		{"sh", "-c", `PATH=~/.local/share/mise/shims:$PATH; PATH=$(kguard shims):$PATH; ` + applyLine},
		{"sh", "-c", `echo "$0" | bash -i`, enter},
		{"sh", "-c", `echo "$0" | zsh -i`, enter},
		{"fish", "-c", "cd ..; emit fish_prompt; cd app; emit fish_prompt; " + applyLine},
	} {
		root.KeepsState(func() { root.Run(append([]string{"TF_VAR_env=prod"}, command...)...).Refused("wrong-cluster") })
		root.Run(append([]string{"TF_VAR_env=dev"}, command...)...).Succeeds().Says("from mise").Says("Apply complete")
	}
	s.Prod.IsEmpty()
	// Outside a project, mise's shim starts the first other terraform on PATH.
	s.Run("sh", "-c", `PATH=~/.local/share/mise/shims:$PATH; PATH=$(kguard shims):$PATH; terraform version`).Succeeds().Says("Terraform v")
}
