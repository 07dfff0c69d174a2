//go:build e2e

package e2e

import (
	"fmt"
	"testing"
	"time"

	"kguard/e2e/lab"
)

const monorepoPins = `version: 2
clusters:
  dev: %s
  prod: %s
pins:
  - {path: envs/dev/*, clusters: [dev]}
  - {path: envs/prod/*, clusters: [prod]}
  - {path: platform, workspace: dev-*, clusters: [dev]}
  - {path: platform, workspace: prod-*, clusters: [prod]}
  - {path: apps, backend: {key: dev/*}, clusters: [dev]}
  - {path: apps, backend: {key: prod/*}, clusters: [prod]}
  - {path: live/dev/**, clusters: [dev]}
  - {path: live/prod/**, clusters: [prod]}
`

// Each row's pin lies below one for dev, which a selector that is ignored would pick.
func TestTeamsOneFilePinsAMonorepo(t *testing.T) {
	for _, row := range []struct {
		name string
		line int
		root func(s *lab.Scenario) *lab.Stack
	}{
		{"folder", 7, func(s *lab.Scenario) *lab.Stack {
			return s.Root("envs/prod/web", contextByVariable, note)
		}},
		{"workspace", 9, func(s *lab.Scenario) *lab.Stack {
			s.Dir("platform/terraform.tfstate.d/prod-eu")
			return s.Root("platform", contextByVariable, note).SelectWorkspace("prod-eu")
		}},
		{"backend key", 11, func(s *lab.Scenario) *lab.Stack {
			return s.Root("apps", contextByVariable, note).WithS3Key("prod/eu/apps.tfstate")
		}},
		{"Terragrunt", 13, func(s *lab.Scenario) *lab.Stack {
			unit := s.Unit("live/prod/eu/web", "prod", contextByVariable, note)
			unit.Write(".terraform.lock.hcl", "")
			configureUnit(s, "prod/eu/web", "terraform", s.Prod)
			return unit
		}},
	} {
		t.Run(row.name, func(t *testing.T) {
			s := theLab.Scenario(t)
			s.Write(".kguard.yaml", fmt.Sprintf(monorepoPins, s.Dev.ARN(), s.Prod.ARN()))
			s.Guard()
			root, pin := row.root(s), fmt.Sprintf(".kguard.yaml:%d", row.line)
			check := func(variable string) *lab.Result {
				if row.name != "Terragrunt" {
					return root.Check("--var", variable)
				}
				// Only a plan tells a unit's variables.
				root.Terraform("plan", "-var="+variable, "-out=plan").Succeeds()
				return root.Check("plan")
			}

			root.Apply("-var=env=dev").Refused("wrong-cluster").Says(pin)
			check("env=dev").Finds("wrong-cluster").Says("pinned to prod")
			s.Prod.IsEmpty()

			check("env=prod").Succeeds().Says("safe:").Omits("undecided")
			root.Apply("-var=env=prod").Succeeds()
			s.Prod.HasConfigMaps("note")
			s.Dev.IsEmpty()
		})
	}
}

const boundPins = `version: 2
pins:
  - path: dev/**
    clusters: [%s]
    bind: all
`

const hookedUnit = `terraform_binary = "terraform"

terraform {
  before_hook "seed" {
    commands = ["plan"]
    execute  = ["kubectl", "create", "configmap", "hook"]
  }
}
`

func TestTeamsBindAllHoldsEveryTool(t *testing.T) {
	s := theLab.Scenario(t)
	s.Write("repo/.kguard.yaml", fmt.Sprintf(boundPins, s.Dev.ARN()))
	dir, unit := s.Dir("repo/dev/tools"), s.Dir("repo/dev/unit")
	unit.Write("terragrunt.hcl", hookedUnit)
	unit.Write("main.tf", `output "done" { value = true }`)
	script := s.Script("deploy", "kubectl create configmap script")
	tools := []func() *lab.Result{
		func() *lab.Result { return dir.Run("kubectl", "create", "configmap", "typed") },
		func() *lab.Result { return dir.Run("helm", "install", "app", s.Path("chart")) },
		func() *lab.Result { return dir.Run(script) },
		func() *lab.Result { return unit.Run("terragrunt", "plan") },
	}
	s.Guard()

	s.Use(s.Prod)
	for _, run := range tools {
		run().Refused("wrong-cluster").Says("repo/.kguard.yaml:3")
	}
	dir.Run("kguard", "status").Says(".kguard.yaml:3")
	s.Prod.IsEmpty()
	s.Dev.IsEmpty()

	s.Dir("repo/docs").Run("kubectl", "create", "configmap", "outside").Succeeds()
	old := s.Root("old", currentContext, note)
	old.Write(".kguard.yaml", fmt.Sprintf("version: 1\nroots:\n  .:\n    default: [%s]\n", s.Dev.ARN()))
	old.Apply().Refused("wrong-cluster").Says("old/.kguard.yaml")
	old.Run("kubectl", "create", "configmap", "version1").Succeeds()

	dir.Run("kguard", "use").Succeeds()
	for _, run := range tools {
		run().Succeeds()
	}
	s.Dev.HasConfigMaps("typed", "app", "script", "hook")
	s.Prod.HasConfigMaps("outside", "version1")
}

// protectProd guards the machine, protects prod and switches to it.
func protectProd(s *lab.Scenario) {
	s.Guard()
	s.Use(s.Prod)
	s.Run("kguard", "protect", "prod").Succeeds().Omits("warning")
}

func TestTeamsProtectedClusterTakesWritesOnlyWhileUnlocked(t *testing.T) {
	s := theLab.Scenario(t)
	protectProd(s)
	s.Prod.AddConfigMap("first")
	s.Prod.AddConfigMap("second")
	upgrade := []string{"helm", "upgrade", "--install", "app", "./chart"}
	cachedTokens := func() string {
		return s.Run("sh", "-c", `cksum $(grep -rl '"reply"' run/kguard/tokens || echo none)`).Succeeds().Output()
	}

	s.Run("kubectl", "get", "configmaps").Succeeds().Says("first")
	cached := cachedTokens()
	s.Run("helm", "list").Succeeds()
	s.Run("kubectl", "delete", "configmap", "first").Refused("protected")
	s.Run(upgrade...).Refused("protected")
	s.Prod.HasConfigMaps("first", "second")
	s.Prod.HasSecrets()

	s.Run("kguard", "unlock", "prod").Succeeds()
	s.Run("kguard", "status", "--short").Says("unlocked")
	s.Run("kubectl", "delete", "configmap", "first").Succeeds()
	s.Run(upgrade...).Succeeds()
	s.Run("kguard", "lock").Succeeds()
	s.Run(upgrade...).Refused("protected")

	const length = 2 * time.Second
	ended := s.Run("sh", "-ec", "kguard unlock prod --for "+length.String()+`
while kubectl delete configmap absent --ignore-not-found; do sleep 0.2; done`).Succeeds().Says("refused (protected)")
	if ended.Took < length {
		t.Errorf("an unlock for %s ended after %s", length, ended.Took)
	}
	s.Run("kubectl", "delete", "configmap", "second").Refused("protected")
	s.Run(upgrade...).Refused("protected")
	s.Run("helm", "list").Succeeds().Says("tiny-0.1.0")
	s.Prod.HasConfigMaps("second", "app")
	s.Prod.HasSecrets("sh.helm.release.v1.app.v1")
	if cachedTokens() != cached {
		t.Error("the first token did not stay in the cache for every command")
	}

	s.Run("kubectl", "--context", "dev", "create", "configmap", "free").Succeeds()
	s.Dev.HasConfigMaps("free")
}

func TestTeamsProtectedClusterAsksForItsNameOnce(t *testing.T) {
	s := theLab.Scenario(t)
	protectProd(s)
	here := s.Dir("here")
	const create, install = "kubectl create configmap typed", "helm install app ~/chart"

	answer(t, here, create, "dev").Refused("protected")
	answer(t, here, install, "dev").Refused("protected")
	s.Prod.IsEmpty()

	answer(t, here, create, "prod").Succeeds()
	answer(t, here, install, "prod").Succeeds()
	s.Run("kubectl", "delete", "configmap", "typed").Refused("protected").Omits(question)
	s.Prod.HasConfigMaps("typed", "app")
}

func TestTeamsProtectedClusterTakesOnlyItsOwnRoots(t *testing.T) {
	s := theLab.Scenario(t)
	root := s.Root("apps", currentContext, note, onCreate("kubectl create configmap script"))
	protectProd(s)

	root.Apply().Refused("protected").Omits("kguard pin")
	s.Prod.IsEmpty()

	root.PinnedTo(s.Prod).Apply().Succeeds()
	root.Run("kubectl", "delete", "configmap", "note").Refused("protected")
	s.Prod.HasConfigMaps("note", "script")
}

// writeScriptedUnit writes a unit that makes a ConfigMap named after its directory, and needs no provider.
func writeScriptedUnit(unit *lab.Stack) {
	unit.Write("terragrunt.hcl", `terraform_binary = "terraform"`, `inputs = { name = basename(get_terragrunt_dir()) }`)
	unit.Write("main.tf", `variable "name" {}`, onCreate("kubectl create configmap ${var.name}"))
}

func hasOnlyPinsFile(t *testing.T, s *lab.Scenario, want string) {
	t.Helper()
	if got := s.Run("find", "live", "-name", ".kguard.yaml").Succeeds().Output(); got != want+"\n" {
		t.Fatalf("the pins files are %q, want only %s", got, want)
	}
}

func TestTeamsPinInAUnitOutlivesItsCache(t *testing.T) {
	s := theLab.Scenario(t)
	unit := s.Dir("live/web")
	writeScriptedUnit(unit)
	s.Guard()
	s.Use(s.Prod)
	apply := []string{"terragrunt", "apply", "-auto-approve"}

	unit.Run("kguard", "pin", "dev").Succeeds()
	unit.Run(apply...).Refused("wrong-cluster").Says("live/web/.kguard.yaml")
	s.Prod.IsEmpty()

	unit.Run("sh", "-ec", "cd .terragrunt-cache/*/*; kguard pin prod").Succeeds()
	hasOnlyPinsFile(t, s, "live/web/.kguard.yaml")
	unit.Run("rm", "-r", ".terragrunt-cache").Succeeds()
	unit.Run(apply...).Succeeds()
	s.Prod.HasConfigMaps("web")
	s.Dev.IsEmpty()
}

func TestTeamsPinsInAStackOutliveItsUnits(t *testing.T) {
	s := theLab.Scenario(t)
	writeScriptedUnit(s.Dir("catalog/service"))
	stack := s.Dir("live")
	unit := func(name string) string {
		return fmt.Sprintf("unit %[1]q {\n  source = %[2]q\n  path = %[1]q\n}", name, s.Path("catalog/service"))
	}
	stack.Write("terragrunt.stack.hcl", unit("web"), unit("hub"))
	s.Guard()
	s.Use(s.Prod)
	apply := []string{"terragrunt", "stack", "run", "apply", "--non-interactive"}

	stack.Run("terragrunt", "stack", "generate").Succeeds()
	stack.Run("sh", "-ec", "cd .terragrunt-stack/hub; kguard pin prod").Succeeds()
	hasOnlyPinsFile(t, s, "live/.kguard.yaml")
	stack.Run("kguard", "pin", "dev").Succeeds()
	stack.Run("terragrunt", "stack", "clean").Succeeds()

	stack.Run(apply...).Refused("wrong-cluster").Says("live/.kguard.yaml")
	s.Prod.HasConfigMaps("hub")

	s.Use(s.Dev)
	stack.Run(apply...).Succeeds()
	s.Dev.HasConfigMaps("web")
	s.Prod.HasConfigMaps("hub")
	hasOnlyPinsFile(t, s, "live/.kguard.yaml")
}
