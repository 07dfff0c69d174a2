package gate_test

import (
	"os/exec"
	"strings"
	"testing"

	"k8s.io/client-go/tools/clientcmd/api"

	"kguard/e2e/standin"
	"kguard/e2e/world"
	"kguard/internal/evidence"
)

// The gate becomes its command, so these tests start it as a process.
func TestMain(m *testing.M) { world.Main(m, nil) }

const code, state = world.AppCode, world.AppState

// enter makes a home whose contexts hold a token.
func enter(t *testing.T, current string, files map[string]string) (dev, prod *standin.APIServer) {
	t.Helper()
	return world.EnterDevAndProd(t, current, files, func(name string, server *standin.APIServer) (string, *api.AuthInfo) {
		return server.URL, &api.AuthInfo{Token: world.TokenFor(name)}
	})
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
