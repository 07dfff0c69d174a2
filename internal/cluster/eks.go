package cluster

import (
	"cmp"
	"strings"
)

// EKSHost returns the cluster's EKS hostname, from the server or else from
// tls-server-name, or "" if it has none.
func (c Cluster) EKSHost() string {
	for _, host := range []string{c.Host(), hostname(c.TLSName)} {
		if hostRegion(host) != "" {
			return host
		}
	}
	return ""
}

// EKSRegion returns the region that the cluster is in, if that is known.
func (c Cluster) EKSRegion() string { return cmp.Or(hostRegion(c.EKSHost()), c.Region) }

// EKSAPIHost returns the host of EKS's own API in the region of the cluster's hostname, or "" if it has none.
func (c Cluster) EKSAPIHost() string {
	if region, domain := splitHost(c.EKSHost()); region != "" {
		return "eks." + region + "." + domain
	}
	return ""
}

// partitions has the domains of each part of AWS.
var partitions = []struct{ domain, dualStack string }{
	{"amazonaws.com", "api.aws"},
	{"amazonaws.com.cn", "api.amazonwebservices.com.cn"},
	{"amazonaws.eu", "api.amazonwebservices.eu"},
	{"c2s.ic.gov", "api.aws.ic.gov"},
	{"sc2s.sgov.gov", "api.aws.scloud"},
	{"cloud.adc-e.uk", "api.cloud-aws.adc-e.uk"},
	{"csp.hci.ic.gov", "api.aws.hci.ic.gov"},
}

// splitHost reads <id>.<cell>.<region>.<an EKS domain>, and returns the region and its partition's domain.
func splitHost(host string) (region, domain string) {
	for _, p := range partitions {
		for _, suffix := range []string{".eks." + p.domain, "." + p.dualStack} {
			if rest, ok := strings.CutSuffix(host, suffix); ok && strings.Count(rest, ".") >= 2 {
				return rest[strings.LastIndex(rest, ".")+1:], p.domain
			}
		}
	}
	return "", ""
}

func hostRegion(host string) string {
	region, _ := splitHost(host)
	return region
}

// FromARN returns the cluster that an EKS ARN names.
func FromARN(arn string) (Cluster, bool) {
	parts := strings.SplitN(arn, ":", 6)
	if len(parts) != 6 || parts[0] != "arn" || parts[2] != "eks" || parts[3] == "" {
		return Cluster{}, false
	}
	name, ok := strings.CutPrefix(parts[5], "cluster/")
	if !ok || name == "" {
		return Cluster{}, false
	}
	return Cluster{Name: name, Region: parts[3], ARN: arn}, true
}

// Addable reports whether enough is known of c to write a kubeconfig entry for it.
func (c Cluster) Addable() bool { return c.ARN != "" && c.Server != "" && len(c.CA) > 0 }

// Account returns the AWS account of the cluster's ARN, if it has one.
func (c Cluster) Account() string {
	if parts := strings.Split(c.ARN, ":"); len(parts) > 4 {
		return parts[4]
	}
	return ""
}

// InAccount returns the cluster that has c's name and region in another account. c must have an ARN.
func (c Cluster) InAccount(account string) Cluster {
	other, _ := FromARN(strings.Replace(c.ARN, ":"+c.Account()+":", ":"+account+":", 1))
	other.Source = c.Source
	return other
}

// FromURL returns the cluster at a URL that a user typed, or that Locator gave.
func FromURL(s string) (Cluster, bool) {
	s, behind, _ := strings.Cut(s, "#")
	c := Cluster{Server: s}
	if !strings.Contains(s, "://") || c.Host() == "" {
		return Cluster{}, false
	}
	return Cluster{Server: c.URL().String(), Behind: behind}, true
}
