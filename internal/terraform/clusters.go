package terraform

import (
	"cmp"
	"encoding/base64"
	"strings"

	"kguard/internal/cluster"
)

// clusterType says where a resource type, and the data source of the same name,
// keeps a cluster's identity.
type clusterType struct {
	// endpoints are the attributes that may hold a URL or a bare address.
	endpoints []string
	// ca is the attribute that holds the CA, in PEM or base64.
	ca string
	// private is an attribute and the value that makes the endpoint private.
	private [2]string
	// cloud is set where a hostname can show it. The name and arn of an EKS cluster are EKS's.
	cloud cluster.Cloud
}

var clusterTypes = map[string]clusterType{
	"aws_eks_cluster": {
		endpoints: []string{"endpoint"}, ca: "certificate_authority.0.data", cloud: cluster.EKS,
		private: [2]string{"vpc_config.0.endpoint_public_access", "false"},
	},
	"awscc_eks_cluster": {
		endpoints: []string{"endpoint"}, ca: "certificate_authority_data", cloud: cluster.EKS,
		private: [2]string{"resources_vpc_config.endpoint_public_access", "false"},
	},
	"google_container_cluster": {
		endpoints: []string{
			"endpoint", "private_cluster_config.0.private_endpoint", "private_cluster_config.0.public_endpoint",
			"control_plane_endpoints_config.0.dns_endpoint_config.0.endpoint",
		},
		ca: "master_auth.0.cluster_ca_certificate", cloud: cluster.GKE,
		private: [2]string{"private_cluster_config.0.enable_private_endpoint", "true"},
	},
	"azurerm_kubernetes_cluster": {
		endpoints: []string{"kube_config.0.host"}, ca: "kube_config.0.cluster_ca_certificate", cloud: cluster.AKS,
		private: [2]string{"private_cluster_enabled", "true"},
	},
	"digitalocean_kubernetes_cluster": {endpoints: []string{"kube_config.0.host"}, ca: "kube_config.0.cluster_ca_certificate", cloud: cluster.DOKS},
	"kind_cluster":                    {endpoints: []string{"endpoint"}, ca: "cluster_ca_certificate"},
}

// IsCluster reports whether a resource type is a cluster.
func IsCluster(kind string) bool {
	_, ok := clusterTypes[kind]
	return ok
}

// IsEKS reports whether a resource type is an EKS cluster.
func IsEKS(kind string) bool { return clusterTypes[kind].cloud == cluster.EKS }

// read returns the cluster once for each of its endpoints, or once with none, as
// for an instance whose creation failed.
func (t clusterType) read(a attributes, address string) []cluster.Cluster {
	c := cluster.Cluster{Alias: a["name"]}
	if t.cloud == cluster.EKS {
		c, _ = cluster.FromARN(a["arn"])
		c.Name = cmp.Or(c.Name, a["name"])
	}
	c.Source, c.Private = address, t.private[0] != "" && a[t.private[0]] == t.private[1]
	if c.CA = []byte(a[t.ca]); !strings.Contains(a[t.ca], "-----BEGIN") {
		// A CA that does not decode leaves the endpoint to decide.
		c.CA, _ = base64.StdEncoding.DecodeString(a[t.ca])
	}
	var clusters []cluster.Cluster
	for _, key := range t.endpoints {
		if at := c; a[key] != "" {
			at.Server = a[key]
			at.Server = at.URL().String()
			clusters = append(clusters, at)
		}
	}
	if len(clusters) == 0 {
		return []cluster.Cluster{c}
	}
	return clusters
}
