package terraform_test

import (
	"encoding/base64"
	"encoding/pem"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"kguard/config"
	"kguard/e2e/world"
	"kguard/internal/cluster"
	"kguard/internal/evidence"
	"kguard/internal/refusal"
	"kguard/internal/store"
	"kguard/internal/terraform"
	"kguard/internal/verdict"
)

const (
	ownURL  = "https://own.example.test:6443"
	ownCA   = "-----BEGIN CERTIFICATE-----\nb3du\n-----END CERTIFICATE-----\n"
	otherCA = "-----BEGIN CERTIFICATE-----\nb3RoZXI=\n-----END CERTIFICATE-----\n"
	gateway = "https://europe-west1-connectgateway.googleapis.com/v1/projects/"
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func sample(t *testing.T, kind string) string {
	t.Helper()
	state, err := os.ReadFile("testdata/clusters/" + kind + ".json")
	check(t, err)
	return string(state)
}

// contexts is a kubeconfig with these names and servers, under the CA of the samples.
func contexts(servers map[string]string) string {
	clusters, contexts := "clusters:\n", "contexts:\n"
	for name, server := range servers {
		clusters += fmt.Sprintf("- {name: %s, cluster: {server: %q, certificate-authority-data: %s}}\n", name, server, base64.StdEncoding.EncodeToString([]byte(ownCA)))
		contexts += fmt.Sprintf("- {name: %s, context: {cluster: %[1]s}}\n", name)
	}
	return clusters + contexts
}

// judged is a root's evidence, with what has been read for it.
type judged struct {
	*verdict.Facts
	t        *testing.T
	evidence *evidence.Evidence
}

func (c judged) firstRoute() verdict.Verdict {
	verdicts, err := c.evidence.Routes()
	check(c.t, err)
	return verdicts[0]
}

func (c judged) meant() []cluster.Cluster {
	intent, err := c.evidence.Intent()
	check(c.t, err)
	return intent.Clusters
}

// caseOf is the evidence of a root with this code and state. It asks no server.
func caseOf(t *testing.T, code, state, kubeconfig string) judged {
	t.Helper()
	world.Enter(t, map[string]string{
		"root/main.tf":           code + "\n" + `resource "kubernetes_namespace_v1" "app" {}`,
		"root/terraform.tfstate": state,
		".kube/config":           kubeconfig,
	})
	settings, err := config.Load()
	check(t, err)
	ev := evidence.InDir(t.Context(), evidence.Setup{Settings: settings, Store: store.Open()}, "root", verdict.State|verdict.Aliases)
	facts, err := ev.Facts()
	check(t, err)
	check(t, ev.Record([]cluster.Memory{{Cluster: cluster.Cluster{Server: "https://elsewhere.example.test"}}}, nil))
	return judged{facts, t, ev}
}

func ask(c judged, server, ca string) verdict.Verdict {
	v, err := c.evidence.Request(verdict.Request{Kind: "kubernetes", Target: cluster.Cluster{Server: server, CA: []byte(ca)}})
	check(c.t, err)
	return v
}

func passes(t *testing.T, c judged, server, ca string) {
	t.Helper()
	if v := ask(c, server, ca); v.Refusal != nil || v.Line != verdict.Managed && v.Line != verdict.Reads {
		t.Errorf("%s does not pass as the root's own: %s, since %s", server, v.Outcome, v.Because)
	}
}

func refused(t *testing.T, c judged, server, ca string) {
	t.Helper()
	if v := ask(c, server, ca); v.Refusal == nil || v.Refusal.Reason != refusal.WrongCluster || len(v.Remember) > 0 {
		t.Errorf("%s is not refused as the wrong cluster: %s", server, v.Because)
	}
}

func TestEachKindPassesItsOwnClusterAlone(t *testing.T) {
	const rancher = "https://rancher.example.test/k8s/clusters/"
	servers := map[string][]string{
		"google_container_cluster":    {"https://203.0.113.7", "https://10.0.0.2"},
		"k3d_cluster":                 {"https://0.0.0.0:6445", "https://127.0.0.1:6445", "https://localhost:6445"},
		"minikube_cluster":            {"https://127.0.0.1:32771"},
		"oci_containerengine_cluster": {ownURL, "https://203.0.113.7:6443", "https://10.0.0.2:6443"},
		"rancher2_cluster":            {rancher + "c-own"},
		"rancher2_cluster_v2":         {rancher + "c-own", ownURL},
		"vultr_kubernetes":            {ownURL, "https://203.0.113.7:6443"},
		"yandex_kubernetes_cluster":   {"https://203.0.113.7", "https://10.0.0.2"},
	}
	files, err := filepath.Glob("testdata/clusters/*.json")
	check(t, err)
	for _, file := range files {
		kind := strings.TrimSuffix(filepath.Base(file), ".json")
		t.Run(kind, func(t *testing.T) {
			state, block := sample(t, kind), "resource"
			if strings.Contains(state, `"mode": "data"`) {
				block = "data"
			}
			c := caseOf(t, fmt.Sprintf(`%s %q "own" {}`, block, kind), state, "")
			own, ok := servers[kind]
			if strings.HasPrefix(kind, "rancher2_") {
				for _, server := range own {
					passes(t, c, server, ownCA)
				}
				refused(t, c, rancher+"c-other", ownCA)
				keepsNoCredential(t)
				return
			}
			if !ok {
				own = []string{ownURL}
			}
			for _, server := range own {
				passes(t, c, server, ownCA)
				if kind != "oci_containerengine_cluster" { // its state has no CA
					refused(t, c, server, otherCA)
				}
			}
			refused(t, c, "https://other.example.test:6443", otherCA)
			refused(t, c, rancher+"c-other", ownCA)
			if meant := c.meant(); len(meant) != 1 {
				t.Errorf("the root means %d clusters", len(meant))
			}
			keepsNoCredential(t)
		})
	}
}

// keepsNoCredential searches all that kguard has written.
func keepsNoCredential(t *testing.T) {
	t.Helper()
	written := 0
	check(t, filepath.WalkDir(".", func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() || filepath.Dir(path) == "root" {
			return err
		}
		data, err := os.ReadFile(path)
		if strings.Contains(string(data), `"lineage":"sample"`) {
			written++
		}
		// The second is how a kubeconfig in base64 begins.
		if strings.Contains(string(data), "s3cret") || strings.Contains(string(data), "YXBpVmVyc2lv") {
			t.Errorf("%s holds a credential", path)
		}
		return err
	}))
	if written == 0 {
		t.Error("the state was not recorded")
	}
}

func TestAHostIsFollowedToItsCluster(t *testing.T) {
	for kind, host := range map[string]string{
		"linode_lke_cluster":        "yamldecode(base64decode(%s.kubeconfig)).clusters[0].cluster.server",
		"k3d_cluster":               "%s.credentials[0].host",
		"talos_cluster_kubeconfig":  "%s.kubernetes_client_configuration.host",
		"yandex_kubernetes_cluster": "%s.master[0].external_v4_endpoint",
	} {
		code := fmt.Sprintf("resource %q \"own\" {}\nprovider \"kubernetes\" { host = %s }", kind, fmt.Sprintf(host, kind+".own"))
		for name, state := range map[string]string{"made": sample(t, kind), "to be made": ""} {
			t.Run(kind+" "+name, func(t *testing.T) {
				c := caseOf(t, code, state, "")
				v := c.firstRoute()
				if v.Refusal != nil || state != "" && (v.Outcome != verdict.Allow || v.Route.Target.Source != kind+".own") {
					t.Errorf("it goes to %+v: %s", v.Route.Target, v.Because)
				}
			})
		}
	}
}

func TestWhatWillBeCreated(t *testing.T) {
	for kind, want := range map[string]refusal.Reason{"civo_kubernetes_cluster": refusal.NotCreatedYet, "talos_cluster_kubeconfig": "", "rancher2_cluster": ""} {
		t.Run(kind, func(t *testing.T) {
			var got refusal.Reason
			if v := ask(caseOf(t, fmt.Sprintf(`resource %q "own" {}`, kind), "", ""), ownURL, ownCA); v.Refusal != nil {
				got = v.Refusal.Reason
			}
			if got != want {
				t.Errorf("an older cluster gets %q, want %q", got, want)
			}
		})
	}
}

// with adds a resource to a state.
func with(state, kind, attributes string) string {
	resource := fmt.Sprintf(`{"mode": "managed", "type": %q, "name": "more", "instances": [{"attributes": %s}]}, `, kind, attributes)
	return strings.Replace(state, `"resources": [`, `"resources": [`+resource, 1)
}

func TestMoreKubeconfigsAreNotAmbiguous(t *testing.T) {
	state := with(sample(t, "rke_cluster"), "rancher2_cluster", `{"kube_config": "clusters: [{cluster: {server: 'https://rancher.example.test/k8s/clusters/c-own'}}]"}`)
	state = with(state, "acme_access", `{"kubeconfig": "clusters: [{cluster: {server: 'https://10.0.0.2'}}]"}`)
	c := caseOf(t, `resource "rke_cluster" "own" {}`, state, "")
	passes(t, c, ownURL, ownCA)
	refused(t, c, "https://other.example.test", otherCA)
}

func TestTheOtherKindProvider(t *testing.T) {
	attributes := fmt.Sprintf(`{"name": "own", "server": %q, "ca_certificate_data": %q}`, ownURL, base64.StdEncoding.EncodeToString([]byte(ownCA)))
	c := caseOf(t, `resource "kind_cluster" "more" {}
		provider "kubernetes" { host = kind_cluster.more.server }`, with(`{"version": 4, "resources": [{}]}`, "kind_cluster", attributes), "")
	if v := c.firstRoute(); v.Outcome != verdict.Allow || v.Route.Target.Server != ownURL {
		t.Errorf("it goes to %+v: %s", v.Route.Target, v.Because)
	}
	passes(t, c, ownURL, ownCA)
	refused(t, c, ownURL, otherCA)
}

func TestMinikubeOnAnotherPort(t *testing.T) {
	const moved, other = "https://127.0.0.1:40001", "https://127.0.0.1:40002"
	c := caseOf(t, "", sample(t, "minikube_cluster"), contexts(map[string]string{"own": moved, "other": other}))
	passes(t, c, moved, ownCA)
	refused(t, c, other, ownCA)
}

func TestK3dWithNoAddressInState(t *testing.T) {
	c := caseOf(t, `resource "k3d_cluster" "more" {}`, with(`{"version": 4, "resources": [{}]}`, "k3d_cluster", `{"name": "own"}`), "")
	if v := ask(c, "https://0.0.0.0:6445", ownCA); v.Refusal != nil {
		t.Errorf("a local cluster is refused: %s", v.Because)
	}
	refused(t, c, ownURL, ownCA)
}

func TestK3dIsWhereItsContextIs(t *testing.T) {
	const own, other = "https://0.0.0.0:6445", "https://0.0.0.0:6446"
	state := with(`{"version": 4, "resources": [{}]}`, "k3d_cluster", `{"name": "own"}`)
	for mode, block := range map[string]string{"managed": "resource", "data": "data"} {
		t.Run(mode, func(t *testing.T) {
			code := block + ` "k3d_cluster" "more" { name = "own" }`
			c := caseOf(t, code, strings.Replace(state, "managed", mode, 1), contexts(map[string]string{"k3d-own": own, "k3d-other": other}))
			passes(t, c, own, ownCA)
			refused(t, c, other, ownCA)
		})
	}
}

func TestMinikubeHasNoTunnel(t *testing.T) {
	const own, other = "https://192.168.49.2:8443", "https://127.0.0.1:40002"
	state := strings.Replace(sample(t, "minikube_cluster"), "https://127.0.0.1:32771", own, 1)
	c := caseOf(t, "", state, contexts(map[string]string{"own": own, "other": other}))
	passes(t, c, own, ownCA)
	refused(t, c, other, ownCA)

	// A pin or a memory has only the CA to show that it is minikube's.
	for name, same := range map[string]bool{"minikubeCA": false, "kubernetes": true} {
		ca := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: []byte(name)})
		a, b := cluster.Cluster{Server: own, CA: ca}, cluster.Cluster{Server: other, CA: ca}
		if cluster.Same(a, b) != same || cluster.MayShareAServer(a, b) != same {
			t.Errorf("under the CA %s, being one cluster is not %t", name, same)
		}
	}
}

func TestAClusterThatIsOnlyAllowed(t *testing.T) {
	const traced = `provider "kubernetes" { host = yamldecode(rancher2_cluster_v2.own.kube_config).clusters[0].cluster.server }`
	rancher, code := sample(t, "rancher2_cluster_v2"), `resource "rancher2_cluster_v2" "own" {}`+"\n"
	for name, root := range map[string]struct{ code, state string }{
		"Rancher":                 {code, rancher},
		"beside a route to it":    {code + strings.Replace(traced, `"kubernetes" { host`, `"kubectl" { host`, 1) + "\n" + `resource "kubectl_manifest" "app" {}`, rancher},
		"a type that is unlisted": {"", with(`{"version": 4, "resources": [{}]}`, "acme_access", `{"kubeconfig": "clusters: [{cluster: {server: '`+ownURL+`'}}]"}`)},
	} {
		t.Run(name, func(t *testing.T) {
			c := caseOf(t, root.code, root.state, "")
			passes(t, c, ownURL, ownCA)
			for _, server := range []string{"https://management.example.test", "https://rancher.example.test/k8s/clusters/local"} {
				if v := ask(c, server, otherCA); v.Refusal != nil || v.Line != verdict.FirstUse {
					t.Errorf("%s is no first use: %s", server, v.Because)
				}
			}
			if meant := c.meant(); len(meant) > 0 {
				t.Errorf("use would go to %s", meant[0].Label())
			}
		})
	}
	t.Run("with every route traced to it", func(t *testing.T) {
		if meant := caseOf(t, code+traced, rancher, "").meant(); len(meant) != 1 || meant[0].Label() != "own" {
			t.Errorf("use would go to %v", meant)
		}
	})
}

func TestTheCommandForAnEntry(t *testing.T) {
	for kind, want := range map[string]struct{ id, command string }{
		"google_container_cluster":   {"projects/acme/locations/europe-west1/clusters/own", "get-credentials own --location europe-west1"},
		"azurerm_kubernetes_cluster": {"/subscriptions/1/resourceGroups/web/providers/x", "--name own --resource-group web"},
		"linode_lke_cluster":         {"123", "kubeconfig-view 123"},
		"scaleway_k8s_cluster":       {"fr-par/1a2b", "kubeconfig install 1a2b"},
		"vultr_kubernetes":           {"", "config ID"},
	} {
		t.Run(kind, func(t *testing.T) {
			state := strings.Replace(sample(t, kind), `"attributes": {`, `"attributes": {"id": "`+want.id+`",`, 1)
			c := caseOf(t, "", state, "")
			if got := terraform.EntryTool(c.Root.Managed[0]); !strings.HasSuffix(got, want.command) {
				t.Errorf("the command is %s", got)
			}
		})
	}
}

func TestGKEAtGooglesOwnServers(t *testing.T) {
	const (
		dns      = "https://gke-0a1b.europe-west1.gke.goog"
		own      = gateway + "111/locations/europe-west1/gkeMemberships/own"
		namesake = gateway + "222/locations/europe-west1/gkeMemberships/own"
	)
	state := sample(t, "google_container_cluster")
	for name, state := range map[string]string{
		"by the project's ID":     state,
		"by the project's number": strings.Replace(state, "gkehub.googleapis.com/projects/acme", "gkehub.googleapis.com/projects/111", 1),
		"by a resource": with(strings.Replace(state, `"fleet"`, `"unread"`, 1), "google_gke_hub_membership", `{
			"id": "projects/acme/locations/europe-west1/memberships/own",
			"endpoint": [{"gke_cluster": [{"resource_link": "//container.googleapis.com/projects/acme/locations/europe-west1/clusters/own"}]}]}`),
	} {
		t.Run(name, func(t *testing.T) {
			c := caseOf(t, "", state, contexts(map[string]string{
				"connectgateway_acme_europe-west1_own": own, "connectgateway_acme-prod_europe-west1_own": namesake,
			}))
			passes(t, c, own, "")
			passes(t, c, "https://connectgateway.googleapis.com/v1beta1/projects/111/locations/europe-west1/memberships/own", "")
			refused(t, c, namesake, "")
			refused(t, c, gateway+"111/locations/europe-west1/gkeMemberships/other", "")
			refused(t, c, gateway+"111/locations/global/gkeMemberships/own", "")

			// An entry may have no CA, or a bundle of public ones.
			passes(t, c, dns, "")
			passes(t, c, dns, otherCA)
			refused(t, c, "https://gke-ffff.europe-west1.gke.goog", "")
			if ca := c.Root.Managed[0].CAAt(cluster.Cluster{Server: dns}); ca != nil {
				t.Errorf("the DNS endpoint has the CA %s", ca)
			}
		})
	}
}

func TestObjectsAreAtEveryAddressOfTheirCluster(t *testing.T) {
	state := strings.Replace(sample(t, "google_container_cluster"), `"resources": [`, `"resources": [{
		"mode": "managed", "type": "kubernetes_manifest", "name": "app",
		"provider": "provider[\"registry.terraform.io/hashicorp/kubernetes\"]", "instances": [{}]}, `, 1)
	c := caseOf(t, `resource "google_container_cluster" "own" {}
		provider "kubernetes" { host = google_container_cluster.own.control_plane_endpoints_config[0].dns_endpoint_config[0].endpoint }`, state, "")
	if v := ask(c, "https://gke-0a1b.europe-west1.gke.goog", ""); v.Refusal != nil || v.Line != verdict.Stored {
		t.Errorf("its DNS endpoint does not pass for its objects: %s", v.Because)
	}
	refused(t, c, "https://gke-ffff.europe-west1.gke.goog", "")
}

func TestAKubeconfigThatTheRunWillWrite(t *testing.T) {
	for kind, attribute := range map[string]string{"civo_kubernetes_cluster": "kubeconfig", "talos_cluster_kubeconfig": "kubeconfig_raw"} {
		code := fmt.Sprintf(`resource %q "own" {}
			resource "local_file" "access" {
				filename = "kubeconfig.yaml"
				content  = %[1]s.own.%s
			}
			provider "kubernetes" { config_path = local_file.access.filename }`, kind, attribute)
		t.Run(kind+" to be made", func(t *testing.T) {
			c := caseOf(t, code, "", "")
			if v := c.firstRoute(); v.Outcome == verdict.Refuse {
				t.Errorf("the run is refused: %s", v.Because)
			}
		})
		t.Run(kind+" made", func(t *testing.T) {
			c := caseOf(t, code, sample(t, kind), "")
			passes(t, c, ownURL, ownCA)
			refused(t, c, "https://other.example.test", otherCA)
		})
	}
}
