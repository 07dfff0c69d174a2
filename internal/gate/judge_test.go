package gate_test

import (
	"os"
	"os/exec"
	"strings"
	"testing"

	"k8s.io/client-go/tools/clientcmd"
	"k8s.io/client-go/tools/clientcmd/api"

	"kguard/e2e/standin"
	"kguard/e2e/world"
	"kguard/internal/evidence"
)

// The gate becomes its command, so these tests start it as a process.
func TestMain(m *testing.M) { world.Main(m, nil) }

const (
	code = `
provider "kubernetes" { config_path = "~/.kube/config" }
resource "kubernetes_config_map_v1" "app" {}
`
	state = `{"version":4,"serial":1,"lineage":"test","resources":[{"mode":"managed","type":"kubernetes_config_map_v1","name":"app",
"provider":"provider[\"registry.terraform.io/hashicorp/kubernetes\"]","instances":[{"attributes":{"metadata":[{"name":"app","namespace":"default","uid":"uid-on-dev"}]}}]}]}`
)

// enter makes a home with these files, and with a context for each of dev and prod. Only dev has the object of state.
func enter(t *testing.T, current string, files map[string]string) (dev, prod *standin.APIServer) {
	t.Helper()
	dns, kubeconfig := world.Enter(t, files), api.NewConfig()
	start := func(name string) *standin.APIServer {
		server, err := standin.NewAPIServer(dns, world.Region, world.TokenFor(name))
		must(t, err)
		t.Cleanup(server.Close)
		kubeconfig.Clusters[name] = &api.Cluster{Server: server.URL, CertificateAuthorityData: server.CA.PEM}
		kubeconfig.Contexts[name] = &api.Context{Cluster: name, AuthInfo: name}
		kubeconfig.AuthInfos[name] = &api.AuthInfo{Token: world.TokenFor(name)}
		return server
	}
	dev, prod, kubeconfig.CurrentContext = start("dev"), start("prod"), current
	dev.Put("/api/v1/namespaces/default/configmaps/app", []byte(`{"metadata":{"uid":"uid-on-dev"}}`))
	must(t, clientcmd.WriteToFile(*kubeconfig, ".kube/config"))
	t.Setenv("WORK", os.Getenv("HOME"))
	for _, log := range []string{world.SignedLog, world.PullLog, world.PlanLog} {
		must(t, os.WriteFile(log, nil, 0o600))
	}
	return dev, prod
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// run returns what a command has printed, and its exit code.
func run(t *testing.T, line string) (stdout, stderr string, code int) {
	t.Helper()
	var out, errs strings.Builder
	argv := strings.Fields(line)
	cmd := exec.CommandContext(t.Context(), argv[0], argv[1:]...)
	cmd.Stdout, cmd.Stderr = &out, &errs
	if err := cmd.Run(); cmd.ProcessState == nil {
		t.Fatal(err)
	}
	return out.String(), errs.String(), cmd.ProcessState.ExitCode()
}

// showsHandover has the stand-in for Terraform print what the gate has told it.
const showsHandover = " -- printenv " + evidence.HandoverVariable

var localRoot = map[string]string{"main.tf": code, "terraform.tfstate": state}

func TestAnUnknownStopsOnlyAWriteThatAPreflightCouldProve(t *testing.T) {
	const s3, cloud = `{"type":"s3","config":{"bucket":"b","key":"k"}}`, `{"type":"cloud","config":{"organization":"o","workspaces":{"name":"w"}}}`
	for name, c := range map[string]struct {
		backend, pull, command string
		want                   int
	}{
		"a write":              {s3, "fail", "destroy", 14},
		"a write with state":   {s3, "", "destroy", 0},
		"a plan":               {s3, "fail", "plan", 0},
		"a write on the cloud": {cloud, "fail", "destroy", 0},
	} {
		t.Run(name, func(t *testing.T) {
			enter(t, "dev", map[string]string{"main.tf": code, "bucket/default": state, ".terraform/terraform.tfstate": `{"version":3,"backend":` + c.backend + `}`})
			t.Setenv("BACKEND", c.pull)
			stdout, stderr, code := run(t, "kguard exec -- terraform "+c.command+" -- echo started")
			if code != c.want || (stdout == "started\n") != (c.want == 0) {
				t.Errorf("it exits %d, and prints %q and %q", code, stdout, stderr)
			}
		})
	}
}

func TestAWriteIsHeldToWhatHasPassed(t *testing.T) {
	dev, _ := enter(t, "dev", localRoot)
	stdout, stderr, _ := run(t, "kguard exec -- terraform refresh"+showsHandover)
	handover := evidence.ParseHandover(stdout)
	if pass := handover.Passed["kubernetes"]; handover.Root == "" || !strings.EqualFold(pass.Target.Server, dev.URL) || pass.Confirmed {
		t.Errorf("a write is told %q\n%s", stdout, stderr)
	}
	stdout, stderr, _ = run(t, "kguard exec -- terraform plan"+showsHandover)
	if handover := evidence.ParseHandover(stdout); handover.Root == "" || handover.Passed != nil {
		t.Errorf("a plan, which has proved nothing, is told %q\n%s", stdout, stderr)
	}
}

func TestAMoveIsHandedDownButNotToANestedRun(t *testing.T) {
	const write = "kguard exec -- terraform refresh -- echo started"
	for name, c := range map[string]struct {
		line string
		want int
	}{
		"no move":          {write, 10},
		"a move":           {"kguard exec --move prod -- terraform refresh -- echo started", 0},
		"through a script": {"kguard exec --move prod -- env " + write, 0},
		"a nested run":     {"kguard exec --move prod -- terraform refresh -- env -C nested " + write, 1}, // the outer run fails
	} {
		t.Run(name, func(t *testing.T) {
			enter(t, "prod", map[string]string{"main.tf": code, "terraform.tfstate": state, "nested/main.tf": code, "nested/terraform.tfstate": state})
			stdout, stderr, code := run(t, c.line)
			if code != c.want || (stdout == "started\n") != (c.want == 0) || strings.Contains(stderr, "wrong-cluster") != (c.want != 0) {
				t.Errorf("it exits %d, and prints %q and %q", code, stdout, stderr)
			}
		})
	}
}
