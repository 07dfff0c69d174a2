package terraform

import (
	"bytes"
	"cmp"
	"encoding/base64"
	"net"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"kguard/internal/cluster"
)

// read returns the cluster with all of its addresses. It has none if its creation failed.
func (t clusterType) read(a attributes, address string) cluster.Cluster {
	c := cluster.Cluster{Alias: a[t.nameAttribute()]}
	switch t.cloud {
	case cluster.EKS:
		c, _ = cluster.FromARN(a["arn"])
		c.Name = cmp.Or(c.Name, a["name"])
	case cluster.Minikube, cluster.K3d, cluster.Rancher:
		c.Cloud = t.cloud
	}
	if t.needsID() {
		c.ID = cmp.Or(a["cluster_id"], a["id"])
	}
	c.Source, c.Private = address, t.private[0] != "" && a[t.private[0]] == t.private[1]
	for _, key := range t.kubeconfigs {
		c = c.With(serversIn(a[key])...)
	}
	var ca string
	for _, key := range t.cas {
		ca = cmp.Or(ca, a[key])
	}
	for _, key := range t.endpoints {
		server := a[key]
		if server != "" && t.port != "" && !strings.Contains(server, ":") {
			server = net.JoinHostPort(server, t.port)
		}
		c = c.With(serverAt(server, ca))
	}
	return c
}

// readUnlisted is the general rule. It finds a kubeconfig for one cluster, or a host with its CA and a credential.
func readUnlisted(a attributes, address string) (c cluster.Cluster, ok bool) {
	var servers []cluster.Cluster
	for _, key := range usualKubeconfigs {
		if in := serversIn(a[key]); len(in) == 1 {
			servers = append(servers, in...)
		}
	}
	for _, in := range usualBlocks {
		if ca := a[in+"cluster_ca_certificate"]; ca != "" && a[in+"client_key"]+a[in+"token"] != "" {
			servers = append(servers, serverAt(cmp.Or(a[in+"host"], a[in+"endpoint"]), ca))
		}
	}
	c = cluster.Cluster{Alias: a["name"], Cloud: cluster.Unlisted, Source: address}.With(servers...)
	return c, c.Server != ""
}

// mayGiveAccess spares most instances the decoding that readUnlisted needs.
func mayGiveAccess(values []byte) bool {
	return slices.ContainsFunc(append([]string{"cluster_ca_certificate"}, usualKubeconfigs...), func(name string) bool {
		return bytes.Contains(values, []byte(name))
	})
}

// serversIn reads the clusters of a kubeconfig, and nothing of its users.
func serversIn(kubeconfig string) (servers []cluster.Cluster) {
	if kubeconfig == "" {
		return nil
	}
	var config struct {
		Clusters []struct {
			Cluster struct {
				Server  string `yaml:"server"`
				TLSName string `yaml:"tls-server-name"`
				CA      string `yaml:"certificate-authority-data"`
			} `yaml:"cluster"`
		} `yaml:"clusters"`
	}
	if yaml.Unmarshal(decoded(kubeconfig), &config) != nil {
		return nil // its error could quote a key
	}
	for _, entry := range config.Clusters {
		server := serverAt(entry.Cluster.Server, entry.Cluster.CA)
		server.TLSName = entry.Cluster.TLSName
		servers = append(servers, server)
	}
	return servers
}

// decoded undoes base64, which neither PEM nor YAML can be mistaken for.
func decoded(text string) []byte {
	if data, err := base64.StdEncoding.DecodeString(text); err == nil {
		return data
	}
	return []byte(text)
}

// serverAt keeps no password and no key. A CA that is left out leaves the address to decide.
func serverAt(server, ca string) cluster.Cluster {
	if gateway, ok := cluster.FromMembership(server); ok {
		return gateway
	}
	c := cluster.Cluster{Server: server, CA: decoded(ca)}
	if server != "" {
		c.Server = c.URL().String()
	}
	if c.HasPublicCertificate() || bytes.Contains(c.CA, []byte("PRIVATE KEY")) {
		c.CA = nil
	}
	return c
}

const (
	gkeCluster    = "google_container_cluster"
	gkeMembership = "google_gke_hub_membership"
	memberLink    = "endpoint.0.gke_cluster.0.resource_link"
)

// fleet joins GKE clusters to the memberships that are resources of their own. A cluster
// shows such a membership itself only once it has been refreshed.
type fleet struct {
	// clusters has the IDs of GKE clusters by their addresses, and gateways has memberships by those IDs.
	clusters map[string]string
	gateways map[string]cluster.Cluster
}

func (f *fleet) note(i instance) {
	if i.kind != gkeCluster && i.kind != gkeMembership {
		return
	}
	a := i.attributes()
	if f.clusters == nil {
		f.clusters, f.gateways = map[string]string{}, map[string]cluster.Cluster{}
	}
	if i.kind == gkeCluster {
		f.clusters[i.address()] = a["id"]
	} else if _, id, ok := strings.Cut(a[memberLink], "projects/"); ok {
		f.gateways["projects/"+strings.Replace(id, "/zones/", "/locations/", 1)], _ = cluster.FromMembership(a["id"])
	}
}

func (f *fleet) join(lists ...[]cluster.Cluster) {
	for _, clusters := range lists {
		for i, c := range clusters {
			clusters[i] = c.With(f.gateways[f.clusters[c.Source]])
		}
	}
}
