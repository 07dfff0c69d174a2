// Package probe owns the questions that kguard puts to the network. Each has a
// deadline, and an answer that does not come is never taken for a no.
package probe

import (
	"context"
	"errors"
	"net"
	"net/netip"
	"time"

	"golang.org/x/net/http/httpproxy"

	"kguard/internal/cluster"
)

// lookupDeadline is the longest that a slow resolver holds up a token.
const lookupDeadline = time.Second

// Network asks through the system's resolver, or through the one in the settings.
type Network struct {
	resolver *net.Resolver
}

// New returns a Network that asks dnsServer, or the system if that is empty.
func New(dnsServer string) Network {
	if dnsServer == "" {
		// Forcing Go's own resolver would break split DNS on macOS.
		return Network{resolver: net.DefaultResolver}
	}
	return Network{resolver: &net.Resolver{
		PreferGo: true,
		Dial: func(ctx context.Context, network, _ string) (net.Conn, error) {
			return new(net.Dialer).DialContext(ctx, network, dnsServer)
		},
	}}
}

// Resolver is for clients that dial for themselves.
func (n Network) Resolver() *net.Resolver { return n.resolver }

// NotFound reports whether the resolver answers that there is no such host.
func (n Network) NotFound(ctx context.Context, host string) bool {
	if _, err := netip.ParseAddr(host); err == nil || host == "" {
		return false
	}
	return isNotFound(n.lookup(ctx, host))
}

func (n Network) lookup(ctx context.Context, host string) error {
	ctx, cancel := context.WithTimeout(ctx, lookupDeadline)
	defer cancel()
	_, err := n.resolver.LookupHost(ctx, host)
	return err
}

func isNotFound(err error) bool {
	var dns *net.DNSError
	return errors.As(err, &dns) && dns.IsNotFound
}

// Proxied reports whether a client reaches c through a proxy, which then
// resolves its name. proxyURL is the kubeconfig's, if any.
func Proxied(c cluster.Cluster, proxyURL string) bool {
	if proxyURL != "" {
		return true
	}
	proxy, err := httpproxy.FromEnvironment().ProxyFunc()(c.URL())
	return proxy != nil || err != nil
}
