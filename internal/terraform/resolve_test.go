package terraform

import (
	"encoding/json"
	"fmt"
	"os"
	"strings"
	"testing"

	"kguard/internal/route"
)

const parameterRoot = `
variable "suffix" { default = "" }
data "aws_ssm_parameter" "host" { for_each = toset(["a", "b"]) }
data "aws_eks_cluster" "c" { name = "dev" }
provider "kubernetes" {
	host  = "${data.aws_ssm_parameter.host["b"].value}%s"
	token = data.aws_ssm_parameter.host["a"].value
}
provider "kubectl" { host = data.aws_eks_cluster.c.endpoint }
`

func parameterRootWith(t *testing.T, suffix string) (*Root, route.Config) {
	t.Helper()
	return summarised(t, map[string]string{"main.tf": fmt.Sprintf(parameterRoot, suffix)})
}

func keepsNoSecret(t *testing.T, record any) {
	t.Helper()
	if text, err := json.Marshal(record); err != nil || strings.Contains(string(text), "s3cret") {
		t.Errorf("%s, %v", text, err)
	}
}

func TestResolve(t *testing.T) {
	const (
		address = `data.aws_ssm_parameter.host["b"]`
		plan    = `{"format_version": "1.2", "variables": {"suffix": {"value": ":6443"}}, "resource_changes": [%s],
		"prior_state": {"values": {"root_module": {"resources": [
			{"address": "data.aws_ssm_parameter.host[\"a\"]", "mode": "data", "type": "aws_ssm_parameter", "values": {"value": "s3cret"}},
			{"address": %q, "mode": "data", "type": "aws_ssm_parameter", "values": {"value": %q}}]}}}}`
	)
	deferred := fmt.Sprintf(`{"address": %q, "change": {"actions": ["read"], "after": {}, "after_unknown": {"value": true}}}`, address)
	for name, c := range map[string]struct{ change, value, want string }{
		"read":              {"", "https://prod", "https://prod:6443"},
		"with a password":   {"", "https://me:s3cret@prod", "https://prod:6443"},
		"read by the apply": {deferred, "https://prod", ""},
	} {
		t.Run(name, func(t *testing.T) {
			root, summary := parameterRootWith(t, "${var.suffix}")
			read, err := ParsePlan(fmt.Appendf(nil, plan, c.change, address, c.value))
			if err != nil {
				t.Fatal(err)
			}
			resolved, err := root.Resolve(summary, read)
			if err != nil {
				t.Fatal(err)
			}
			p := resolved.Providers[0]
			if p.Host.Text() != c.want || len(p.Sources) != 1 || p.Sources[0].Address != address {
				t.Errorf("got %+v", p)
			}
			if from := resolved.Providers[1].Host.From; from == nil || from.Address != "data.aws_eks_cluster.c" {
				t.Errorf("the other provider's host comes from %+v", from)
			}
			if !summary.Providers[0].IsUnresolved() {
				t.Error("the summary that it was given has changed")
			}
			keepsNoSecret(t, resolved)
		})
	}
}

func TestWithHosts(t *testing.T) {
	const stored = `{"version": 4, "resources": [
		{"mode": "data", "type": "aws_eks_cluster", "name": "c", "instances": [{"attributes": {"endpoint": "https://eks"}}]},
		{"mode": "data", "type": "aws_ssm_parameter", "name": "host", "instances": [
			{"index_key": "a", "attributes": {"value": "s3cret"}}, {"index_key": "b", "attributes": {"value": "https://me:s3cret@dev"}}]}]}`
	// The last apply may have been given another value for the variable.
	for suffix, want := range map[string]string{"": "https://dev", "${var.suffix}": ""} {
		root, summary := parameterRootWith(t, suffix)
		summary.Version = "today's"
		state, err := ParseState(strings.NewReader(stored))
		if err != nil {
			t.Fatal(err)
		}
		state = root.WithHosts(state, summary)
		if _, has := state.Hosts["kubectl"]; has || state.Hosts["kubernetes"].Server != want || state.Code != "today's" || state.instances != nil {
			t.Errorf("with %q: %+v", suffix, state)
		}
		keepsNoSecret(t, state)
	}
}

func TestAHostInAKubeconfigThatTheCodeReads(t *testing.T) {
	t.Setenv("HOME", t.TempDir())
	t.Setenv("XDG_CACHE_HOME", t.TempDir())
	root, _ := summarised(t, map[string]string{"main.tf": `
		locals { access = yamldecode(file("access.yaml")) }
		provider "kubernetes" {
			host  = local.access.server
			token = local.access.token
		}`})
	versions := map[string]bool{}
	for _, server := range []string{"https://dev", "https://prod"} {
		if err := os.WriteFile(root.path("access.yaml"), []byte("token: s3cret\nserver: "+server), 0o600); err != nil {
			t.Fatal(err)
		}
		summary, err := root.CachedSummary()
		if err != nil {
			t.Fatal(err)
		}
		if p := summary.Providers[0]; p.Host.Text() != server || !p.Token || len(p.Host.Inputs) != 1 || versions[summary.Version] {
			t.Errorf("for %s: %+v", server, summary)
		}
		versions[summary.Version] = true
		keepsNoSecret(t, summary)
	}
}
