package terraform

import (
	"encoding/base64"
	"fmt"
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

func TestEveryKindOfCluster(t *testing.T) {
	const ca = "-----BEGIN CERTIFICATE-----\nY2E=\n-----END CERTIFICATE-----\n"
	fill := strings.NewReplacer("B64", fmt.Sprintf("%q", base64.StdEncoding.EncodeToString([]byte(ca))), "PEM", fmt.Sprintf("%q", ca))
	const kubeConfig = `{"name": "c", "kube_config": [{"host": "https://h", "cluster_ca_certificate": B64, "client_key": "s3cret"}]}`
	cases := map[string]string{
		"aws_eks_cluster":   `{"name": "c", "endpoint": "https://h", "certificate_authority": [{"data": B64}]}`,
		"awscc_eks_cluster": `{"name": "c", "endpoint": "https://h", "certificate_authority_data": B64}`,
		"google_container_cluster": `{"name": "c", "endpoint": "h", "master_auth": [{"cluster_ca_certificate": B64, "client_key": "s3cret"}],
			"private_cluster_config": [{"private_endpoint": "10.0.0.2"}], "control_plane_endpoints_config": [{"dns_endpoint_config": [{"endpoint": "x.gke.goog"}]}]}`,
		"azurerm_kubernetes_cluster":      kubeConfig,
		"digitalocean_kubernetes_cluster": kubeConfig,
		"kind_cluster":                    `{"name": "c", "endpoint": "https://h", "cluster_ca_certificate": PEM, "client_key": "s3cret"}`,
	}
	for kind := range clusterTypes {
		want := []string{"https://h"}
		if kind == "google_container_cluster" {
			want = append(want, "https://10.0.0.2", "https://x.gke.goog")
		}
		state := stateOf(t, "managed", kind, fill.Replace(cases[kind]))
		var servers []string
		for _, c := range state.Managed {
			if servers = append(servers, c.Server); string(c.CA) != ca || c.Label() != "c" {
				t.Errorf("%s: %+v", kind, c)
			}
		}
		if !slices.Equal(servers, want) || strings.Contains(fmt.Sprint(state), "s3cret") {
			t.Errorf("%s: %+v", kind, state)
		}
		if state := stateOf(t, "data", kind, fill.Replace(cases[kind])); len(state.Managed) != 0 || len(state.Read) != len(want) {
			t.Errorf("data %s: %+v", kind, state)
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
		if got := append(state.Objects, route.Object{})[0]; !state.HasObjects || got.Path != tc.path || (got.UID == "u") != (tc.path != "") {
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
