package terraform

import (
	"cmp"
	"slices"
	"strings"

	"kguard/internal/cluster"
	"kguard/internal/escape"
	"kguard/internal/route"
	"kguard/internal/terraform/eval"
)

// clusterType says where a resource type, and the data source of the same name,
// keeps a cluster's identity.
type clusterType struct {
	// name is the attribute that names the cluster, unless that is "name".
	name string
	// kubeconfigs are the attributes that may hold a kubeconfig, as it is or in base64.
	kubeconfigs []string
	// endpoints are those that may hold a URL or a bare address, and port is what the latter leaves out, unless that is 443.
	endpoints []string
	port      string
	// cas are those that may hold the CA of these, in PEM or base64.
	cas []string
	// private is an attribute and the value that makes the endpoint private.
	private [2]string
	// cloud is set where a rule needs it. The name and arn of an EKS cluster are EKS's.
	cloud cluster.Cloud
	// reads is set if even the resource may only give access to a cluster that something else has made.
	reads bool
	// namesakes is set if two clusters in one place may have the same name.
	namesakes bool
	// entry is the command that gives a kubeconfig entry. Its words in capitals are to be filled in.
	entry string
}

var clusterTypes = map[string]clusterType{
	"aws_eks_cluster": {
		endpoints: []string{"endpoint"}, cas: []string{"certificate_authority.0.data"}, cloud: cluster.EKS,
		private: [2]string{"vpc_config.0.endpoint_public_access", "false"},
		entry:   "aws eks update-kubeconfig --name NAME",
	},
	"awscc_eks_cluster": {
		endpoints: []string{"endpoint"}, cas: []string{"certificate_authority_data"}, cloud: cluster.EKS,
		private: [2]string{"resources_vpc_config.endpoint_public_access", "false"},
		entry:   "aws eks update-kubeconfig --name NAME",
	},
	"azurerm_kubernetes_cluster": {
		endpoints: []string{"kube_config.0.host"}, cas: []string{"kube_config.0.cluster_ca_certificate"}, cloud: cluster.AKS,
		private: [2]string{"private_cluster_enabled", "true"},
		entry:   "az aks get-credentials --name NAME --resource-group GROUP",
	},
	"civo_kubernetes_cluster": {
		kubeconfigs: []string{"kubeconfig"}, endpoints: []string{"api_endpoint"},
		entry: "civo kubernetes config NAME --save",
	},
	"digitalocean_kubernetes_cluster": {
		endpoints: []string{"kube_config.0.host"}, cas: []string{"kube_config.0.cluster_ca_certificate"}, cloud: cluster.DOKS,
		entry: "doctl kubernetes cluster kubeconfig save NAME",
	},
	gkeCluster: {
		endpoints: []string{
			"endpoint", "private_cluster_config.0.private_endpoint", "private_cluster_config.0.public_endpoint",
			"control_plane_endpoints_config.0.dns_endpoint_config.0.endpoint", "fleet.0.membership",
		},
		cas: []string{"master_auth.0.cluster_ca_certificate"}, cloud: cluster.GKE,
		private: [2]string{"private_cluster_config.0.enable_private_endpoint", "true"},
		entry:   "gcloud container clusters get-credentials NAME --location LOCATION",
	},
	// Several providers have a type of this name.
	"k3d_cluster": {
		kubeconfigs: []string{"credentials.0.raw", "kubeconfig_raw", "kubeconfig"}, cloud: cluster.K3d,
		entry: "k3d kubeconfig merge NAME --kubeconfig-merge-default",
	},
	// Two providers have this one.
	"kind_cluster": {
		endpoints: []string{"endpoint", "server"}, cas: []string{"cluster_ca_certificate", "ca_certificate_data"},
		entry: "kind export kubeconfig --name NAME",
	},
	"linode_lke_cluster": {
		name: "label", kubeconfigs: []string{"kubeconfig"}, endpoints: []string{"api_endpoints.0"},
		entry: "linode-cli lke kubeconfig-view ID",
	},
	"minikube_cluster": {
		name: "cluster_name", endpoints: []string{"host"}, cas: []string{"cluster_ca_certificate"}, cloud: cluster.Minikube,
		entry: "minikube update-context --profile NAME",
	},
	"oci_containerengine_cluster": {
		endpoints: []string{
			"endpoints.0.public_endpoint", "endpoints.0.private_endpoint", "endpoints.0.vcn_hostname_endpoint",
			"endpoints.0.ipv6endpoint", "endpoints.0.kubernetes",
		},
		private: [2]string{"endpoint_config.0.is_public_ip_enabled", "false"}, namesakes: true,
		entry: "oci ce cluster create-kubeconfig --cluster-id ID",
	},
	"oci_containerengine_cluster_kube_config": {
		kubeconfigs: []string{"content"}, reads: true,
		entry: "oci ce cluster create-kubeconfig --cluster-id ID",
	},
	"ovh_cloud_project_kube": {
		kubeconfigs: []string{"kubeconfig"}, namesakes: true,
		entry: "ovhcloud cloud kube kubeconfig generate ID",
	},
	// Rancher's types also register a cluster that exists, which the same root may well manage.
	"rancher2_cluster": {
		kubeconfigs: []string{"kube_config"}, cloud: cluster.Rancher, reads: true,
		entry: "rancher clusters kubeconfig NAME",
	},
	"rancher2_cluster_v2": {
		kubeconfigs: []string{"kube_config"}, cloud: cluster.Rancher, reads: true,
		entry: "rancher clusters kubeconfig NAME",
	},
	"rke_cluster": {
		name: "cluster_name", kubeconfigs: []string{"kube_config_yaml"}, endpoints: []string{"api_server_url"}, cas: []string{"ca_crt"},
		entry: "rke util get-kubeconfig",
	},
	"scaleway_k8s_cluster": {
		endpoints: []string{"kubeconfig.0.host", "apiserver_url"}, cas: []string{"kubeconfig.0.cluster_ca_certificate"}, namesakes: true,
		entry: "scw k8s kubeconfig install ID",
	},
	"talos_cluster_kubeconfig": {
		kubeconfigs: []string{"kubeconfig_raw"}, reads: true,
		entry: "talosctl kubeconfig",
	},
	"vultr_kubernetes": {
		name: "label", kubeconfigs: []string{"kube_config"}, endpoints: []string{"endpoint", "ip"}, port: "6443", cas: []string{"cluster_ca_certificate"},
		entry: "vultr-cli kubernetes config ID",
	},
	"yandex_kubernetes_cluster": {
		endpoints: []string{"master.0.external_v4_endpoint", "master.0.internal_v4_endpoint"}, cas: []string{"master.0.cluster_ca_certificate"},
		private: [2]string{"master.0.public_ip", "false"},
		entry:   "yc managed-kubernetes cluster get-credentials NAME --external",
	},
}

func (t clusterType) nameAttribute() string { return cmp.Or(t.name, "name") }

// The general rule, for a type with no row, goes by the names that providers give to a cluster's own
// access. What only stores a kubeconfig has it under another, such as data, content, input or values.
var (
	usualKubeconfigs = []string{"kubeconfig", "kubeconfig_raw", "kube_config", "kube_config_raw", "kube_config_yaml", "raw_config"}
	usualBlocks      = []string{"", "kubeconfig.0.", "kube_config.0.", "credentials.0."}
)

// isUnlisted reports whether the general rule is for a type. The largest providers are known
// by their rows alone, so that most of a large state is skipped unread.
func isUnlisted(kind string) bool {
	provider, _, _ := strings.Cut(kind, "_")
	stores := func(word string) bool { return strings.Contains(kind, word) }
	return kind != "" && !hasRow(kind) && !route.Reaches(kind) &&
		!slices.Contains([]string{"aws", "awscc", "azurerm", "google", "terraform", "local", "argocd"}, provider) &&
		!slices.ContainsFunc([]string{"secret", "credential", "variable", "registration"}, stores)
}

func hasRow(kind string) bool {
	_, ok := clusterTypes[kind]
	return ok
}

// IsCluster reports whether a resource of a type makes a cluster.
func IsCluster(kind string) bool { return hasRow(kind) && !clusterTypes[kind].reads }

// IsEKS reports whether a resource type is an EKS cluster.
func IsEKS(kind string) bool { return clusterTypes[kind].cloud == cluster.EKS }

func (t clusterType) needsID() bool {
	return strings.HasSuffix(t.entry, " ID") || t.cloud == cluster.GKE || t.cloud == cluster.AKS
}

// EntryTool says what gives a kubeconfig entry for a cluster: the command, if its type has one.
func EntryTool(c cluster.Cluster) string {
	steps := strings.Split("."+eval.BlockOf(c.Source), ".")
	inID := func(key string) string {
		_, rest, _ := strings.Cut(strings.ToLower(c.ID), "/"+key+"/")
		value, _, _ := strings.Cut(rest, "/")
		return value
	}
	values := map[string]string{
		"NAME": cmp.Or(c.Name, c.Alias), "LOCATION": inID("locations"), "GROUP": inID("resourcegroups"),
		"ID": c.ID[strings.LastIndex(c.ID, "/")+1:], // Scaleway's provider puts the region first
	}
	words := strings.Fields(clusterTypes[steps[len(steps)-2]].entry)
	for i, word := range words {
		words[i] = cmp.Or(values[word], word)
	}
	return cmp.Or(escape.Command(words...), "its provider's own tool")
}
