package probe

import (
	"kguard/internal/cluster"
)

// cloudAPIs has the name of each cloud's own API. That of EKS depends on the region.
var cloudAPIs = map[cluster.Cloud]string{
	cluster.AKS:  "management.azure.com",
	cluster.GKE:  "container.googleapis.com",
	cluster.DOKS: "api.digitalocean.com",
}

// ControlName returns a name that resolves wherever c's own would if c existed,
// or "" if none is known. A company's own domain has none: it may live behind a VPN.
func ControlName(c cluster.Cluster) string {
	host := c.Host()
	if host != "" && host == c.EKSHost() {
		return c.EKSAPIHost()
	}
	return cloudAPIs[c.HostCloud()]
}
