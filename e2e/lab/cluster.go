package lab

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"slices"

	"kguard/e2e/standin"
)

// A Cluster is a scenario's view of a cluster: only its own namespace there.
type Cluster struct {
	// Name is the cluster's name in EKS, and that of its context.
	Name string

	s       *Scenario
	eks     standin.EKSCluster
	api     *apiserver // nil for a light cluster
	destroy func() error
}

// ClusterName returns a name that no other scenario has. A cluster that gets
// this name is destroyed with the scenario.
func (s *Scenario) ClusterName(base string) string {
	name := base + "-" + s.namespace
	s.t.Cleanup(func() { s.must(s.lab.destroy(clusterARN(name))) })
	return name
}

// NewCluster starts a cluster of the scenario's own, a day old, without Terraform.
func (s *Scenario) NewCluster(base string) *Cluster {
	s.t.Helper()
	api, err := s.lab.create(s.ClusterName(base))
	s.must(err)
	return s.enter(api)
}

// CreatedCluster returns a cluster that Terraform has made. Call it once: it
// also makes the scenario's namespace there.
func (s *Scenario) CreatedCluster(name string) *Cluster {
	s.t.Helper()
	api := s.lab.apiserver(clusterARN(name))
	if api == nil {
		s.t.Fatalf("cluster %s was not created", name)
	}
	return s.enter(api)
}

func (s *Scenario) enter(api *apiserver) *Cluster {
	s.t.Helper()
	_, err := api.request(http.MethodPost, "/api/v1/namespaces", fmt.Sprintf(`{"metadata":{"name":%q}}`, s.namespace))
	s.must(err)
	return &Cluster{Name: api.eks.Name, s: s, eks: api.eks, api: api, destroy: func() error { return s.lab.destroy(api.eks.ARN()) }}
}

func clusterARN(name string) string {
	return standin.EKSCluster{Account: account, Region: region, Name: name}.ARN()
}

// ARN is also the name that the AWS CLI gives the cluster's user.
func (c *Cluster) ARN() string { return c.eks.ARN() }

// Literal is the arguments that name the cluster by its host in a provider block, and ask kguard for its token.
func (c *Cluster) Literal() string {
	return fmt.Sprintf(`host = %[1]q
  cluster_ca_certificate = %[2]q
  exec {
    api_version = "client.authentication.k8s.io/v1beta1"
    command     = "kguard"
    args        = ["token", "--server", %[1]q, "--cluster-name", %[3]q, "--region", %[4]q]
  }`, c.eks.Endpoint, c.eks.CA, c.Name, region)
}

// Access is all that a provider needs to reach a cluster without a plugin.
type Access struct {
	Host  string `json:"host"`
	CA    string `json:"ca"`
	Token string `json:"token"`
}

// Access has a token that lasts a quarter of an hour.
func (c *Cluster) Access() Access {
	c.s.t.Helper()
	reply := c.s.Run("env", "KGUARD_MODE=off", "kguard", "token", "--cluster-name", c.Name, "--region", region).Succeeds().Output()
	var credential struct{ Status struct{ Token string } }
	c.s.must(json.Unmarshal([]byte(reply), &credential))
	return Access{Host: c.eks.Endpoint, CA: string(c.eks.CA), Token: credential.Status.Token}
}

// ExecInfo is what a client puts in KUBERNETES_EXEC_INFO to ask for this cluster's token.
func (c *Cluster) ExecInfo() string {
	return fmt.Sprintf(`{"kind":"ExecCredential","apiVersion":"client.authentication.k8s.io/v1beta1",`+
		`"spec":{"cluster":{"server":%q,"certificate-authority-data":%q},"interactive":false}}`,
		c.eks.Endpoint, base64.StdEncoding.EncodeToString(c.eks.CA))
}

// Destroy ends the cluster at once, where the aws provider would wait over a minute.
func (c *Cluster) Destroy() {
	c.s.t.Helper()
	c.s.must(c.destroy())
	c.s.must(os.RemoveAll(c.s.Path("run/kguard/names"))) // a real destroy outlasts the memory of its name
}

// Stop has a cluster of the scenario's own refuse every connection. DNS and EKS still have it.
func (c *Cluster) Stop() { c.api.process.stop() }

// AddConfigMap makes an empty ConfigMap.
func (c *Cluster) AddConfigMap(name string) {
	c.s.t.Helper()
	_, err := c.api.request(http.MethodPost, c.path("configmaps"), fmt.Sprintf(`{"metadata":{"name":%q}}`, name))
	c.s.must(err)
}

// DeleteConfigMap deletes one behind Terraform's back.
func (c *Cluster) DeleteConfigMap(name string) {
	c.s.t.Helper()
	_, err := c.api.request(http.MethodDelete, c.path("configmaps/"+name), "")
	c.s.must(err)
}

// HasConfigMaps asserts that these are all the ConfigMaps, in any order.
func (c *Cluster) HasConfigMaps(names ...string) {
	c.s.t.Helper()
	c.has("configmaps", names)
}

// HasRelease asserts that the first revision of a release of the lab's chart
// is deployed, and that its ConfigMap is the only one.
func (c *Cluster) HasRelease(name string) {
	c.s.t.Helper()
	c.has("secrets?labelSelector=status%3Ddeployed", []string{"sh.helm.release.v1." + name + ".v1"})
	c.HasConfigMaps(name)
}

// HasSecrets asserts that these are all the Secrets, in any order.
func (c *Cluster) HasSecrets(names ...string) {
	c.s.t.Helper()
	c.has("secrets", names)
}

// IsEmpty asserts that there is no ConfigMap, and no Secret of a Helm release or a state.
func (c *Cluster) IsEmpty() {
	c.s.t.Helper()
	c.HasSecrets()
	c.HasConfigMaps()
}

func (c *Cluster) has(resource string, want []string) {
	c.s.t.Helper()
	body, err := c.api.request(http.MethodGet, c.path(resource), "")
	c.s.must(err)
	var list struct {
		Items []struct{ Metadata struct{ Name string } }
	}
	c.s.must(json.Unmarshal(body, &list))
	var got []string
	for _, item := range list.Items {
		got = append(got, item.Metadata.Name)
	}
	c.s.same(c.Name+"'s "+resource, got, want)
}

func (c *Cluster) path(resource string) string {
	return "/api/v1/namespaces/" + c.s.namespace + "/" + resource
}

func (s *Scenario) same(what string, got, want []string) {
	s.t.Helper()
	if !slices.Equal(slices.Sorted(slices.Values(got)), slices.Sorted(slices.Values(want))) {
		s.t.Fatalf("%s: got %q, want %q", what, got, want)
	}
}
