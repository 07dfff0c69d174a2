//go:build e2e

package e2e

import (
	"encoding/json"
	"fmt"
	"strings"
	"syscall"
	"testing"

	"kguard/e2e/lab"
	"kguard/e2e/sample"
)

// Most of these providers have a token of their own, so no plugin is asked and only the gate stands in the way.

const (
	preflightLine = "kguard: preflight:"
)

// byLocal has both providers go where local.cluster says.
const byLocal = envVariable + `

provider "kubernetes" {
  host                   = local.cluster.host
  cluster_ca_certificate = local.cluster.ca
  token                  = local.cluster.token
}

provider "helm" {
  kubernetes = {
    host                   = local.cluster.host
    cluster_ca_certificate = local.cluster.ca
    token                  = local.cluster.token
  }
}
`

const accessFile = `jsondecode(file("../${var.env}.json"))`

func writeAccess(s *lab.Scenario, name string, access lab.Access) {
	s.Write(name+".json", string(sample.Must(json.Marshal(access))))
}

// byFile is providers that read their cluster from the file that var.env names.
func byFile(s *lab.Scenario) string {
	writeAccess(s, "dev", s.Dev.Access())
	writeAccess(s, "prod", s.Prod.Access())
	return byLocal + "locals { cluster = " + accessFile + " }\n"
}

// byResource passes what that file says through a managed resource.
func byResource(s *lab.Scenario) string {
	byFile(s)
	return byLocal + `
resource "terraform_data" "cluster" { input = ` + accessFile + ` }

locals { cluster = terraform_data.cluster.input }
`
}

// byRemoteState takes the cluster from the outputs of a state.
func byRemoteState(s *lab.Scenario) string {
	for _, c := range []*lab.Cluster{s.Dev, s.Prod} {
		a := c.Access()
		s.Write(c.Name+".tfstate", fmt.Sprintf(`{"version":4,"terraform_version":"1.5.0","serial":1,"lineage":%q,"resources":[],"outputs":{
"host":{"type":"string","value":%q},"ca":{"type":"string","value":%q},"token":{"type":"string","value":%q}}}`, c.Name, a.Host, a.CA, a.Token))
	}
	return byLocal + `
data "terraform_remote_state" "infra" {
  backend = "local"
  config  = { path = "../${var.env}.tfstate" }
}

locals { cluster = data.terraform_remote_state.infra.outputs }
`
}

// byParameter takes it from a data source of which kguard knows nothing. This one stands for
// an SSM parameter or a secret, and starts in a fraction of the aws provider's time.
func byParameter(s *lab.Scenario, more ...string) string {
	byFile(s)
	s.Write("chart/templates/NOTES.txt", "{{ .Values.access }}")
	return byLocal + `
provider "helm" { alias = "offline" }

data "helm_template" "parameter" {
  provider = helm.offline
  name     = "parameter"
  chart    = var.chart
  values   = [jsonencode({ access = file("../${var.env}.json") })]
  ` + strings.Join(more, "\n") + `
}

locals { cluster = jsondecode(data.helm_template.parameter.notes) }
`
}

// forget leaves the machine as a new one, with no records and no cache.
func forget(s *lab.Scenario) {
	s.Run("rm", "-rf", ".local/state/kguard", ".cache/kguard", "run/kguard").Succeeds()
}

func TestPreflightStopsProdsVariablesWhereverTheHostComesFrom(t *testing.T) {
	for _, row := range []struct {
		name, binary     string
		source           func(*lab.Scenario) string
		helm, onS3, twin bool // twin: prod has an object of the same name
	}{
		{name: "data source", binary: "terraform", source: func(s *lab.Scenario) string { return byParameter(s) }, twin: true},
		{name: "file", binary: "tofu", source: byFile, helm: true},
		{name: "remote state", binary: "tofu", source: byRemoteState, onS3: true, twin: true},
		{name: "resource", binary: "terraform", source: byResource},
	} {
		t.Run(row.name, func(t *testing.T) {
			s := theLab.Scenario(t)
			isClean := withScratch(s)
			object, onDev, onProd := note, "note", []string{}
			if row.helm {
				object, onDev = bareRelease, "app"
			}
			root := s.RootOf(row.binary, "app", row.source(s), object)
			if row.onS3 {
				root.OnS3()
			}
			if row.twin {
				s.Prod.AddConfigMap("note")
				onProd = append(onProd, "note")
			}
			root.GatedApply("-var=env=dev").Succeeds()
			s.Run("rm", "-r", ".kube").Succeeds()
			s.Setenv("TF_VAR_env", "dev")

			root.KeepsState(func() {
				forget(s)
				root.GatedApply("-var=env=prod").Refused("wrong-cluster").Exits(10).Omits("Refreshing state")
				forget(s)
				root.Run("env", "TF_CLI_ARGS_apply=-var=env=prod", "kguard", "exec", "--", row.binary, "apply", "-auto-approve").Refused("wrong-cluster")
				forget(s)
				root.Gated("destroy", "-auto-approve", "-var=env=prod").Refused("wrong-cluster")
			})
			s.Dev.HasConfigMaps(onDev)

			// The apply does not see what is meant for a plan, so its preflight must not.
			forget(s)
			root.Run("env", "TF_CLI_ARGS_plan=-var=env=prod", "kguard", "exec", "--", row.binary, "apply", "-auto-approve").
				Succeeds().Says(preflightLine).Says("No changes").Omits("warning")
			forget(s)
			root.Gated("destroy", "-auto-approve").Succeeds()
			s.Dev.IsEmpty()
			s.Prod.HasConfigMaps(onProd...)
			s.Prod.HasSecrets()
			isClean()
		})
	}
}

func TestPreflightKeepsReleasesThatHelmCannotSee(t *testing.T) {
	s := theLab.Scenario(t)
	dev := s.Dev.Access()
	root := s.Root("app", byLocal, fmt.Sprintf("locals { cluster = { host = %q, ca = %q, token = var.env } }", dev.Host, dev.CA), bareRelease)
	s.Setenv("TF_VAR_env", dev.Token)
	root.Apply().Succeeds()

	root.KeepsState(func() {
		root.GatedApply("-var=env=expired").Refused("unknown-target")
		root.Gated("destroy", "-auto-approve", "-var=env=expired").Refused("unknown-target")
	})
	s.Dev.HasRelease("app")

	root.Gated("destroy", "-auto-approve").Succeeds()
	s.Dev.IsEmpty()
}

func TestPreflightStopsAProviderThatWouldGoBlank(t *testing.T) {
	s := theLab.Scenario(t)
	root := s.TofuRoot("app", byParameter(s, "depends_on = [terraform_data.upgrade]"), bareRelease, `
variable "revision" { default = 1 }

resource "terraform_data" "upgrade" { input = var.revision }`)
	s.Setenv("TF_VAR_env", "dev")
	root.GatedApply().Succeeds()

	s.Setenv("TF_VAR_revision", "2")
	var remedy string
	root.KeepsState(func() {
		remedy = root.GatedApply().Refused("unknown-target").Says("known only after the apply").Remedy("to apply that first")
	})
	root.Terraform("plan", "-out=blank").Succeeds().Says("1 to add")
	root.Check("blank").Exits(3).Says("-target=data.helm_template.parameter")
	root.Run("kguard", "exec", "--", "sh", "-c", remedy+" -auto-approve").Succeeds()
	root.GatedApply().Succeeds().Says("No changes")
	s.Dev.HasRelease("app")
}

func TestGateJudgesASavedPlanAsItWillBeApplied(t *testing.T) {
	s := theLab.Scenario(t)
	addStaticContext := func(c *lab.Cluster) {
		s.KubectlConfig("set-credentials", c.Name, "--token", c.Access().Token)
		s.KubectlConfig("set-context", c.Name, "--user", c.Name)
	}
	addStaticContext(s.Dev)
	addStaticContext(s.Prod)
	root := s.Root("app", currentContext, note)
	s.Use(s.Dev)
	root.WithS3Key("dev").Apply().Succeeds()
	root.Write("more.tf", configMapNamed("more"))
	root.Terraform("plan", "-out=on-dev").Succeeds()
	s.Use(s.Prod)
	root.Terraform("plan", "-out=on-prod").Succeeds().Says("2 to add")
	root.Terraform("plan", "-refresh=false", "-out=unrefreshed").Succeeds().Says("1 to add")

	root.KeepsState(func() {
		for _, plan := range []string{"on-dev", "on-prod", "unrefreshed"} {
			forget(s)
			root.Gated("apply", plan).Refused("wrong-cluster").Omits(preflightLine)
		}
		s.Use(s.Dev)
		root.Gated("apply", "on-prod").Refused("wrong-cluster").Says("make the plan again")
	})
	s.Dev.HasConfigMaps("note")
	s.Prod.IsEmpty()

	// The plan has its own backend, whatever the directory has since.
	s.Use(s.Prod)
	root.WithS3Key("prod").GatedApply().Succeeds()
	root.Gated("apply", "on-dev").Refused("wrong-cluster")
	s.Use(s.Dev)
	root.KeepsState(func() { root.Gated("apply", "on-dev").Succeeds() })
	s.Dev.HasConfigMaps("note", "more")
}

func TestGateJudgesASavedPlanByItsOwnVariables(t *testing.T) {
	s := theLab.Scenario(t)
	root := s.TofuRoot("app", byRemoteState(s), note)
	s.Setenv("TF_VAR_env", "dev")
	root.Apply().Succeeds()
	root.Write("more.tf", configMapNamed("more"))
	root.Terraform("plan", "-refresh=false", "-var=env=prod", "-out=wrong").Succeeds().Says("1 to add")
	root.Terraform("plan", "-refresh=false", "-out=right").Succeeds()
	s.Setenv("TF_VAR_env", "prod")
	root.KeepsState(func() { root.Gated("apply", "wrong").Refused("wrong-cluster") })
	s.Setenv("TF_VAR_env", "dev")
	root.Gated("apply", "right").Succeeds()
	s.Dev.HasConfigMaps("note", "more")
	s.Prod.IsEmpty()
}

func TestPreflightLeavesPipedVariablesToItsRun(t *testing.T) {
	s := theLab.Scenario(t)
	root := s.Root("app", strings.Replace(byFile(s), envVariable, `variable "env" { default = "prod" }`, 1), note)
	apply := func(env string) *lab.Result {
		return root.Run("bash", "-c", `kguard exec -- terraform apply -auto-approve -var-file=<(echo "env = \"$0\"")`, env)
	}
	apply("dev").Succeeds()
	root.Write("more.tf", configMapNamed("more"))
	root.KeepsState(func() { apply("prod").Refused("wrong-cluster") })
	apply("dev").Succeeds().Says(preflightLine)
	s.Dev.HasConfigMaps("note", "more")
	s.Prod.IsEmpty()
}

// The cluster is a terraform_data, on which the objects depend, so that destroying it takes them along.
func TestGateJudgesAPartialRunByWhatItTouches(t *testing.T) {
	s := theLab.Scenario(t)
	root := s.Root("app", byResource(s), note, `resource "terraform_data" "other" {}`)
	s.Setenv("TF_VAR_env", "dev")
	root.Apply().Succeeds()

	root.KeepsState(func() {
		root.Gated("destroy", "-auto-approve", "-target=terraform_data.cluster", "-var=env=prod").Refused("wrong-cluster")
	})
	s.Dev.HasConfigMaps("note")
	root.GatedApply("-target=terraform_data.other", "-replace=terraform_data.other", "-var=env=prod").Succeeds()
	// With no refresh, a destroy goes by the resource's stored value.
	root.Gated("destroy", "-auto-approve", "-target=terraform_data.cluster", "-refresh=false", "-var=env=prod").Succeeds()
	root.HasInState("terraform_data.other")
	s.Dev.IsEmpty()
	s.Prod.IsEmpty()
}

func TestGatePassesWhatNeedsNoClusterWhileThatIsDown(t *testing.T) {
	s := theLab.Scenario(t)
	doomed := s.NewCluster("down")
	root := s.TofuRoot("app", byFile(s), note)
	writeAccess(s, "down", doomed.Access())
	s.Setenv("TF_VAR_env", "down")
	root.GatedApply().Succeeds()
	doomed.Stop()
	root.Write("other.tf", `resource "terraform_data" "imported" {}`)

	root.KeepsState(func() { root.GatedApply().Refused("unknown-target").Says("connection refused") })
	root.Gated("import", "terraform_data.imported", "id").Succeeds()
	root.Write("added.tf", `resource "terraform_data" "added" {}`)
	root.GatedApply("-refresh=false").Succeeds()
	root.HasInState(noteAddress, "terraform_data.imported", "terraform_data.added")
}

func TestPreflightFollowsObjectsThatTheCodeMovesOrDrops(t *testing.T) {
	for _, binary := range []string{"terraform", "tofu"} {
		t.Run(binary, func(t *testing.T) {
			s := theLab.Scenario(t)
			providers := byFile(s)
			root := s.RootOf(binary, "app", providers, note)
			root.Apply("-var=env=dev").Succeeds()
			onlyDevPasses := func() {
				t.Helper()
				forget(s)
				root.KeepsState(func() { root.GatedApply("-var=env=prod").Refused("wrong-cluster") })
				root.GatedApply("-var=env=dev").Succeeds()
			}

			root.Write("main.tf", providers, strings.Replace(note, `"note" {`, `"renamed" {`, 1), `
moved {
  from = kubernetes_config_map_v1.note
  to   = kubernetes_config_map_v1.renamed
}`)
			onlyDevPasses()
			root.HasInState("kubernetes_config_map_v1.renamed")

			s.Dev.AddConfigMap("found")
			root.Write("main.tf", providers, configMapNamed("found"), `
import {
  to = kubernetes_config_map_v1.found
  id = "${var.namespace}/found"
}`)
			onlyDevPasses()
			s.Dev.HasConfigMaps("found")
			s.Prod.IsEmpty()
		})
	}
}

func TestOnlyAMoveTakesAStateToAnotherCluster(t *testing.T) {
	s := theLab.Scenario(t)
	root := s.Root("app", currentContext, note, release)
	s.Guard()
	s.Use(s.Dev)
	root.GatedApply().Succeeds().Says("first use")

	s.Use(s.Prod)
	root.KeepsState(func() {
		root.Run("env", "KGUARD_CLUSTER=prod", "kguard", "exec", "--", "terraform", "apply", "-auto-approve").Refused("wrong-cluster").Omits("--move")
		root.Run("kguard", "pin", "prod").Succeeds()
		root.GatedApply().Refused("wrong-cluster")
		root.Apply().Refused("wrong-cluster")
	})
	s.Prod.IsEmpty()

	root.Move(s.Prod).Succeeds().Says("leaves these behind").Says(releaseAddress)
	s.Prod.HasConfigMaps("note", "app")
	s.Dev.HasConfigMaps("note", "app")
	root.GatedApply().Succeeds().Says("No changes")
}

func TestPreflightPassesWhatWasDeletedByHand(t *testing.T) {
	s := theLab.Scenario(t)
	root := s.TofuRoot("app", currentContext, note, release)
	s.Guard()
	s.Use(s.Dev)
	root.Apply().Succeeds()
	s.Run("kubectl", "delete", "configmaps,secrets", "--all").Succeeds()

	s.Use(s.Prod)
	root.KeepsState(func() { root.GatedApply().Refused("wrong-cluster") })
	s.Use(s.Dev)
	root.GatedApply().Succeeds()
	s.Dev.HasConfigMaps("note", "app")
	s.Prod.IsEmpty()
}

func TestGateKeepsAStateThatLivesInAClusterThere(t *testing.T) {
	s := theLab.Scenario(t)
	s.Use(s.Dev)
	root := s.Root("app", currentContext, note).WithBackend(kubernetesBackend(s))
	// No entry is guarded, and this is the root's first use.
	root.GatedApply().Succeeds()

	s.Use(s.Prod)
	for range 2 {
		root.GatedApply().Refused("wrong-cluster")
		s.Prod.IsEmpty()
	}
	root.Gated("plan").Refused("wrong-cluster")
	root.Run("kguard", "status", "--pull").Says("its state is on dev")
	s.Prod.IsEmpty()

	s.Use(s.Dev)
	root.GatedApply().Succeeds().Says("No changes")
	s.Dev.HasSecrets("tfstate-default-addons")
	s.Dev.HasConfigMaps("note")
}

func TestGateHoldsATestToPinsUnlessItsProviderIsMocked(t *testing.T) {
	s := theLab.Scenario(t)
	root := s.Root("app", currentContext, note)
	s.Guard()
	s.Use(s.Prod)
	root.Run("kguard", "pin", "dev").Succeeds()
	const run = `run "create" {}`

	root.Write("main.tftest.hcl", `mock_provider "kubernetes" {}`, run)
	root.Gated("test").Succeeds().Says("1 passed").Omits(preflightLine)

	root.Write("main.tftest.hcl", run)
	root.Gated("test").Refused("wrong-cluster")
	s.Prod.IsEmpty()
	s.Use(s.Dev)
	root.Gated("test").Succeeds().Says("1 passed")
}

// Only the request shows that this provider asks for the token of another cluster.
func TestPluginsRefusalDuringThePreflightIsTheGates(t *testing.T) {
	s := theLab.Scenario(t)
	root := s.Root("app", bareRelease, `
variable "env" {}

resource "terraform_data" "kubeconfig" { input = "~/.kube/${var.env}" }

provider "helm" {
  kubernetes = { config_path = terraform_data.kubeconfig.input }
}`)
	s.Guard()
	s.Run("sh", "-c", "for c in dev prod; do kubectl config view --raw --minify --context $c >.kube/$c; done").Succeeds()
	root.GatedApply("-var=env=dev").Succeeds()

	root.KeepsState(func() {
		root.GatedApply("-var=env=prod").Refused("wrong-cluster").Exits(10).Says(preflightLine).Omits("Error:")
	})
	root.GatedApply("-var=env=dev").Succeeds().Says("No changes")
	s.Dev.HasRelease("app")
	s.Prod.IsEmpty()
}

func TestPreflightThatIsCutShortLeavesNothing(t *testing.T) {
	s := theLab.Scenario(t)
	isClean := withScratch(s)
	dev := s.Dev.Access()
	sign := s.Script("sign", fmt.Sprintf(`[ ! -e ~/slow ] || { %s; }
echo '{"kind":"ExecCredential","apiVersion":"client.authentication.k8s.io/v1beta1","status":{"token":%q}}'`, pause("asked", "never"), dev.Token))
	root := s.Root("app", note, fmt.Sprintf(`
provider "kubernetes" {
  host                   = %q
  cluster_ca_certificate = %q
  exec {
    api_version = "client.authentication.k8s.io/v1beta1"
    command     = %q
  }
}`, dev.Host, dev.CA, sign))
	root.Apply().Succeeds()
	root.Write("more.tf", configMapNamed("more"))

	// Every process of the preflight has its scratch directory in its environment or its arguments.
	const remains = `grep -als "$TMPDIR/kguar[d]-" /proc/[0-9]*/environ /proc/[0-9]*/cmdline; ls tmp | grep kguard`
	for _, signal := range []syscall.Signal{syscall.SIGINT, syscall.SIGKILL} {
		s.Run("sh", "-c", "touch slow; rm -f asked").Succeeds()
		root.KeepsState(func() {
			run := root.Start("kguard", "exec", "--", "terraform", "apply", "-auto-approve")
			run.Await("asked")
			s.Run("sh", "-c", remains).Says("/proc/")
			run.Signal(signal)
			run.Wait().Fails().Says(preflightLine).Omits("refused")
			s.Run("sh", "-c", `while [ -n "$(`+remains+`)" ]; do sleep 0.1; done`).Succeeds()
		})
		isClean()
		s.Dev.HasConfigMaps("note")
	}

	s.Run("rm", "slow").Succeeds()
	root.GatedApply().Succeeds()
	s.Dev.HasConfigMaps("note", "more")
}
