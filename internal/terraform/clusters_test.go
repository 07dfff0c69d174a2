package terraform

import (
	"encoding/base64"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"kguard/internal/route"
)

func stateOf(t *testing.T, mode, kind string, attributes ...string) State {
	t.Helper()
	instances := `{"attributes": ` + strings.Join(attributes, `}, {"attributes": `) + `}`
	state, err := ParseState(strings.NewReader(fmt.Sprintf(
		`{"version": 4, "resources": [{"mode": %q, "type": %q, "name": "x", "provider": "p", "instances": [%s]}]}`, mode, kind, instances)))
	if err != nil {
		t.Fatal(err)
	}
	return state
}

func TestTheGeneralRule(t *testing.T) {
	const (
		entry      = `{cluster: {server: 'https://me:s3cret@h'}}`
		kubeconfig = `"{clusters: [` + entry + `], users: [{user: {token: s3cret}}]}"`
		access     = `"host": "https://h", "cluster_ca_certificate": "Y2E="`
	)
	for _, tc := range []struct {
		kind, attributes string
		found            bool
	}{
		{"exoscale_sks_kubeconfig", `{"kubeconfig": ` + kubeconfig + `}`, true},
		{"acme_platform", `{"kube_config": "` + base64.StdEncoding.EncodeToString([]byte(`clusters: [`+entry+`]`)) + `"}`, true},
		{"acme_platform", `{` + access + `, "client_key": "s3cret"}`, true},
		{"acme_platform", `{"kube_config": [{` + access + `, "token": "s3cret"}]}`, true},
		{"acme_platform", `{` + access + `}`, false},
		{"acme_platform", `{"kubeconfig": "~/.kube/config"}`, false},
		{"acme_platform", `{"kubeconfig": "{clusters: [` + entry + `, ` + entry + `]}"}`, false},
		{"acme_platform", `{"id": "` + strings.Repeat("x", 2<<20) + `"}`, false},
		{"acme_secret", `{"kubeconfig": ` + kubeconfig + `}`, false},
		{"kubernetes_secret_v1", `{"data": {"kubeconfig": ` + kubeconfig + `}}`, false},
		{"local_file", `{"content": ` + kubeconfig + `}`, false},
		{"github_repository_file", `{"content": ` + kubeconfig + `}`, false},
		{"vault_kv_secret_v2", `{"data": {"kubeconfig": ` + kubeconfig + `}}`, false},
		{"aws_ssm_parameter", `{"value": ` + kubeconfig + `}`, false},
		{"aws_secretsmanager_secret_version", `{"secret_string": ` + kubeconfig + `}`, false},
		{"terraform_data", `{"input": {"value": ` + kubeconfig + `}}`, false},
		{"terraform_remote_state", `{"outputs": {"value": {"kubeconfig": ` + kubeconfig + `}}}`, false},
		{"null_resource", `{"triggers": {` + access + `, "token": "s3cret"}}`, false},
		{"helm_release", `{"values": [` + kubeconfig + `]}`, false},
		{"argocd_cluster", `{"server": "https://h", "config": [{"bearer_token": "s3cret", "tls_client_config": [{"ca_data": "Y2E="}]}]}`, false},
	} {
		for _, mode := range []string{"managed", "data"} {
			state := stateOf(t, mode, tc.kind, tc.attributes)
			found := len(state.Read) == 1 && state.Read[0].Server == "https://h"
			if found != tc.found || !found && len(state.Read) > 0 || len(state.Managed) > 0 || strings.Contains(fmt.Sprint(state), "s3cret") {
				t.Errorf("%s %s %.80s: %+v", mode, tc.kind, tc.attributes, state)
			}
		}
	}
}

func TestAKeyBesideACAIsNotKept(t *testing.T) {
	state := stateOf(t, "managed", "kind_cluster", `{"endpoint": "https://h", "cluster_ca_certificate": "-----BEGIN PRIVATE KEY-----"}`)
	if c := state.Managed[0]; c.Server != "https://h" || c.CA != nil {
		t.Errorf("kept %+v", c)
	}
}

func TestTheDocsListEveryKind(t *testing.T) {
	page, err := os.ReadFile("../../docs/reference.md")
	if err != nil {
		t.Fatal(err)
	}
	var want, got []string
	for kind, row := range clusterTypes {
		want = append(want, fmt.Sprint(kind, " ", map[bool]string{false: "manages", true: "reads"}[row.reads], " ", row.entry))
	}
	for _, cells := range regexp.MustCompile("(?m)^\\|[^|]+\\| `(\\w+)` \\| (\\w+) \\| `(.+)` \\|$").FindAllStringSubmatch(string(page), -1) {
		got = append(got, strings.Join(cells[1:], " "))
	}
	slices.Sort(want)
	if slices.Sort(got); !slices.Equal(got, want) {
		t.Errorf("the page has\n%s\nand the table has\n%s", strings.Join(got, "\n"), strings.Join(want, "\n"))
	}
}

func TestEveryKindHasASample(t *testing.T) {
	for kind := range clusterTypes {
		if _, err := os.Stat("testdata/clusters/" + kind + ".json"); err != nil {
			t.Error(err)
		}
	}
}

func TestObjects(t *testing.T) {
	const inNamespace, global = `{"metadata": [{"name": "n", "namespace": "ns", "uid": "u"}]}`, `{"metadata": [{"name": "n", "uid": "u"}]}`
	for _, tc := range []struct{ kind, attributes, path string }{
		{"kubernetes_config_map_v1", inNamespace, "/api/v1/namespaces/ns/configmaps/n"},
		{"kubernetes_endpoints", inNamespace, "/api/v1/namespaces/ns/endpoints/n"},
		{"kubernetes_default_service_account", inNamespace, "/api/v1/namespaces/ns/serviceaccounts/n"},
		{"kubernetes_network_policy_v1", inNamespace, "/apis/networking.k8s.io/v1/namespaces/ns/networkpolicies/n"},
		{"kubernetes_horizontal_pod_autoscaler_v2beta2", inNamespace, "/apis/autoscaling/v1/namespaces/ns/horizontalpodautoscalers/n"},
		{"kubernetes_storage_class", global, "/apis/storage.k8s.io/v1/storageclasses/n"},
		{"kubectl_manifest", `{"id": "/apis/x/v1/things/n", "uid": "u"}`, "/apis/x/v1/things/n"},
		{"kubernetes_job_v1", inNamespace, ""},
		{"kubernetes_manifest", `{"object": {}}`, ""},
	} {
		state := stateOf(t, "managed", tc.kind, tc.attributes)
		if got := append(state.Objects, route.Object{})[0]; !state.HasObjects || got.Path != tc.path || got.CanBeAsked() != (tc.path != "") || got.Fleeting != strings.Contains(tc.kind, "job") {
			t.Errorf("%s: %+v", tc.kind, state)
		}
	}
	for _, metadata := range []string{`{"first_deployed": 1700000000}`, `[{"first_deployed": 1700000000}]`} {
		state := stateOf(t, "managed", "helm_release", `{"name": "r", "namespace": "ns", "metadata": `+metadata+`}`)
		if len(state.Objects) != 1 || state.Objects[0].FirstDeployed != 1700000000 || state.Objects[0].Release != "r" {
			t.Errorf("%s: %+v", metadata, state)
		}
	}
	if state := stateOf(t, "managed", "kubernetes_secret", slices.Repeat([]string{inNamespace}, 50)...); len(state.Objects) != objectsPerProvider {
		t.Errorf("kept %d objects", len(state.Objects))
	}
	if state := stateOf(t, "data", "kubernetes_secret", inNamespace); state.HasObjects {
		t.Error("a data source was taken for an object of the root's own")
	}
}
