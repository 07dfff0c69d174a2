//go:build e2e

package e2e

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"

	"kguard/e2e/lab"
)

// httpBackend serves one state at each path.
func httpBackend(t *testing.T) string {
	t.Helper()
	var mu sync.Mutex
	states := map[string][]byte{}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		mu.Lock()
		defer mu.Unlock()
		if r.Method == http.MethodPost {
			states[r.URL.Path], _ = io.ReadAll(r.Body)
		} else {
			_, _ = w.Write(states[r.URL.Path])
		}
	}))
	t.Cleanup(server.Close)
	return server.URL
}

// withScratch gives the scenario a temporary directory, and returns a check that kguard has left nothing in it.
func withScratch(s *lab.Scenario) (isClean func()) {
	s.Write("tmp/kept", "")
	s.Setenv("TMPDIR", s.Path("tmp"))
	return func() { s.Run("ls", "tmp").Says("kept").Omits("kguard") }
}

// remoteHost is a provider whose host is an output of another state.
func remoteHost(arguments string) string {
	return `
data "terraform_remote_state" "infra" {
` + arguments + `
}
provider "kubernetes" {
  host = data.terraform_remote_state.infra.outputs.endpoint
}
resource "kubernetes_config_map_v1" "later" {
  depends_on = [terraform_data.script]
  metadata { name = "later" }
}
`
}

// infraOf is a root whose state manages a cluster, and has its endpoint as an output.
func infraOf(s *lab.Scenario, c *lab.Cluster) *lab.Stack {
	infra := s.Root("infra").Manages(c)
	endpoint := strings.TrimSpace(s.Run("kubectl", "config", "view", "--minify", "--context", c.Name, "-o", "jsonpath={.clusters[0].cluster.server}").Succeeds().Output())
	state := infra.Run("cat", "terraform.tfstate").Succeeds().Output()
	infra.Write("terraform.tfstate", strings.Replace(state, `"outputs": {}`, fmt.Sprintf(`"outputs": {"endpoint": {"type": "string", "value": %q}}`, endpoint), 1))
	return infra
}

// onS3Like returns the arguments that read the state of a root on S3.
func onS3Like(infra *lab.Stack) string {
	_, settings, _ := strings.Cut(infra.Run("cat", "backend.tf").Succeeds().Output(), `backend "s3" `)
	return "backend = \"s3\"\nconfig = " + strings.TrimSuffix(settings, "}\n")
}

func TestStatesChosenByTheEnvironmentHaveAMemoryEach(t *testing.T) {
	s := theLab.Scenario(t)
	address := httpBackend(t)
	s.Setenv("TF_HTTP_ADDRESS", address+"/dev")
	root := s.Root("addons", onCreate("kubectl get configmaps")).WithBackend("terraform {\n  backend \"http\" {}\n}")
	s.Guard()
	apply := func(state string, c *lab.Cluster) *lab.Result {
		s.Setenv("TF_HTTP_ADDRESS", strings.Replace(address, "://", "://me:hunter2-"+c.Name+"@", 1)+state)
		s.Use(c)
		return root.Apply("-replace=" + scriptAddress)
	}

	apply("/dev", s.Dev).Succeeds()
	apply("/prod", s.Prod).Succeeds()
	apply("/dev", s.Prod).Refused("wrong-cluster")
	apply("/prod", s.Dev).Refused("wrong-cluster")
	apply("/dev", s.Dev).Succeeds()
	s.Run("grep", "-r", "hunter2", ".local/state", "run").Fails()
}

func TestSelectingAWorkspaceDuringARunChangesNoVerdict(t *testing.T) {
	for _, backend := range []string{"local", "s3"} {
		t.Run(backend, func(t *testing.T) {
			s := theLab.Scenario(t)
			// A local state's lock shows the workspace even to a first request.
			first := map[string]string{"local": "true", "s3": "kubectl --context dev get configmaps"}[backend]
			root := s.Root("infra", onCreate(first+"; "+pause("began", "selected")+
				"; kubectl --context dev create configmap right; kubectl --context prod create configmap stray")).PinnedByWorkspace(s.Dev, s.Prod)
			if backend == "s3" {
				root.OnS3()
			}
			root.Terraform("workspace", "new", "prod").Succeeds()
			root.Terraform("workspace", "new", "dev").Succeeds()
			s.Guard()

			run := root.Start("terraform", "apply", "-auto-approve", "-refresh=false", "-target="+scriptAddress)
			run.Await("began")
			root.Terraform("workspace", "select", "prod").Succeeds()
			root.Run("rm", "-f", ".terraform/terraform.tfstate").Succeeds()
			s.Write("selected", "")
			run.Wait().Refused("wrong-cluster")
			s.Dev.HasConfigMaps("right")
			s.Prod.IsEmpty()
		})
	}
}

func TestAPullGetsTheVariablesOfItsRun(t *testing.T) {
	const module = `module "m" { source = "./${var.env}" }`
	for binary, code := range map[string]string{
		"terraform": "variable \"env\" {\n  type = string\n  const = true\n}\nterraform {\n  backend \"http\" { address = \"%s/dev\" }\n}",
		"tofu":      "variable \"env\" {}\nterraform {\n  backend \"http\" { address = \"%s/${var.env}\" }\n}",
	} {
		t.Run(binary, func(t *testing.T) {
			s := theLab.Scenario(t)
			isClean := withScratch(s)
			s.Write("app/main.tf", fmt.Sprintf(code, httpBackend(t))+"\n"+module)
			s.Write("app/dev/main.tf", onCreate("kubectl get configmaps"))
			run := func(args ...string) *lab.Result { return s.Run(append([]string{binary, "-chdir=app"}, args...)...) }
			const again = "-replace=module.m." + scriptAddress
			run("init", "-var", "env=dev").Succeeds()
			s.Guard()

			s.Use(s.Dev)
			run("apply", "-auto-approve", "-var", "env=dev").Succeeds()
			run("plan", "-var", "env=dev", again, "-out=plan").Succeeds()
			run("apply", "plan").Succeeds()
			s.Use(s.Prod)
			run("plan", "-var", "env=dev", again, "-out=plan").Succeeds()
			run("apply", "plan").Refused("wrong-cluster")
			s.Run("sh", "-c", "grep -h error .local/state/kguard/pulls/*.json").Omits("cannot read")
			isClean()
		})
	}
}

func TestConsulWorkspaceIsReadDuringALockedApply(t *testing.T) {
	s := theLab.Scenario(t)
	isClean := withScratch(s)
	consul := s.Start("consul", "agent", "-dev", "-bind=127.0.0.1", "-disable-host-node-id", "-hcl=disable_update_check=true", "-pid-file=consul.pid")
	consul.Until("it has a leader", func() bool {
		return strings.Contains(s.Run("consul", "watch", "-type=checks").Output(), "passing")
	})
	root := s.Root("infra", onCreate("kubectl --context dev create configmap right; kubectl --context prod create configmap stray")).
		Manages(s.Dev).WithBackend("terraform {\n  backend \"consul\" { path = \"infra\" }\n}")
	root.Run("consul", "kv", "put", "infra-env:dev", "@terraform.tfstate").Succeeds()
	root.Run("rm", "terraform.tfstate").Succeeds()
	root.SelectWorkspace("dev")
	s.Guard()

	root.Apply("-refresh=false", "-target="+scriptAddress).Refused("wrong-cluster")
	s.Dev.HasConfigMaps("right")
	s.Prod.IsEmpty()
	isClean()
	s.Run("sh", "-c", "kill -KILL $(cat consul.pid)").Succeeds() // to leave in order takes ten seconds
	consul.Wait()
}

func TestScriptFollowsTheHostOfARemoteState(t *testing.T) {
	for _, name := range []string{"local", "s3-tofu", "s3-workspace"} {
		t.Run(name, func(t *testing.T) {
			s := theLab.Scenario(t)
			isClean := withScratch(s)
			infra, arguments := infraOf(s, s.Dev), "backend = \"local\"\nconfig = { path = \"../${var.infra}/terraform.tfstate\" }"
			if name == "s3-workspace" {
				infra.Run("sh", "-c", "mkdir -p terraform.tfstate.d/dev && mv terraform.tfstate terraform.tfstate.d/dev").Succeeds()
				arguments = onS3Like(infra.OnS3()) + `workspace = "dev"`
			} else if name != "local" {
				arguments = onS3Like(infra.OnS3())
			}
			newRoot := s.Root
			if name == "s3-tofu" {
				newRoot = s.TofuRoot
			}
			s.Setenv("TF_VAR_infra", "infra") // as Terragrunt gives an input
			root := newRoot("addons", `variable "infra" {}`, remoteHost(arguments), onCreate("kubectl create configmap made"))
			// This state shows nothing of a first apply until that has ended.
			root.WithBackend(fmt.Sprintf("terraform {\n  backend \"http\" { address = %q }\n}", httpBackend(t)))
			s.Guard()
			s.Use(s.Prod)

			for range 2 {
				root.Apply("-target="+scriptAddress, "-target=data.terraform_remote_state.infra").Refused("wrong-cluster").Says(remedySwitch)
			}
			root.Run("kguard", "use").Succeeds().Says("dev")
			root.Apply("-target=" + scriptAddress).Succeeds()
			s.Dev.HasConfigMaps("made")
			s.Prod.IsEmpty()
			isClean()
		})
	}
}

func TestTwentyCallsReadARemoteStateOnce(t *testing.T) {
	s := theLab.Scenario(t)
	s.SignsWith(s.Dev, "cat ~/credential.json")
	s.Run("sh", "-c", "aws eks get-token --cluster-name dev >credential.json").Succeeds()
	infra := infraOf(s, s.Dev).OnS3()
	root := s.Root("addons", remoteHost(onS3Like(infra)), onCreate(pause("began", "call")+
		"; seq 20 | xargs -P 20 -I N kubectl --context dev get configmaps && touch ~/passed; "+pause("called", "end")))
	s.Guard()
	onePull := s.Bucket().Downloads(func() { infra.Terraform("state", "pull").Succeeds() })

	run := root.Start("terraform", "apply", "-auto-approve", "-target="+scriptAddress)
	run.Await("began")
	got := s.Bucket().Downloads(func() { s.Write("call", ""); run.Await("called") })
	s.Write("end", "")
	run.Wait().Succeeds()
	s.Run("ls", "passed").Succeeds()
	if onePull == 0 || got != onePull {
		t.Errorf("the remote state was downloaded %d times, where one pull does it %d times", got, onePull)
	}
}

func TestRemoteStateThatCannotBeReadShowsNoSecret(t *testing.T) {
	s := theLab.Scenario(t)
	isClean := withScratch(s)
	arguments := onS3Like(infraOf(s, s.Dev).OnS3())
	broken := strings.Replace(arguments, "region", "secret_key = \"hunter2\"\nno_such_setting", 1)
	root := s.Root("addons", remoteHost(broken), onCreate("kubectl get configmaps"))
	s.Guard()
	s.Use(s.Dev)
	s.Setenv("KGUARD_LOG", s.Path("log"))
	s.Setenv("KGUARD_TF_DIR", s.Path("addons"))
	s.Setenv("KGUARD_FIRST_USE", "refuse")

	s.Run("kubectl", "get", "configmaps").Refused("unknown-target").Omits("hunter2")
	s.Run("grep", "-r", "hunter2", ".local/state", "run", "log").Fails()

	root.Write("main.tf", remoteHost(arguments), onCreate("kubectl get configmaps"))
	s.Run("kubectl", "get", "configmaps").Succeeds()
	s.Bucket().HasObjects("infra.tfstate")
	isClean()
}

func TestRemoteStateInAClusterIsReadInWarnMode(t *testing.T) {
	s := theLab.Scenario(t)
	s.Use(s.Dev)
	settings := fmt.Sprintf("{\nconfig_path = \"~/.kube/config\"\nnamespace = %q\nsecret_suffix = \"infra\"\n}", s.Namespace())
	infra := infraOf(s, s.Dev)
	infra.Run("mv", "terraform.tfstate", "made").Succeeds()
	infra.WithBackend("terraform {\nbackend \"kubernetes\" "+settings+"\n}").Terraform("state", "push", "-force", "made").Succeeds()
	s.Root("addons", remoteHost("backend = \"kubernetes\"\nconfig = "+settings), onCreate("kubectl get configmaps"))
	s.Guard()
	s.Setenv("KGUARD_MODE", "warn")
	s.Setenv("KGUARD_LOG", s.Path("log"))
	s.Setenv("KGUARD_TF_DIR", s.Path("addons"))

	s.Run("kubectl", "--context", "prod", "get", "configmaps").Succeeds().Says("wrong-cluster")
	// A pull that called itself would log a root of its own.
	if roots := s.Run("grep", "-c", "] root ", "log").Output(); roots == "0\n" || roots != s.Run("grep", "-c", "] root .*/addons,", "log").Output() {
		t.Errorf("%s requests were judged, want only those of addons", roots)
	}
}
