package terraform

import (
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"testing"

	"kguard/internal/route"
)

func summarise(t *testing.T, files map[string]string) route.Config {
	t.Helper()
	_, summary := summarised(t, files)
	return summary
}

func summarised(t *testing.T, files map[string]string) (*Root, route.Config) {
	t.Helper()
	dir := t.TempDir()
	for name, text := range files {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	root, err := OpenRoot(dir, nil)
	if err != nil {
		t.Fatal(err)
	}
	config, err := root.Configuration()
	if err != nil {
		t.Fatal(err)
	}
	summary, err := root.Summarise(config)
	if err != nil {
		t.Fatal(err)
	}
	return root, summary
}

func TestWhichScriptsAreARoute(t *testing.T) {
	run := func(commands ...string) (code string) {
		for i, command := range commands {
			code += fmt.Sprintf("resource \"terraform_data\" \"r%d\" {\n provisioner \"local-exec\" { command = %q }\n}\n", i, command)
		}
		return code
	}
	ambient, uncertain := new(route.Ambient), new(route.Uncertain)
	for code, want := range map[string]*route.Choice{
		run("kubectl apply -f app.yaml"):                                       ambient,
		run("/opt/bin/helm upgrade app chart"):                                 ambient,
		run("kubectl --context dev get ns"):                                    uncertain,
		run("KUBECONFIG=own deploy"):                                           uncertain,
		run("kubectl get ns", "kubectl config use-context dev"):                uncertain,
		run("aws s3 ls s3://bills/kubecost"):                                   nil,
		run("KUBECONFIG=own aws eks update-kubeconfig --name a", "rm -f own"):  nil,
		run("rm -f kubeconfig", "kubectl config delete-context dev"):           nil,
		run("./deploy.sh"):                                                     ambient,
		run("./given.sh"):                                                      uncertain,
		run("./absent.sh"):                                                     uncertain,
		run("./indirect.sh"):                                                   uncertain,
		run("./key.sh && kubectl get ns"):                                      ambient,
		run("./key.sh"):                                                        nil,
		`data "external" "a" { program = ["sh", "${path.module}/key.sh"] }`:    nil,
		`data "external" "a" { program = ["sh", "${path.module}/deploy.sh"] }`: ambient,
	} {
		files := map[string]string{
			"main.tf": code, "key.sh": "eval \"$(jq -r .bits)\"\nopenssl genrsa\n",
			"deploy.sh": "kubectl get ns\n", "indirect.sh": "set -e\n$TOOL apply\n", "given.sh": "eval \"$1\"\n",
		}
		var got *route.Choice
		if scripts := summarise(t, files).Scripts; scripts != nil && len(scripts.Blocks) > 0 {
			got = &scripts.Choice
		}
		if !reflect.DeepEqual(got, want) {
			t.Errorf("%s\nis a route: %t, ambient: %t", code, got != nil, reflect.DeepEqual(got, ambient))
		}
	}
}

func TestProviderVersion(t *testing.T) {
	requires := func(constraint string) string {
		return "terraform {\n required_providers {\n kubernetes = " + constraint + "\n}\n}\nprovider \"kubernetes\" {}"
	}
	for _, c := range []struct {
		code, lock string
		want       int
	}{
		{`provider "kubernetes" {}`, "", 0},
		{`provider "kubernetes" { version = "1.10.0" }`, "", 1},
		{`provider "kubernetes" { load_config_file = false }`, "", 1},
		{requires(`"~> 1.11"`), "", 1},
		{requires(`{ source = "hashicorp/kubernetes", version = "= 2.4.1" }`), "", 2},
		{requires(`{ version = ">= 1.11" }`), "", 0},
		{requires(`{ version = ">= 1.11" }`), "provider \"example.com/hashicorp/kubernetes\" {\n version = \"2.38.0\"\n}", 2},
	} {
		if got := summarise(t, map[string]string{"main.tf": c.code, lockFile: c.lock}).Providers[0].Major; got != c.want {
			t.Errorf("%s\nhas version %d, want %d", c.code, got, c.want)
		}
	}
}
