package cluster

import "strings"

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

var cloudDomains = map[string]Cloud{".gke.goog": GKE, ".azmk8s.io": AKS, ".k8s.ondigitalocean.com": DOKS}

// hostCloud returns whose cluster it is by its hostname, or "".
func (c Cluster) hostCloud() Cloud {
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
	if cloud := target.hostCloud(); c.Server != "" || cloud != "" && cloud != c.Cloud {
		return false
	}
	// An EKS name decides, unless the target is an EKS cluster that has none.
	return c.Name == "" || target.Name == "" && target.EKSHost() != ""
}
