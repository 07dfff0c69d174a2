//go:build e2e

package e2e

import (
	"fmt"
	"strings"
	"testing"

	"kguard/e2e/lab"
)

var steeredApply = []string{"kguard", "exec", "--cluster", "dev", "--", "terraform", "apply", "-auto-approve"}

// devRootOnProd returns a root that is pinned to dev, on a guarded machine whose current context is prod.
func devRootOnProd(s *lab.Scenario, code ...string) *lab.Stack {
	root := s.Root("addons", code...)
	s.Guard()
	s.Use(s.Prod)
	root.Run("kguard", "pin", "dev").Succeeds()
	return root
}

func staysOnProd(t *testing.T, s *lab.Scenario) {
	t.Helper()
	if current := s.Kubeconfig().CurrentContext; current != "prod" {
		t.Fatalf("the user's current context is %q", current)
	}
}

// KUBE_CTX reaches the provider with a host of its own too, which fails unless it is given a kubeconfig with that context.
func TestExecSteersProvidersAndScripts(t *testing.T) {
	script := onCreate(pause("running", "resume") + "; kubectl create configmap script")
	bare := strings.NewReplacer(`kubernetes = { config_path = "~/.kube/config" }`, "", `config_path = "~/.kube/config"`, "")
	for _, c := range []struct {
		name, code        string
		variable, ownHost bool
		made              []string
	}{
		{"config_path", currentContext + note + release, false, false, []string{"note", "app"}},
		{"own host", currentContext + note, false, true, []string{"note", "entry"}},
		{"own host beside helm", currentContext + note + release, false, true, []string{"note", "app", "entry"}},
		{"KUBE_CONFIG_PATH", bare.Replace(currentContext + note + release), true, true, []string{"note", "app", "entry"}},
	} {
		t.Run(c.name, func(t *testing.T) {
			s := theLab.Scenario(t)
			code := c.code + script
			if c.variable {
				s.Setenv("KUBE_CONFIG_PATH", "~/.kube/config")
			}
			if c.ownHost {
				code += hubEntry(s.Dev.Literal())
			}
			root := devRootOnProd(s, code)

			run := root.Start(steeredApply...)
			run.Await("running")
			s.Run("kubectl", "config", "current-context").Succeeds().Says("prod")
			s.Write("resume", "")
			run.Wait().Succeeds().Omits("warning")
			s.Dev.HasConfigMaps(append(c.made, "script")...)
			s.Prod.IsEmpty()
			staysOnProd(t, s)
		})
	}
}

func TestExecSparesAProviderWithAKubeconfigOfItsOwn(t *testing.T) {
	s := theLab.Scenario(t)
	root := devRootOnProd(s, note, `provider "kubernetes" { config_path = "~/own.yaml" }`, onCreate("kubectl create configmap script"))
	s.Run("sh", "-c", "kubectl config view --raw --minify --context dev >own.yaml && kubectl --kubeconfig own.yaml config rename-context dev own").Succeeds()

	root.Run(steeredApply...).Succeeds()
	s.Dev.HasConfigMaps("note", "script")

	// No one context's name suits both providers, so the ambient one is refused and neither is broken.
	root.Write("hub.tf", hubEntry(`config_path = "~/.kube/config"`))
	root.Run(steeredApply...).Refused("wrong-cluster").Says(remedySwitch)
	s.Prod.IsEmpty()
	s.Use(s.Dev)
	root.Run(steeredApply...).Succeeds()
	s.Dev.HasConfigMaps("note", "script", "entry")
}

// The kubectl provider takes KUBECONFIG for one path, and steering makes that a list.
func TestExecSteersTheKubectlProvider(t *testing.T) {
	s := theLab.Scenario(t)
	manifest := func(name string) string {
		return fmt.Sprintf(`
resource "kubectl_manifest" %[1]q {
  yaml_body = yamlencode({ apiVersion = "v1", kind = "ConfigMap", metadata = { name = %[1]q, namespace = var.namespace } })
}`, name)
	}
	root := devRootOnProd(s, manifest("default")).WithKubectlProvider()
	root.Run(steeredApply...).Succeeds()

	s.Run("mv", ".kube/config", "elsewhere").Succeeds()
	s.Setenv("KUBECONFIG", s.Path("elsewhere"))
	root.Write("more.tf", manifest("variable"), hubEntry(s.Dev.Literal()))
	root.Run(steeredApply...).Succeeds()
	s.Dev.HasConfigMaps("default", "variable", "entry")
	s.Prod.IsEmpty()
}

func TestExecKeepsTheTerminalAndTheExitCode(t *testing.T) {
	s := theLab.Scenario(t)
	root := devRootOnProd(s, currentContext, note)
	root.Run("sh", "-c", "kguard exec --cluster dev -- terraform plan -detailed-exitcode; echo code $?").Says("code 2")

	run, press := root.StartOnTerminal("TF_INPUT=1 exec kguard exec --cluster dev -- terraform apply")
	run.AwaitText("Enter a value")
	s.Dev.IsEmpty()
	press("yes\n")
	run.Wait().Succeeds()
	s.Dev.HasConfigMaps("note")
	s.Prod.IsEmpty()
}

func TestExecPassesOneInterrupt(t *testing.T) {
	for name, command := range map[string]string{
		"a run":   "terraform apply -auto-approve",
		"wrapped": "env terraform apply -auto-approve",
	} {
		t.Run(name, func(t *testing.T) {
			s := theLab.Scenario(t)
			root := devRootOnProd(s, onCreate("kubectl create configmap script; "+pause("running", "never")))
			run, press := root.StartOnTerminal("exec kguard exec --cluster dev -- " + command)
			run.Await("running")
			press("\x03")
			run.Wait().Fails().Says("Interrupt received").Omits("Two interrupts")
			root.HasInState(scriptAddress)
			s.Dev.HasConfigMaps("script")
		})
	}
}

func TestExecKeepsWhatTheAWSCLIWrites(t *testing.T) {
	const update = "aws eks update-kubeconfig --alias %[1]s --name %[2]s && kubectl config current-context | grep -x %[1]s"
	s := theLab.Scenario(t)
	fresh := s.LightClusters("fresh", 2)
	root := devRootOnProd(s, onCreate(fmt.Sprintf(update, "scripted", fresh[1].Name)+" && "+fmt.Sprintf(update, "again", "dev")+
		" && kill -KILL $PPID"))
	for _, c := range fresh {
		s.KubectlConfig("delete-context", c.Name)
		s.KubectlConfig("delete-cluster", c.ARN())
		s.KubectlConfig("delete-user", c.ARN())
	}

	root.Run("kguard", "exec", "--", "aws", "eks", "update-kubeconfig", "--name", fresh[0].Name, "--alias", fresh[0].Name).Succeeds()
	s.Kubeconfig().HasOnly(s.Dev, s.Prod, fresh[0])
	staysOnProd(t, s)

	// The script's parent is the process that began as kguard exec.
	root.Run(steeredApply...).Fails().Omits("Error")
	arns := []string{s.Dev.ARN(), s.Prod.ARN(), fresh[0].ARN(), fresh[1].ARN()}
	s.Kubeconfig().HasEntries([]string{"dev", "prod", fresh[0].Name, "scripted", "again"}, arns, arns)
	staysOnProd(t, s)

	root.Run("kguard", "exec", "--", "sh", "-c", fmt.Sprintf(update, "orphan", "prod")+" && kill -KILL $PPID").Fails()
	s.Kubeconfig().HasEntries([]string{"dev", "prod", fresh[0].Name, "scripted", "again", "orphan"}, arns, arns)
	staysOnProd(t, s)
}

func TestCommandsUnderSteeringChangeOnlyTheUsersFiles(t *testing.T) {
	s := theLab.Scenario(t)
	doomed := s.LightClusters("doomed", 1)[0]
	root := devRootOnProd(s, currentContext, note, hubEntry(s.Dev.Literal()))
	doomed.Destroy()

	root.Run("kguard", "exec", "--", "sh", "-ec", `
aws eks update-kubeconfig --name prod --alias prod >/dev/null
kguard install; kguard use; kguard prune --yes
kubectl create configmap steered
kguard exec --cluster dev -- kubectl create configmap nested`).Succeeds().Omits("leads").Omits("warning")
	s.Dev.HasConfigMaps("steered", "nested")
	s.Kubeconfig().HasOnly(s.Dev, s.Prod)
	staysOnProd(t, s)
	if !s.Kubeconfig().Guarded() {
		t.Error("install missed the entry that was written under steering")
	}
	s.Run("sh", "-c", "grep -r --exclude-dir=leads kguard/leads .local/state/kguard; echo code $?").Says("code 1")
}

func TestDirenvSwitchesOnEnteringAndLeaving(t *testing.T) {
	s := theLab.Scenario(t)
	root := devRootOnProd(s, currentContext, note)
	root.Write(".envrc", `eval "$(kguard env)"`)
	root.Run("direnv", "allow").Succeeds()
	s.Write("typed", `eval "$(direnv hook bash)"
cd addons
kubectl create configmap inside
cd ..
kubectl create configmap outside
echo "left:$KUBECONFIG$KUBE_CONFIG$KUBE_CTX:"
cd addons
kubectl create configmap back
`)
	s.Run("sh", "-c", "bash --norc -i <typed").Succeeds().Says("left::")
	s.Dev.HasConfigMaps("inside", "back")
	s.Prod.HasConfigMaps("outside")
	staysOnProd(t, s)
}
