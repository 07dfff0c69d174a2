package probe

import (
	"strings"

	"kguard/internal/cluster"
)

// cloudAPIs gives, for a domain of cluster endpoints, the name of that cloud's own API.
var cloudAPIs = map[string]string{
	".azmk8s.io":              "management.azure.com",
	".gke.goog":               "container.googleapis.com",
	".k8s.ondigitalocean.com": "api.digitalocean.com",
}

// ControlName returns a name that resolves wherever c's own would if c existed,
// or "" if none is known. A company's own domain has none: it may live behind a VPN.
func ControlName(c cluster.Cluster) string {
	host := c.Host()
	if host != "" && host == c.EKSHost() {
		return c.EKSAPIHost()
	}
	for domain, api := range cloudAPIs {
		if strings.HasSuffix(host, domain) {
			return api
		}
	}
	return ""
}
