package kubeconfig

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

const personal = `# mine
apiVersion: v1
kind: Config
preferences: {}
`

const team = `# the team's
apiVersion: v1
kind: Config
current-context: prod # careful
clusters:
- name: dev
  cluster: &shared
    server: https://old # rebuilt often
    certificate-authority: ca.pem
    proxy-url: http://proxy
- name: prod # the real one
  cluster: *shared
contexts:
- name: "on"
  context: {cluster: dev, user: dev}
- name: prod
  context: {cluster: prod, user: prod}
users:
- name: dev # for everyone
  user: &login
    exec:
      apiVersion: client.authentication.k8s.io/v1beta1
      command: login
- name: prod
  user: *login
`

// listOf saves a KUBECONFIG list, after a file that does not exist.
func listOf(t *testing.T, texts ...string) []string {
	paths := []string{filepath.Join(t.TempDir(), "missing", "config")}
	for _, text := range texts {
		paths = append(paths, tempKubeconfig(t, text, 0o600))
	}
	return paths
}

func wantText(t *testing.T, path, want string) {
	t.Helper()
	if got := onlyFile(t, path); got != want {
		t.Errorf("got\n%s\nwant\n%s", got, want)
	}
}

func wantComments(t *testing.T, path, original string) {
	t.Helper()
	got := onlyFile(t, path)
	for line := range strings.Lines(original) {
		if _, comment, ok := strings.Cut(line, "#"); ok && !strings.Contains(got, "#"+comment) {
			t.Errorf("lost #%s from\n%s", comment, got)
		}
	}
}

func TestSwitchWritesTheFirstFileThatExists(t *testing.T) {
	paths := listOf(t, personal, team)
	noError(t, Switch(paths, "prod"))
	if err := Switch(paths, "absent"); err == nil {
		t.Error("switched to a context that no file defines")
	}
	wantText(t, paths[1], personal)

	noError(t, Switch(paths, "on"))
	wantText(t, paths[1], personal+"current-context: \"on\"\n")
	wantText(t, paths[2], team)
	if _, err := os.Stat(paths[0]); err == nil || must(Load(paths)).merged.CurrentContext != "on" {
		t.Error("the missing file was made, or the switch is not in force")
	}

	noError(t, Switch(paths[2:], "on"))
	wantText(t, paths[2], strings.Replace(team, "prod # careful", `"on" # careful`, 1))
}
