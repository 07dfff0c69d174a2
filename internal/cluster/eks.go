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

// hostRegion reads the region from <id>.<cell>.<region>.<an EKS domain>.
func hostRegion(host string) string {
	for _, domain := range []string{".eks.amazonaws.com", ".eks.amazonaws.com.cn", ".api.aws", ".api.amazonwebservices.com.cn"} {
		if rest, ok := strings.CutSuffix(host, domain); ok {
			if labels := strings.Split(rest, "."); len(labels) >= 3 {
				return labels[len(labels)-1]
			}
		}
	}
	return ""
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

// FromURL returns the cluster at a URL that a user typed.
func FromURL(s string) (Cluster, bool) {
	c := Cluster{Server: s}
	if !strings.Contains(s, "://") || c.Host() == "" {
		return Cluster{}, false
	}
	return Cluster{Server: c.URL().String()}, true
}
