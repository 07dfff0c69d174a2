//go:build e2e

package e2e

import (
	"fmt"
	"os"
	"regexp"
	"strings"
	"testing"

	"go.yaml.in/yaml/v3"

	"kguard/e2e/lab"
)

// recipe returns the first block of code under a heading of docs/teams.md.
func recipe(t *testing.T, heading string) string {
	t.Helper()
	page, err := os.ReadFile("../docs/teams.md")
	if err != nil {
		t.Fatal(err)
	}
	found := regexp.MustCompile("(?s)\n#+ " + regexp.QuoteMeta(heading) + "\n[^#]*?```\\w+\n(.*?)```").FindSubmatch(page)
	if found == nil {
		t.Fatalf("docs/teams.md has no recipe under %q", heading)
	}
	return string(found[1])
}

func decodeRecipe[T any](t *testing.T, heading string) (decoded T) {
	t.Helper()
	if err := yaml.Unmarshal([]byte(recipe(t, heading)), &decoded); err != nil {
		t.Fatal(err)
	}
	return decoded
}

// gitHubJob is the commands of a workflow's job, on a push.
func gitHubJob(t *testing.T, heading, name string) (commands []string) {
	t.Helper()
	job := decodeRecipe[struct {
		Jobs map[string]struct {
			Defaults struct {
				Run struct {
					Dir string `yaml:"working-directory"`
				}
			}
			Steps []struct{ Run string }
		}
	}](t, heading).Jobs[name]
	// After each step, the runner puts the directories of that file first on PATH.
	commands = []string{"export GITHUB_PATH=$(mktemp)", "cd ./" + job.Defaults.Run.Dir}
	for _, step := range job.Steps {
		commands = append(commands, step.Run, `while read -r dir; do PATH=$dir:$PATH; done <"$GITHUB_PATH"`)
	}
	return commands
}

func gitLabJob(t *testing.T, name string) (commands []string) {
	t.Helper()
	job := decodeRecipe[map[string]struct {
		Variables map[string]string
		Script    []string
	}](t, "GitLab")[name]
	for name, value := range job.Variables {
		commands = append(commands, "export "+name+"="+value)
	}
	return append(commands, job.Script...)
}

// atlantisStage is the commands of a stage, with what Atlantis does for the steps that it has built in.
func atlantisStage(t *testing.T, name string) []string {
	t.Helper()
	builtIn := map[string]string{
		"init":  "terraform init -input=false",
		"plan":  `terraform plan -input=false -out "$PLANFILE"`,
		"show":  `terraform show -json "$PLANFILE" >"$SHOWFILE"`,
		"apply": `terraform apply -input=false "$PLANFILE"`,
	}
	commands := []string{"cd live/dev", "export PLANFILE=$PWD/default.tfplan SHOWFILE=$PWD/default.json"}
	for _, step := range decodeRecipe[struct {
		Workflows map[string]map[string]struct{ Steps []yaml.Node }
	}](t, "Atlantis").Workflows["kguard"][name].Steps {
		command := builtIn[step.Value]
		if step.Kind == yaml.MappingNode && step.Content[0].Value == "run" {
			command = step.Content[1].Value
		}
		if command == "" {
			t.Fatalf("the Atlantis recipe has an unknown step on line %d", step.Line)
		}
		commands = append(commands, command)
	}
	return commands
}

func preCommitHook(t *testing.T) []string {
	t.Helper()
	hook := decodeRecipe[struct {
		Repos []struct {
			Hooks []struct{ Entry, Files string }
		}
	}](t, "pre-commit").Repos[0].Hooks[0]
	if !regexp.MustCompile(hook.Files).MatchString("live/dev/terraform.tfvars") {
		t.Fatal("the hook would not run for a changed variable")
	}
	return []string{hook.Entry}
}

// ownTokenBy is a provider that has the host and a token of the cluster that a variable names, so it asks no plugin.
func ownTokenBy(s *lab.Scenario, variable string) string {
	var clusters strings.Builder
	for _, c := range []*lab.Cluster{s.Dev, s.Prod} {
		a := c.Access()
		fmt.Fprintf(&clusters, "    %s = { host = %q, ca = %q, token = %q }\n", c.Name, a.Host, a.CA, a.Token)
	}
	return fmt.Sprintf(`
locals {
  clusters = {
%s  }
}

provider "kubernetes" {
  host                   = local.clusters[%[2]s].host
  cluster_ca_certificate = local.clusters[%[2]s].ca
  token                  = local.clusters[%[2]s].token
}
`, &clusters, variable)
}

func configMapNamed(name string) string {
	return fmt.Sprintf(`
resource "kubernetes_config_map_v1" %[1]q {
  metadata {
    name      = %[1]q
    namespace = var.namespace
  }
}
`, name)
}

func TestRecipesStopAWrongVariableOnAFreshRunner(t *testing.T) {
	s := theLab.Scenario(t)
	root := s.Root("repo/live/dev", `variable "env" {}`, ownTokenBy(s, "var.env"), note)
	setEnv := func(name string) { root.Write("terraform.tfvars", fmt.Sprintf("env = %q\n", name)) }
	job := func(commands ...string) *lab.Result {
		return s.Run("sh", "-ec", "rm -rf .local/state/kguard .cache/kguard\ncd repo\n"+strings.Join(commands, "\n"))
	}
	setEnv("dev")
	job("git init -q", "cd live/dev", "kguard pin dev").Succeeds()
	s.Run("rm", "-r", ".kube").Succeeds()
	setEnv("prod")
	job("cd live/dev", "kguard check").Finds("wrong-cluster") // EKS gives the pinned cluster's endpoint

	// Each recipe that applies has one more ConfigMap to make.
	made := []string{"note"}
	adds := func(name string) {
		root.Write(name+".tf", configMapNamed(name))
		made = append(made, name)
	}
	passes := func(commands []string) {
		t.Helper()
		s.Prod.IsEmpty()
		setEnv("dev")
		job(commands...).Succeeds().Omits("wrong-cluster")
		s.Dev.HasConfigMaps(made...)
		setEnv("prod")
	}

	apply := gitHubJob(t, "GitHub Actions", "dev")
	job(apply...).Refused("wrong-cluster")
	passes(apply)

	adds("gitlab")
	job(gitLabJob(t, "apply")...).Refused("wrong-cluster")
	passes(gitLabJob(t, "apply"))

	adds("atlantis")
	job(atlantisStage(t, "plan")...).Finds("wrong-cluster")
	job(atlantisStage(t, "apply")...).Finds("wrong-cluster")
	passes(append(append(atlantisStage(t, "plan"), "cd ../.."), atlantisStage(t, "apply")...))

	// These have a bare checkout, no credentials and no kubeconfig, so the cluster is known only by its name.
	root.Write("main.tf", `variable "env" {}`, `data "aws_eks_cluster" "this" { name = var.env }`, connectedTo("data.aws_eks_cluster.this"), note)
	job("rm -r ../.aws live/dev/.terraform live/dev/terraform.tfstate*").Succeeds()
	s.Write("repo/live/unprepared/terragrunt.hcl", `terraform { source = "../../modules/app" }`)
	job(preCommitHook(t)...).Fails().Says(": wrong-cluster: ")
	passes(preCommitHook(t))

	every := gitHubJob(t, "Check every root", "kguard")
	job(every...).Fails()
	job("cat kguard.sarif").Says(`"ruleId": "wrong-cluster"`).Says(`"live/dev/main.tf"`)
	passes(every)
	job("cat kguard.sarif").Says("not-fully-checked").Omits(`"ruleId": "wrong-cluster"`)

	// With a remote backend, its pin is all that it is judged against.
	root.Write("backend.tf", "terraform {\n  backend \"s3\" { key = \"dev\" }\n}")
	job(every...).Fails()
	job("cat kguard.sarif").Says(`"ruleId": "wrong-cluster"`)
	passes(every)
	job("cat kguard.sarif").Omits(`"ruleId": "wrong-cluster"`)
	s.Prod.IsEmpty()
}

// pinnedUnit makes a unit under live whose code needs only the kubernetes provider.
func pinnedUnit(s *lab.Scenario, name string, c *lab.Cluster, code ...string) *lab.Stack {
	// With this address, OpenTofu finds the provider too.
	unit := s.Unit("live/"+name, c.Name, append(code, `terraform {
  required_providers {
    kubernetes = { source = "registry.terraform.io/hashicorp/kubernetes" }
  }
}`)...)
	unit.Write(".terraform.lock.hcl", "")
	configureUnit(s, name, "tofu", c)
	unit.Run("kguard", "pin", c.Name).Succeeds()
	return unit
}

func configureUnit(s *lab.Scenario, name, binary string, input *lab.Cluster) {
	s.Write("live/"+name+"/terragrunt.hcl", fmt.Sprintf("terraform_binary = %q\nterraform { source = %q }\ninputs = { name = %q }\n",
		binary, s.Path("modules/live/"+name)+"//.", input.Name))
}

func TestTerragruntRecipeJudgesEachUnit(t *testing.T) {
	s := theLab.Scenario(t)
	inLive := func(command string) *lab.Result { return s.Run("sh", "-ec", "cd live\n"+command) }
	pinnedUnit(s, "addons", s.Dev, currentContext, configMapNamed("addons"), onCreate("kubectl create configmap scripted"))
	pinnedUnit(s, "apps", s.Dev, ownTokenBy(s, "var.name"), configMapNamed("apps"))
	s.Use(s.Dev)

	configureUnit(s, "apps", "tofu", s.Prod)
	inLive(recipe(t, "Terragrunt")).Refused("wrong-cluster")
	s.Dev.HasConfigMaps("addons", "scripted")
	s.Prod.IsEmpty()

	configureUnit(s, "apps", "tofu", s.Dev)
	pinnedUnit(s, "hub", s.Prod, strings.Replace(devContext, "dev", "prod", 1), configMapNamed("hub"))
	inLive(recipe(t, "Terragrunt")).Succeeds()
	s.Dev.HasConfigMaps("addons", "scripted", "apps")
	s.Prod.HasConfigMaps("hub")
}

func TestTerragruntRecipeForAChosenBinary(t *testing.T) {
	s := theLab.Scenario(t)
	binary := s.Path("opt/terraform")
	s.Run("sh", "-ec", `mkdir opt; ln -s "$(command -v terraform)" opt`).Succeeds()
	unit := pinnedUnit(s, "apps", s.Dev, ownTokenBy(s, "var.name"), note)
	command := strings.ReplaceAll(recipe(t, "If `terraform_binary` is a path"), "/opt/bin/terraform", binary)
	command = strings.TrimSpace(command) + " -auto-approve"

	configureUnit(s, "apps", "terraform", s.Prod)
	unit.Run("kguard", "exec", "--", "terragrunt", "apply", "-auto-approve").Refused("wrong-cluster")

	configureUnit(s, "apps", binary, s.Prod)
	unit.Run("sh", "-ec", command).Refused("wrong-cluster")
	unit.Run("kguard", "exec", "--", "terragrunt", "run", "--tf-path", binary, "--", "apply", "-auto-approve").Refused("wrong-cluster")
	wrapper := s.Script("wrapper", `terraform "$@"`)
	unit.Run("sh", "-ec", strings.ReplaceAll(command, binary, wrapper)).Refused("wrong-cluster").Says("is not Terraform or OpenTofu")
	s.Prod.IsEmpty()

	configureUnit(s, "apps", binary, s.Dev)
	unit.Run("sh", "-ec", command).Succeeds()
	s.Dev.HasConfigMaps("note")
	s.Prod.IsEmpty()
}
