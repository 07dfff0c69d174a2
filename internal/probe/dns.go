// Package probe owns the questions that kguard puts to the network. Each has a
// deadline, and an answer that does not come is never taken for a no.
package probe

import (
	"context"
	"errors"
	"net"
	"net/netip"
	"runtime"
	"time"

	"golang.org/x/net/http/httpproxy"

	"kguard/internal/cluster"
)

// lookupDeadline is the longest that a slow resolver holds up a token, for each name that it is asked.
const lookupDeadline = time.Second

// Network asks through the system's resolver, or through the one in the settings.
type Network struct {
	resolver *net.Resolver
	// witness is set where the resolver says "not found" of any failure. It asks a name server itself.
	witness *net.Resolver
}

// New returns a Network that asks dnsServer, or the system if that is empty.
func New(dnsServer string) Network {
	if dnsServer == "" {
		return system(runtime.GOOS)
	}
	return Network{resolver: &net.Resolver{
		PreferGo: true,
		Dial: func(ctx context.Context, network, _ string) (net.Conn, error) {
			return new(net.Dialer).DialContext(ctx, network, dnsServer)
		},
	}}
}

func system(goos string) Network {
	if goos == "darwin" {
		// Go's own resolver knows nothing of split DNS, so it may only confirm what the system's says.
		return Network{resolver: net.DefaultResolver, witness: &net.Resolver{PreferGo: true}}
	}
	return Network{resolver: net.DefaultResolver}
}

// Resolver is for clients that dial for themselves.
func (n Network) Resolver() *net.Resolver { return n.resolver }

// NotFound reports whether DNS works, and has no such host.
func (n Network) NotFound(ctx context.Context, host string) bool {
	_, notFound := n.LookUp(ctx, host)
	return notFound
}

// LookUp is NotFound, and also reports whether there is such a host. With no answer, neither is so.
func (n Network) LookUp(ctx context.Context, host string) (found, notFound bool) {
	if !IsName(host) {
		return false, false
	}
	err := lookup(ctx, n.resolver, host)
	return err == nil, isNotFound(err) && n.confirms(ctx, host)
}

// IsName reports whether a host is one for DNS.
func IsName(host string) bool {
	_, err := netip.ParseAddr(host)
	return err != nil && host != ""
}

// confirms reports whether a "not found" for host is more than a sign of being offline.
func (n Network) confirms(ctx context.Context, host string) bool {
	if control := ControlName(cluster.Cluster{Server: "https://" + host}); control != "" && lookup(ctx, n.resolver, control) != nil {
		return false
	}
	return n.witness == nil || isNotFound(lookup(ctx, n.witness, host))
}

func lookup(ctx context.Context, resolver *net.Resolver, host string) error {
	ctx, cancel := context.WithTimeout(ctx, lookupDeadline)
	defer cancel()
	_, err := resolver.LookupHost(ctx, host)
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
