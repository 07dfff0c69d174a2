// Package cluster owns what a cluster is. It decides when two descriptions, from
// a kubeconfig, a state or a request, are of the same one.
package cluster

import (
	"bytes"
	"cmp"
	"encoding/pem"
	"net"
	"net/url"
	"slices"
	"strings"
)

// Cluster is what one source knows of a cluster. Any field may be empty.
type Cluster struct {
	// Name, Region and ARN are EKS's. They survive re-creation, so they
	// identify a cluster only where no endpoint is known.
	Name   string `json:"name,omitempty"`
	Region string `json:"region,omitempty"`
	ARN    string `json:"arn,omitempty"`

	Server  string `json:"server,omitempty"`
	TLSName string `json:"tls_server_name,omitempty"`
	// CA is a PEM bundle.
	CA []byte `json:"ca,omitempty"`

	// Also are its other addresses, each with its own CA, where one entry of a state lists several.
	Also []Cluster `json:"also,omitempty"`

	// Behind tells it from others at the same URL and under the same CA, as Teleport has them.
	// It is the cluster's name there, then @ and the Teleport cluster if that is known.
	Behind string `json:"behind,omitempty"`
	// Cloud is set where nothing else shows whose cluster it is.
	Cloud Cloud `json:"cloud,omitempty"`

	// ID is its cloud's, where the command that gives a kubeconfig entry needs that.
	ID string `json:"id,omitempty"`

	// Private is set when the endpoint can be reached only from its own network.
	Private bool `json:"private,omitempty"`

	// Alias is what the user calls a cluster that has no EKS name.
	Alias string `json:"alias,omitempty"`
	// Source says where this description comes from, such as a resource address.
	Source string `json:"source,omitempty"`
}

// Label is the shortest name by which the user knows the cluster.
func (c Cluster) Label() string {
	if name := cmp.Or(c.Name, c.Alias, c.Behind); name != "" {
		return name
	}
	// Local clusters differ only in their ports.
	if c.IsLocal() {
		return c.URL().Host
	}
	return cmp.Or(c.Host(), "unnamed")
}

// Called reports whether a user could mean c by name.
func (c Cluster) Called(name string) bool {
	return name != "" && (name == c.Name || name == c.Alias || name == c.ARN)
}

// Host is the server's name or address, in lower case and without a port.
func (c Cluster) Host() string { return hostname(parseServer(c.Server).Hostname()) }

// Identity returns c without its CA, its ID and its other addresses, for output.
func (c Cluster) Identity() Cluster {
	c.CA, c.Also, c.ID = nil, nil, ""
	return c
}

// With returns c with those of these addresses that it lacks. The first becomes its server.
func (c Cluster) With(addresses ...Cluster) Cluster {
	for _, at := range addresses {
		listed := func(other Cluster) bool {
			return origin(other.URL()) == origin(at.URL()) && path(other.URL()) == path(at.URL())
		}
		switch {
		case at.Server == "":
		case c.Server == "":
			c.Server, c.TLSName, c.CA = at.Server, at.TLSName, at.CA
		case !listed(c) && !slices.ContainsFunc(c.Also, listed):
			c.Also = append(slices.Clip(c.Also), at)
		}
	}
	return c
}

// CAAt returns the CA of the address at which c is the target.
func (c Cluster) CAAt(target Cluster) []byte {
	if at, ok := Find(c.Also, target); ok {
		return at.CA
	}
	return c.CA
}

// Same reports whether a and b are one cluster. Each way to match needs a clue in Index.
func Same(a, b Cluster) bool {
	if a.Server == "" || b.Server == "" {
		return sameName(a, b)
	}
	return sameServer(a, b) ||
		slices.ContainsFunc(a.Also, func(at Cluster) bool { return sameServer(at, b) }) ||
		slices.ContainsFunc(b.Also, func(at Cluster) bool { return sameServer(a, at) })
}

func sameServer(a, b Cluster) bool {
	if ha, hb := a.EKSHost(), b.EKSHost(); ha != "" && hb != "" {
		return ha == hb
	}
	if ma, ok := a.membership(); ok {
		mb, ok := b.membership()
		return ok && ma.is(mb)
	}
	ua, ub := parseServer(a.Server), parseServer(b.Server)
	if path(ua) != path(ub) || apartBehind(a, b) {
		return false
	}
	// tsh's local proxy has a CA of its own.
	if origin(ua) == origin(ub) && a.behind() != "" && b.behind() != "" {
		return true
	}
	if len(certificates(a.CA)) == 0 || len(certificates(b.CA)) == 0 {
		return origin(ua) == origin(ub)
	}
	// A CA can sign for many clusters, so it also takes the same address or a tunnel to it.
	return ShareCA(a, b) && (origin(ua) == origin(ub) || tunnels(a, b) || tunnels(b, a))
}

// tunnels reports whether a can be another way to b's address.
func tunnels(a, b Cluster) bool {
	if a.IsLocal() && b.IsLocal() && a.URL().Port() == b.URL().Port() {
		return true
	}
	return (a.IsLocal() && !b.IsLoopback() && !b.IsLocal() || hostname(a.TLSName) == b.Host()) && !a.isMinikube() && !b.isMinikube()
}

// agree reports whether two values are equal, as far as they are known.
func agree(a, b string) bool { return a == "" || b == "" || a == b }

// IsLocal reports whether the server has one of the usual names of this machine.
func (c Cluster) IsLocal() bool {
	return slices.Contains([]string{"localhost", "127.0.0.1", "::1", "0.0.0.0"}, c.Host())
}

// MayShareAServer reports whether two addresses could be one cluster's, which only its certificate can show.
func MayShareAServer(a, b Cluster) bool {
	return a.Host() != b.Host() && (a.EKSHost() == "" || b.EKSHost() == "") && path(a.URL()) == path(b.URL()) && !apartBehind(a, b) && ShareCA(a, b) &&
		!a.isMinikube() && !b.isMinikube() // every profile's certificate is valid for this machine
}

// ShareCA reports whether some CA signs for both.
func ShareCA(a, b Cluster) bool {
	theirs := certificates(b.CA)
	return slices.ContainsFunc(certificates(a.CA), func(der []byte) bool {
		return slices.ContainsFunc(theirs, func(other []byte) bool { return bytes.Equal(der, other) })
	})
}

// Known reports whether c says which cluster it is, if only by name.
func (c Cluster) Known() bool { return c.Server != "" || c.Name != "" || c.ARN != "" }

// Find returns the first of clusters that is c.
func Find(clusters []Cluster, c Cluster) (Cluster, bool) {
	for _, other := range clusters {
		if Same(other, c) {
			return other, true
		}
	}
	return Cluster{}, false
}

// Has reports whether c is one of clusters.
func Has(clusters []Cluster, c Cluster) bool {
	_, ok := Find(clusters, c)
	return ok
}

// sameName decides where an endpoint is missing. An ARN never matches on less
// than an ARN against an endpoint, which could be another account's.
func sameName(a, b Cluster) bool {
	switch {
	case a.ARN != "" && b.ARN != "":
		return a.ARN == b.ARN
	case a.ARN != "" && a.Server == "" && b.Server != "", b.ARN != "" && b.Server == "" && a.Server != "":
		return false
	}
	return a.Name != "" && a.Name == b.Name && agree(a.Region, b.Region)
}

// parseServer reads a server as client-go does: the scheme may be left out.
func parseServer(server string) *url.URL {
	if !strings.Contains(server, "://") {
		server = "https://" + server
	}
	u, err := url.Parse(server)
	if err != nil {
		// A password that needs escaping is the usual cause, and must not be shown.
		if scheme, rest, _ := strings.Cut(server, "://"); strings.Contains(rest, "@") {
			server = scheme + "://" + rest[strings.LastIndex(rest, "@")+1:]
		}
		return &url.URL{Opaque: server}
	}
	return u
}

// URL is the server with its scheme and without any password.
func (c Cluster) URL() *url.URL {
	u := parseServer(c.Server)
	u.User = nil
	return u
}

// Address is the host and port to dial.
func (c Cluster) Address() string { return address(parseServer(c.Server)) }

func address(u *url.URL) string {
	port := "443"
	if u.Scheme == "http" {
		port = "80"
	}
	return net.JoinHostPort(hostname(u.Hostname()), cmp.Or(u.Port(), port))
}

func hostname(host string) string { return strings.TrimSuffix(strings.ToLower(host), ".") }
func origin(u *url.URL) string    { return u.Scheme + "://" + address(u) + u.Opaque }
func path(u *url.URL) string      { return strings.TrimRight(u.Path, "/") }

func certificates(bundle []byte) [][]byte {
	var ders [][]byte
	for {
		var block *pem.Block
		block, bundle = pem.Decode(bundle)
		if block == nil {
			return ders
		}
		if block.Type == "CERTIFICATE" {
			ders = append(ders, block.Bytes)
		}
	}
}

// IsLoopback reports whether the server is on this machine.
func (c Cluster) IsLoopback() bool {
	return c.Host() == "localhost" || net.ParseIP(c.Host()).IsLoopback()
}
