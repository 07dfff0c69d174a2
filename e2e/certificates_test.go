//go:build e2e

package e2e

import (
	"encoding/base64"
	"io/fs"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"k8s.io/client-go/tools/clientcmd/api"

	"kguard/e2e/lab"
)

// listInPython lists the ConfigMaps of a namespace, through a context.
const listInPython = `import sys
from kubernetes import client, config
config.load_kube_config(context=sys.argv[1])
print("found", *sorted(m.metadata.name for m in client.CoreV1Api().list_namespaced_config_map(sys.argv[2]).items))`

// secrets holds a piece of each key and token, in each form that it could be written in.
type secrets []string

func (all *secrets) addKey(pem []byte) {
	*all = append(*all, strings.Split(string(pem), "\n")[1], base64.StdEncoding.EncodeToString(pem))
}

func (all secrets) anyIn(text string) bool {
	return slices.ContainsFunc(all, func(secret string) bool { return strings.Contains(text, secret) })
}

// filesBelow lists the files below dir that have a secret, by their paths from dir.
func (all secrets) filesBelow(t *testing.T, dir string) (found []string) {
	t.Helper()
	err := fs.WalkDir(os.DirFS(dir), ".", func(path string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.Type().IsRegular() {
			return err
		}
		data, err := os.ReadFile(filepath.Join(dir, path))
		if all.anyIn(string(data)) {
			found = append(found, path)
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	return found
}

// logInWithoutPlugins leaves the kubeconfig with certificates and tokens only. It returns whom dev takes each of its contexts for.
func logInWithoutPlugins(s *lab.Scenario, doomed *lab.Cluster) (identities map[string]string, all secrets) {
	k := s.Kubeconfig()
	clear(k.AuthInfos)
	identities = map[string]string{}
	add := func(context string, c *lab.Cluster, user api.AuthInfo) {
		k.AuthInfos[context] = &user
		k.Contexts[context] = &api.Context{Cluster: c.ARN(), AuthInfo: context, Namespace: s.Namespace()}
	}
	certificate := func(c *lab.Cluster) (string, api.AuthInfo) {
		name, cert, key := c.ClientCertificate()
		all.addKey(key)
		return name, api.AuthInfo{ClientCertificateData: cert, ClientKeyData: key}
	}
	token := func(context string) (text string) {
		identities[context], text = s.Dev.ServiceAccountToken(context)
		all = append(all, text)
		return text
	}

	name, user := certificate(s.Dev)
	identities["dev"], identities["files"] = name, name
	add("dev", s.Dev, user)
	_, user = certificate(s.Dev)
	s.Write(".kube/pki/client.crt", string(user.ClientCertificateData))
	s.Write(".kube/pki/client.key", string(user.ClientKeyData))
	add("files", s.Dev, api.AuthInfo{ClientCertificate: "pki/client.crt", ClientKey: "pki/client.key"})
	// As minikube does, it names its CA by a file too. Python passes that on as it stands.
	s.Write(".kube/pki/ca.crt", string(k.Clusters[s.Dev.ARN()].CertificateAuthorityData))
	k.Clusters["files"] = &api.Cluster{Server: k.Clusters[s.Dev.ARN()].Server, CertificateAuthority: "pki/ca.crt"}
	k.Contexts["files"].Cluster = "files"
	add("token", s.Dev, api.AuthInfo{Token: token("token")})
	s.Write(".kube/pki/token", token("token-file")+"\n")
	add("token-file", s.Dev, api.AuthInfo{TokenFile: "pki/token"})
	_, user = certificate(s.Prod)
	add("prod", s.Prod, user)
	_, user = certificate(s.Dev)
	add(doomed.Name, doomed, user)
	k.Save()
	return identities, all
}

func TestCertificatesAndTokensAreGuardedAndGivenBack(t *testing.T) {
	s := theLab.Scenario(t)
	doomed := s.LightCluster("doomed")
	identities, all := logInWithoutPlugins(s, doomed)
	root := s.Root("infra", awsAuth, release).Manages(s.Dev)
	s.Setenv("KGUARD_LOG", s.Path("kguard.log"))
	before := s.Kubeconfig()
	silent := func(r *lab.Result) *lab.Result {
		t.Helper()
		if all.anyIn(r.Output()) {
			t.Fatal("the last command showed a secret")
		}
		return r
	}
	eachLogsIn := func() {
		t.Helper()
		for context, identity := range identities {
			s.Run("kubectl", "--context", context, "auth", "whoami").Succeeds().Says("Username " + identity + " ")
		}
	}
	hasEntriesOf := func(want lab.Kubeconfig) {
		t.Helper()
		got := s.Kubeconfig()
		if !reflect.DeepEqual(got.AuthInfos, want.AuthInfos) || !reflect.DeepEqual(got.Contexts, want.Contexts) || !reflect.DeepEqual(got.Clusters, want.Clusters) {
			t.Fatalf("the entries differ from the earlier ones:\n%s", s.Run("kubectl", "config", "view").Output())
		}
	}

	silent(s.Run("kguard", "install", "--all")).Succeeds().Omits("skipped")
	// This shows each command's arguments too.
	silent(s.Run("kubectl", "config", "view")).Succeeds().Says("--secret-user=").Says("client-key-data: DATA+OMITTED")

	// Every client works.
	eachLogsIn()
	s.Use(s.Dev)
	root.Apply().Succeeds()
	s.Run("helm", "install", "by-hand", "chart").Succeeds()
	s.Dev.HasConfigMaps("app", "aws-auth", "by-hand")
	pythons := []string{"python", s.OldPython()}
	inPython := func(python, context string) *lab.Result {
		return s.Run("env", "KGUARD_CLUSTER=dev", python, "-c", listInPython, context, s.Namespace())
	}
	for _, python := range pythons {
		for _, context := range []string{"dev", "files", "token-file"} {
			inPython(python, context).Succeeds().Says("found app aws-auth by-hand")
		}
	}

	// Every client is refused on the other cluster, which would have let it in.
	s.Use(s.Prod)
	s.Run("kubectl", "get", "configmaps").Succeeds()
	silent(root.Apply()).Refused("wrong-cluster")
	silent(root.Destroy(releaseAddress)).Refused("wrong-cluster")
	root.HasInState(clusterAddress, "kubernetes_config_map_v1.aws_auth", releaseAddress)
	silent(s.Run("env", "KGUARD_CLUSTER=dev", "kubectl", "create", "configmap", "stray")).Refused("wrong-cluster")
	silent(s.Run("env", "KGUARD_CLUSTER=dev", "helm", "install", "stray", "chart")).Refused("wrong-cluster")
	for context := range identities {
		silent(s.Run("env", "KGUARD_CLUSTER=prod", "kubectl", "--context", context, "create", "configmap", "stray")).Refused("wrong-cluster")
	}
	for _, python := range pythons {
		silent(inPython(python, "prod")).Refused("wrong-cluster")
	}
	s.Prod.IsEmpty()
	s.Dev.HasConfigMaps("app", "aws-auth", "by-hand")
	s.Use(s.Dev)

	// What kubectl writes into a guarded user replaces its secret.
	old := secrets{before.AuthInfos["token"].Token}
	identities["token"], before.AuthInfos["token"].Token = s.Dev.ServiceAccountToken("renewed")
	all = append(all, before.AuthInfos["token"].Token)
	s.KubectlConfig("set-credentials", "token", "--token", before.AuthInfos["token"].Token)
	_, cert, key := s.Dev.ClientCertificate()
	old.addKey(before.AuthInfos["dev"].ClientKeyData)
	all.addKey(key)
	before.AuthInfos["dev"].ClientCertificateData, before.AuthInfos["dev"].ClientKeyData = cert, key
	s.Write(".kube/pki/renewed.crt", string(cert))
	s.Write(".kube/pki/renewed.key", string(key))
	s.KubectlConfig("set-credentials", "dev", "--embed-certs", "--client-certificate=.kube/pki/renewed.crt", "--client-key=.kube/pki/renewed.key")
	silent(s.Run("kguard", "install", "--all")).Succeeds()
	eachLogsIn()
	for _, context := range []string{"dev", "token"} {
		s.Run("env", "KGUARD_CLUSTER=prod", "kubectl", "--context", context, "get", "configmaps").Refused("wrong-cluster")
	}
	if left := old.filesBelow(t, s.Path(".")); len(left) > 0 {
		t.Errorf("a replaced secret is still in %q", left)
	}
	own := []string{".kube/config", ".kube/pki/client.key", ".kube/pki/renewed.key", ".kube/pki/token"}
	if found := all.filesBelow(t, s.Path(".")); !slices.Equal(found, own) {
		t.Errorf("secrets are in %q, want only %q", found, own)
	}

	// Both users of a pair go to the trash, and come back.
	guarded := s.Kubeconfig()
	var pruned secrets
	pruned.addKey(before.AuthInfos[doomed.Name].ClientKeyData)
	doomed.Destroy()
	silent(s.Run("kguard", "prune", "--yes", doomed.Name)).Succeeds()
	s.Run("kubectl", "config", "view").Succeeds().Omits(doomed.Name)
	if found := pruned.filesBelow(t, s.Path(".")); len(found) != 1 || !strings.Contains(found[0], "/trash/") {
		t.Errorf("the pruned key is in %q, want only the trash", found)
	}
	silent(s.Run("kguard", "restore", doomed.Name)).Succeeds()
	hasEntriesOf(guarded)

	silent(s.Run("kguard", "uninstall")).Succeeds()
	hasEntriesOf(before)
	s.Setenv("KGUARD_CLUSTER", "prod") // which nothing heeds any more
	eachLogsIn()
}
