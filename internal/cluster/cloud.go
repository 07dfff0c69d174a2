package cluster

import (
	"bytes"
	"slices"
	"strings"
)

// Cloud is who runs a cluster.
type Cloud string

// The clouds that can be told by a cluster's hostname.
const (
	EKS  Cloud = "eks"
	GKE  Cloud = "gke"
	AKS  Cloud = "aks"
	DOKS Cloud = "doks"
)

// The local clusters whose address a state may not have.
const (
	// Minikube gives all of its clusters one CA, and may give one another port each time that it starts.
	Minikube Cloud = "minikube"
	// K3d has several providers, of which some keep no address.
	K3d Cloud = "k3d"
)

// The clusters that a root may have in state while its providers are meant for another.
const (
	// Rancher's resources often stand beside objects on the cluster that runs Rancher.
	Rancher Cloud = "rancher"
	// Unlisted is that of a resource type which kguard does not know.
	Unlisted Cloud = "unlisted"
)

// RancherOf returns the cluster that runs Rancher, if c and other are two that one Rancher server manages.
func RancherOf(c, other Cluster) (local Cluster, ok bool) {
	downstream := func(c Cluster) bool {
		id, ok := strings.CutPrefix(path(c.URL()), "/k8s/clusters/")
		return ok && id != "local"
	}
	local = Cluster{Alias: "local", Server: c.URL().JoinPath("../local").String()}
	return local, downstream(c) && downstream(other) && c.Address() == other.Address()
}

// HasContext reports whether a context is the one that minikube or k3d writes for c, which knows better than state where c is.
func (c Cluster) HasContext(name string, at Cluster) bool {
	return c.Cloud == Minikube && name == c.Alias && ShareCA(c, at) || c.Cloud == K3d && !c.Known() && name == "k3d-"+c.Alias
}

// isMinikube also goes by the name of the CA, since a context or a pin has no Cloud.
func (c Cluster) isMinikube() bool {
	return c.Cloud == Minikube || slices.ContainsFunc(certificates(c.CA), func(der []byte) bool { return bytes.Contains(der, []byte("minikubeCA")) })
}

var cloudDomains = map[string]Cloud{".gke.goog": GKE, ".azmk8s.io": AKS, ".k8s.ondigitalocean.com": DOKS}

// HostCloud returns whose cluster it is by its hostname, or "".
func (c Cluster) HostCloud() Cloud {
	if c.EKSHost() != "" {
		return EKS
	}
	for domain, cloud := range cloudDomains {
		if strings.HasSuffix(c.Host(), domain) {
			return cloud
		}
	}
	return ""
}

// MayBe reports whether target could be c, whose endpoint is not known, although Same cannot say so.
func (c Cluster) MayBe(target Cluster) bool {
	if cloud := target.HostCloud(); c.Server != "" || cloud != "" && cloud != c.Cloud {
		return false
	}
	// An EKS name decides, unless the target is an EKS cluster that has none.
	return c.Name == "" || target.Name == "" && target.EKSHost() != ""
}
