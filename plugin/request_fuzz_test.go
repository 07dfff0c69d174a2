package plugin

import (
	"encoding/json"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/runtime/schema"
	clientauthentication "k8s.io/client-go/pkg/apis/clientauthentication/v1"
	"k8s.io/client-go/rest"

	"kguard/internal/token/issuer"
)

// FuzzExecInfo wants the target to be the host to which client-go would send the token, and never --server in its place.
func FuzzExecInfo(f *testing.F) {
	for _, server := range []string{"https://Dev.example:6443/k8s/1", "dev.example", "[::1]:443", "https://me:pw@dev.example.", "https://%"} {
		f.Add(`{"apiVersion":"` + issuer.V1 + `","spec":{"cluster":{"server":"` + server + `","certificate-authority-data":"Y2E="}}}`)
	}
	f.Add(`{"apiVersion":"` + issuer.V1beta1 + `","spec":{}}`)
	f.Fuzz(func(t *testing.T, info string) {
		if info == "" || strings.Contains(info, "\x00") {
			return
		}
		t.Setenv(execInfo, info)
		got, err := readRequest("https://fallback.example", issuer.Command{})
		if err != nil {
			return
		}
		var asked clientauthentication.ExecCredential
		if err := json.Unmarshal([]byte(info), &asked); err != nil {
			t.Fatalf("took what does not parse: %v", err)
		}
		want := "fallback.example"
		if c := asked.Spec.Cluster; c != nil && c.Server != "" {
			u, _, err := rest.DefaultServerURL(c.Server, "", schema.GroupVersion{}, true)
			if err != nil || u.Scheme != "https" {
				return
			}
			want = strings.TrimSuffix(strings.ToLower(u.Hostname()), ".")
		}
		if got.Target.Host() != want || got.apiVersion != asked.APIVersion {
			t.Fatalf("%+v, want the host %q", got, want)
		}
	})
}
