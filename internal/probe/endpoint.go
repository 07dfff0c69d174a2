package probe

import (
	"cmp"
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"net"
	"syscall"

	"kguard/internal/cluster"
)

// Endpoint is how a cluster's endpoint answers.
type Endpoint string

// The answers of an endpoint.
const (
	Alive      Endpoint = "alive"        // it completes a TLS handshake under its CA
	NoSuchHost Endpoint = "no-such-host" // DNS works, and its name is not found
	Offline    Endpoint = "offline"      // its name is not found, but DNS does not work
	Refused    Endpoint = "refused"      // nothing listens there
	Untrusted  Endpoint = "untrusted"    // it answers, but not under its CA
	Silent     Endpoint = "no-answer"    // nothing is known
	ViaProxy   Endpoint = "proxied"      // it was not asked
)

// Reach tries c's endpoint, with no credentials, until ctx ends.
func (n Network) Reach(ctx context.Context, c cluster.Cluster, proxyURL string) Endpoint {
	if Proxied(c, proxyURL) {
		return ViaProxy
	}
	conn, err := n.dial(ctx, "tcp", c.Address())
	switch {
	case isNotFound(err) && n.confirms(ctx, c.Host()):
		return NoSuchHost
	case isNotFound(err):
		return Offline
	case errors.Is(err, syscall.ECONNREFUSED):
		return Refused
	case err != nil:
		return Silent
	}
	defer conn.Close()
	if c.URL().Scheme == "http" {
		return Alive
	}
	config := tlsConfig(c)
	config.ServerName = cmp.Or(c.TLSName, c.Host())
	err = tls.Client(conn, config).HandshakeContext(ctx)
	if _, ok := errors.AsType[*tls.CertificateVerificationError](err); ok {
		return Untrusted
	}
	if err != nil {
		return Silent
	}
	return Alive
}

func tlsConfig(c cluster.Cluster) *tls.Config {
	config := &tls.Config{ServerName: c.TLSName, MinVersion: tls.VersionTLS12}
	if len(c.CA) > 0 {
		config.RootCAs = x509.NewCertPool()
		config.RootCAs.AppendCertsFromPEM(c.CA)
	}
	return config
}

// Serves reports whether c's endpoint has a certificate under its CA that is valid for another host.
func (n Network) Serves(ctx context.Context, c cluster.Cluster, host string) bool {
	c.TLSName = host
	return n.Reach(ctx, c, "") == Alive
}

func (n Network) dial(ctx context.Context, network, address string) (net.Conn, error) {
	return (&net.Dialer{Resolver: n.resolver}).DialContext(ctx, network, address)
}
