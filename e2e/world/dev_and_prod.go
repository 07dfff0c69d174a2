package world

import (
	"os"
	"testing"

	"k8s.io/client-go/tools/clientcmd"
	"k8s.io/client-go/tools/clientcmd/api"

	"kguard/e2e/standin"
)

// AppCode and AppState are a root that follows the current context, and whose one object is on dev.
const (
	AppCode = `
provider "kubernetes" { config_path = "~/.kube/config" }
resource "kubernetes_config_map_v1" "app" {}
`
	AppState = `{"version":4,"serial":1,"lineage":"test","resources":[{"mode":"managed","type":"kubernetes_config_map_v1","name":"app",
"provider":"provider[\"registry.terraform.io/hashicorp/kubernetes\"]","instances":[{"attributes":{"metadata":[{"name":"app","namespace":"default","uid":"uid-on-dev"}]}}]}]}`
)

// A Reach returns the address and the credential that a cluster's context has.
type Reach func(name string, server *standin.APIServer) (url string, user *api.AuthInfo)

// EnterDevAndProd is Enter with a context for each of dev and prod. Only dev has the object of AppState.
func EnterDevAndProd(t *testing.T, current string, files map[string]string, reach Reach) (dev, prod *standin.APIServer) {
	t.Helper()
	dns, kubeconfig := Enter(t, files), api.NewConfig()
	start := func(name string) *standin.APIServer {
		server, err := standin.NewAPIServer(dns, Region, TokenFor(name))
		if err != nil {
			t.Fatal(err)
		}
		t.Cleanup(server.Close)
		url, user := reach(name, server)
		kubeconfig.Clusters[name] = &api.Cluster{Server: url, CertificateAuthorityData: server.CA.PEM}
		kubeconfig.Contexts[name] = &api.Context{Cluster: name, AuthInfo: name}
		kubeconfig.AuthInfos[name] = user
		return server
	}
	dev, prod, kubeconfig.CurrentContext = start("dev"), start("prod"), current
	dev.Put("/api/v1/namespaces/default/configmaps/app", []byte(`{"metadata":{"uid":"uid-on-dev"}}`))
	if err := clientcmd.WriteToFile(*kubeconfig, ".kube/config"); err != nil {
		t.Fatal(err)
	}
	t.Setenv("WORK", os.Getenv("HOME"))
	for _, log := range []string{SignedLog, PullLog, PlanLog} {
		if err := os.WriteFile(log, nil, 0o600); err != nil {
			t.Fatal(err)
		}
	}
	return dev, prod
}
