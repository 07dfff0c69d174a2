package probe

import (
	"encoding/pem"
	"fmt"
	"net/http"
	"net/http/httptest"
	"sync/atomic"
	"testing"

	"kguard/internal/cluster"
	"kguard/internal/token/issuer"
)

func TestTheTokenDoesNotFollowARedirect(t *testing.T) {
	var served atomic.Int32
	server := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/moved" {
			http.Redirect(w, r, "/object", http.StatusTemporaryRedirect)
			return
		}
		served.Add(1)
		fmt.Fprintf(w, `{"metadata": {"uid": %q}}`, r.Header.Get("Authorization"))
	}))
	defer server.Close()
	ca := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw})
	api, err := New("").API(cluster.Cluster{Server: server.URL, CA: ca}, "", false, issuer.Credential{Token: "t"})
	if err != nil {
		t.Fatal(err)
	}
	if _, err := api.UID(t.Context(), "/moved"); err == nil || served.Load() != 0 {
		t.Errorf("the redirect was followed, or gave %v", err)
	}
	if uid, err := api.UID(t.Context(), "/object"); uid != "Bearer t" || err != nil {
		t.Errorf("got %q, %v", uid, err)
	}
}
