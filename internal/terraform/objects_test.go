package terraform

import (
	"fmt"
	"strings"
	"testing"
)

func TestObjectsOfOtherProviders(t *testing.T) {
	for _, c := range []struct{ kind, key, id, path string }{
		{"kustomization_resource", "apps/Deployment/web/api", "u1", "/apis/apps/v1/namespaces/web/deployments/api"},
		{"kustomization_resource", "_/Namespace/_/web", "u1", "/api/v1/namespaces/web"},
		{"kustomization_resource", "networking.k8s.io/NetworkPolicy/web/deny", "u1", "/apis/networking.k8s.io/v1/namespaces/web/networkpolicies/deny"},
		{"kustomization_resource", "serving.knative.dev/Service/web/api", "u1", ""},
		{"kustomization_resource", "batch/Job/web/once", "u1", ""},
		{"kustomization_resource", "api", "u1", ""},
		{"kubectl_manifest", "a", "/api/v1/namespaces/keys", "/api/v1/namespaces/keys"},
		{"kubectl_manifest", "a", "/apis/kyverno.io/v1/clusterpolicys/deny", "/apis/kyverno.io/v1/clusterpolicies/deny"},
		{"kubectl_manifest", "a", "/apis/x.io/v1/namespaces/sys/gateways/in", "/apis/x.io/v1/namespaces/sys/gateways/in"},
		{"kubectl_manifest", "a", "/api/v1/namespaces/web/endpointses/db", "/api/v1/namespaces/web/endpoints/db"},
		{"flux_bootstrap_git", "a", "flux-system", ""},
	} {
		state, err := ParseState(strings.NewReader(fmt.Sprintf(`{"version": 4, "resources": [{"mode": "managed", "type": %q, "name": "x",
			"provider": "p", "instances": [{"index_key": %q, "attributes": {"id": %q, "uid": "u1"}}]}]}`, c.kind, c.key, c.id)))
		if err != nil || !state.HasObjects || len(state.Holders["p"]) != 1 {
			t.Errorf("%v is not counted: %+v, %v", c, state, err)
		}
		if o := state.Objects[0]; o.Path != c.path || (o.UID == "u1") != (c.id != "flux-system") || o.Fleeting != strings.Contains(c.key, "Job") {
			t.Errorf("%v: %+v", c, state.Objects)
		}
	}
}
