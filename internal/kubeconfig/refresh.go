package kubeconfig

import (
	"bytes"
	"encoding/base64"
	"fmt"

	"go.yaml.in/yaml/v3"

	"kguard/internal/cluster"
)

// Refresh gives the cluster entry called name this server and CA, in the file that defines it.
func Refresh(paths []string, name string, c cluster.Cluster) (changed bool, err error) {
	return editCluster(paths, name, func(d *Document) error { return d.Refresh(name, c) })
}

// Succeed is Refresh for an entry that was found to be old. It fails with
// ErrChanged if the entry no longer has that server and CA.
func Succeed(paths []string, name string, old, c cluster.Cluster) error {
	_, err := editCluster(paths, name, func(d *Document) error {
		if f := (file{path: d.path, config: d.loaded}); !defines(d.loaded, KindCluster, name) || !f.has(name, old) {
			return fmt.Errorf("cluster %q: %w", name, ErrChanged)
		}
		return d.Refresh(name, c)
	})
	return err
}

func editCluster(paths []string, name string, change func(*Document) error) (changed bool, err error) {
	all, err := Load(paths)
	if err != nil {
		return false, err
	}
	entry := all.merged.Clusters[name]
	if entry == nil {
		return false, notDefined(paths, "cluster", name)
	}
	return Edit(entry.LocationOfOrigin, change)
}

// Refresh gives the cluster entry called name this server and, if c has one, this CA. Other fields stay,
// but for the two that clients reject beside a CA's data: its path, and insecure-skip-tls-verify.
func (d *Document) Refresh(name string, c cluster.Cluster) error {
	entry := d.config.Clusters[name]
	if entry == nil {
		return notDefined([]string{d.path}, "cluster", name)
	}
	if c.Server == "" {
		return fmt.Errorf("%s: no endpoint is known for cluster %q", d.path, name)
	}
	if len(c.CA) > 0 {
		if !bytes.Equal(entry.CertificateAuthorityData, c.CA) {
			entry.CertificateAuthorityData = c.CA
			d.set(d.clusterNode(name), "certificate-authority-data", d.node(base64.StdEncoding.EncodeToString(c.CA)))
		}
		if entry.CertificateAuthority != "" {
			entry.CertificateAuthority = ""
			d.remove(d.clusterNode(name), "certificate-authority")
		}
		if entry.InsecureSkipTLSVerify {
			entry.InsecureSkipTLSVerify = false
			d.remove(d.clusterNode(name), "insecure-skip-tls-verify")
		}
	}
	if entry.Server != c.Server {
		entry.Server = c.Server
		d.set(d.clusterNode(name), "server", d.node(c.Server))
	}
	return nil
}

func (d *Document) clusterNode(name string) *yaml.Node {
	return d.child(d.entry(d.root(), "clusters", name), "cluster", yaml.MappingNode)
}
