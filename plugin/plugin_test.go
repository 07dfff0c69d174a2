package plugin_test

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"k8s.io/client-go/tools/clientcmd/api"

	"kguard/e2e/standin"
	"kguard/e2e/world"
	"kguard/internal/terraform"
)

// The plugin finds its caller among the processes, so these tests start it as one.
func TestMain(m *testing.M) { world.Main(m, nil) }

const code, state = world.AppCode, world.AppState

// enter makes a home whose contexts are guarded.
func enter(t *testing.T, current string, files map[string]string) (dev, prod *standin.APIServer) {
	t.Helper()
	return world.EnterDevAndProd(t, current, files, func(name string, server *standin.APIServer) (string, *api.AuthInfo) {
		return server.URL, &api.AuthInfo{Exec: &api.ExecConfig{
			APIVersion: version, ProvideClusterInfo: true, InteractiveMode: api.NeverExecInteractiveMode,
			Command: "kguard", Args: strings.Fields(tokenFor + name)[1:],
		}}
	})
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func read(t *testing.T, path string) string {
	t.Helper()
	text, err := os.ReadFile(path)
	must(t, err)
	return string(text)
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

const (
	version  = "client.authentication.k8s.io/v1beta1"
	tokenFor = "kguard token -- aws eks get-token --cluster-name "
	// written is the object that a stand-in provider writes.
	written = "/api/v1/namespaces/kube-system/configmaps/aws-auth"
)

// ask asks for a token as a client of the server would.
func ask(t *testing.T, server *standin.APIServer, name string) (stdout, stderr string, code int) {
	t.Helper()
	t.Setenv("KUBERNETES_EXEC_INFO", fmt.Sprintf(`{"kind":"ExecCredential","apiVersion":%q,"spec":{"cluster":{"server":%q}}}`, version, server.URL))
	return run(t, tokenFor+name)
}

func TestAPassGetsTheTokenAndARefusalItsExitCode(t *testing.T) {
	dev, prod := enter(t, "dev", nil)
	t.Setenv("KGUARD_CLUSTER", "dev")
	stdout, stderr, code := ask(t, prod, "prod")
	if code != 10 || stdout != "" || !strings.Contains(stderr, "wrong-cluster") || read(t, world.SignedLog) != "" {
		t.Errorf("for prod it exits %d, prints %q and %q, and signs %q", code, stdout, stderr, read(t, world.SignedLog))
	}
	stdout, stderr, code = ask(t, dev, "dev")
	if code != 0 || !strings.Contains(stdout, world.TokenFor("dev")) || stderr != "" {
		t.Errorf("for dev it exits %d, and prints %q and %q", code, stdout, stderr)
	}
}

func TestOnlyAHelmProviderWithNoTokenYetIsStopped(t *testing.T) {
	for name, c := range map[string]struct {
		current, provider string
		refused, stopped  bool
	}{
		"Helm on dev":         {"dev", "helm", false, false},
		"Helm on prod":        {"prod", "helm", true, true},
		"another on prod":     {"prod", "kubernetes", true, false},
		"Helm in mid-install": {"dev", "helm --renew-after ./expire", false, false},
	} {
		t.Run(name, func(t *testing.T) {
			dev, prod := enter(t, c.current, map[string]string{"main.tf": code, "terraform.tfstate": state})
			must(t, os.WriteFile("expire", []byte("#!/bin/sh\ntouch expired\n"), 0o700))
			stdout, stderr, _ := run(t, "terraform refresh -- terraform-provider-"+c.provider)
			refused, stopped := strings.Contains(stderr, "wrong-cluster"), strings.Contains(stderr, "plugin did not respond")
			if refused != c.refused || stopped != c.stopped || strings.Contains(stdout+stderr, "dropped from state") {
				t.Errorf("it prints %q and %q", stdout, stderr)
			}
			if dev.Has(written) == c.refused || prod.Has(written) {
				t.Errorf("dev is written: %t, and prod: %t", dev.Has(written), prod.Has(written))
			}
		})
	}
}

func TestARefusalIsLeftForAPreflight(t *testing.T) {
	dev, prod := enter(t, "dev", nil)
	dir := t.TempDir()
	left := filepath.Join(dir, terraform.RefusalFile)
	t.Setenv("KGUARD_CLUSTER", "dev")
	t.Setenv(terraform.PreflightDir, dir)
	stdout, _, _ := ask(t, dev, "dev")
	if _, err := os.Stat(left); err == nil || !strings.Contains(stdout, world.TokenFor("dev")) {
		t.Errorf("for dev it prints %q, and the refusal's file gives %v", stdout, err)
	}
	stdout, stderr, code := ask(t, prod, "prod")
	if code != 10 || stdout+stderr != "" || !strings.Contains(read(t, left), `"reason":"wrong-cluster"`) {
		t.Errorf("for prod it exits %d, prints %q and leaves %s", code, stdout+stderr, read(t, left))
	}
}
