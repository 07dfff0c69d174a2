package kubeconfig

import (
	"bytes"
	"encoding/base64"
	"fmt"

	"kguard/internal/cluster"
)

// Refresh gives the cluster entry called name this server and CA, in the file that defines it.
func Refresh(paths []string, name string, c cluster.Cluster) (changed bool, err error) {
	return EditDefiner(paths, KindCluster, name, func(d *Document) error { return d.Refresh(name, c) })
}

// Refresh gives the cluster entry called name this server and, if c has one, this CA. Other fields stay,
// but for the two that clients reject beside a CA's data: its path, and insecure-skip-tls-verify.
func (d *Document) Refresh(name string, c cluster.Cluster) error {
	entry := d.Config.Clusters[name]
	if entry == nil {
		return notDefined([]string{d.Path}, KindCluster, name)
	}
	if c.Server == "" {
		return fmt.Errorf("%s: no endpoint is known for cluster %q", d.Path, name)
	}
	if len(c.CA) > 0 {
		if !bytes.Equal(entry.CertificateAuthorityData, c.CA) {
			entry.CertificateAuthorityData = c.CA
			set(d, d.body(KindCluster, name), "certificate-authority-data", base64.StdEncoding.EncodeToString(c.CA))
		}
		if entry.CertificateAuthority != "" {
			entry.CertificateAuthority = ""
			remove(d.body(KindCluster, name), "certificate-authority")
		}
		if entry.InsecureSkipTLSVerify {
			entry.InsecureSkipTLSVerify = false
			remove(d.body(KindCluster, name), "insecure-skip-tls-verify")
		}
	}
	if entry.Server != c.Server {
		entry.Server = c.Server
		set(d, d.body(KindCluster, name), "server", c.Server)
	}
	return nil
}
