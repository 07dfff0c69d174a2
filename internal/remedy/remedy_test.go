package remedy_test

import (
	"os"
	"slices"
	"strings"
	"testing"

	"k8s.io/client-go/tools/clientcmd"

	"kguard/config"
	"kguard/e2e/world"
	"kguard/internal/evidence"
	"kguard/internal/remedy"
	"kguard/internal/store"
)

const (
	devARN     = "arn:aws:eks:us-west-2:111122223333:cluster/dev"
	devURL     = "https://dddddddddddddddddddddddddddddddd.gr7.us-west-2.eks.amazonaws.com"
	tunnelHost = "eeeeeeeeeeeeeeeeeeeeeeeeeeeeeeee.gr7.us-west-2.eks.amazonaws.com"
	labURL     = "https://lab.example.test:6443"

	kubeconfig = `clusters:
- {name: "` + devARN + `", cluster: {server: "` + devURL + `"}}
- {name: lab, cluster: {server: "` + labURL + `"}}
- {name: tunnel, cluster: {server: "https://localhost:8443", tls-server-name: ` + tunnelHost + `}}
contexts:
- {name: crossed, context: {cluster: "` + devARN + `", user: prod}}
- {name: dev-admin, context: {cluster: "` + devARN + `", user: dev}}
- {name: dev-viewer, context: {cluster: "` + devARN + `", user: dev, namespace: web}}
- {name: lab, context: {cluster: lab, user: robot}}
- {name: tunnel, context: {cluster: tunnel, user: robot}}
users:
- name: dev
  user:
    exec: {apiVersion: client.authentication.k8s.io/v1beta1, command: aws, args: [eks, get-token, --cluster-name, dev]}
- name: prod
  user:
    exec: {apiVersion: client.authentication.k8s.io/v1beta1, command: aws, args: [eks, get-token, --cluster-name, prod]}
- {name: robot, user: {token: robot-token}}
`
)

// enter makes a root with no evidence, under that current context. Each call of
// the result is the evidence of one command there.
func enter(t *testing.T, current string) func() *evidence.Evidence {
	world.Enter(t, map[string]string{
		"main.tf":      `resource "kubernetes_namespace_v1" "app" {}`,
		".kube/config": kubeconfig + "current-context: " + current + "\n",
	})
	settings, err := config.Load()
	must(t, err)
	return func() *evidence.Evidence {
		return evidence.InDir(t.Context(), evidence.Setup{Settings: settings, Store: store.Open()}, ".", evidence.Investigating)
	}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func expectPins(t *testing.T, want ...string) {
	t.Helper()
	root, err := os.Getwd()
	must(t, err)
	pin, err := config.FindPin(config.Place{Dir: root, Workspace: "default"})
	must(t, err)
	if !slices.Equal(pin.Clusters, want) {
		t.Errorf("the pins are %q, want %q", pin.Clusters, want)
	}
}

func TestPinSavesWhatAColleagueCanUse(t *testing.T) {
	for name, want := range map[string]string{
		"dev-viewer": devARN,
		"dev":        devARN,
		devURL:       devARN,
		"lab":        labURL,
		"tunnel":     "https://" + tunnelHost,
	} {
		t.Run(name, func(t *testing.T) {
			_, err := remedy.Pin(enter(t, "lab")(), []string{name}, false, config.Wider{})
			must(t, err)
			expectPins(t, want)
		})
	}
}

func TestPinReplacesAddsAndClears(t *testing.T) {
	here := enter(t, "lab")
	pin := func(add bool, names ...string) error {
		_, err := remedy.Pin(here(), names, add, config.Wider{})
		return err
	}
	must(t, pin(false, "dev-admin"))
	must(t, pin(true, "lab", "dev-viewer"))
	expectPins(t, devARN, labURL)

	if err := pin(false, "lab", "typo"); err == nil || !strings.Contains(err.Error(), "typo") {
		t.Errorf("an unknown name gave the error %v", err)
	}
	expectPins(t, devARN, labURL)

	must(t, pin(false, "lab"))
	expectPins(t, labURL)
	_, err := remedy.Clear(here(), config.Wider{})
	must(t, err)
	expectPins(t)
}

func TestUseChoosesAContext(t *testing.T) {
	self, err := os.Executable()
	must(t, err)
	for name, c := range map[string]struct {
		current string
		pins    []string
		asked   string
		// want is empty where Use must fail, and leave the current context.
		want    string
		guarded bool
	}{
		"the first whose user signs for the cluster":  {"lab", []string{"dev"}, "", "dev-admin", true},
		"not the current one if it signs for another": {"crossed", []string{"dev"}, "", "dev-admin", true},
		"the current one of two":                      {"dev-viewer", []string{"dev"}, "", "dev-viewer", true},
		"the one that is named":                       {"tunnel", []string{"dev", "lab"}, "lab", "lab", false},
		"none of several":                             {"tunnel", []string{"dev", "lab"}, "", "", false},
		"none that the root is not for":               {"tunnel", []string{"dev"}, "lab", "", false},
		"none for a root with no cluster":             {"tunnel", nil, "", "", false},
	} {
		t.Run(name, func(t *testing.T) {
			here := enter(t, c.current)
			_, err := remedy.Pin(here(), c.pins, false, config.Wider{})
			must(t, err)
			done, useErr := remedy.Use(t.Context(), here(), c.asked, self)
			after, err := clientcmd.LoadFromFile(".kube/config")
			must(t, err)
			if c.want == "" {
				if useErr == nil || after.CurrentContext != c.current {
					t.Errorf("the error is %v, and the current context %s", useErr, after.CurrentContext)
				}
				return
			}
			must(t, useErr)
			if after.CurrentContext != c.want || done.Context.Name != c.want || done.Added || done.Refreshed {
				t.Errorf("the current context is %s, want %s; Use gave %+v", after.CurrentContext, c.want, done)
			}
			if user := after.AuthInfos["dev"]; (user.Exec.Command == self) != c.guarded || after.AuthInfos["prod"].Exec.Command != "aws" {
				t.Errorf("dev's user runs %s, and prod's %s", user.Exec.Command, after.AuthInfos["prod"].Exec.Command)
			}
		})
	}
}
