package cluster

import (
	"encoding/hex"
	"regexp"
	"strings"
	"sync"
)

var (
	teleportName = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^[\w.-]{2,}$`) })
	hashedName   = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^k[0-9a-v]{52}$`) })
)

// behind returns Behind or, for tsh's local proxy, what the TLS server name says of that.
// Its first label is the Kubernetes cluster, in hex or hashed, and the rest is the Teleport cluster.
func (c Cluster) behind() string {
	label, site, ok := strings.Cut(c.TLSName, ".")
	if c.Behind != "" || !ok {
		return c.Behind
	}
	if name, err := hex.DecodeString(label); err == nil && teleportName().Match(name) {
		return string(name) + "@" + site
	}
	if hashedName().MatchString(label) {
		return label + "@" + site
	}
	return ""
}

// apartBehind reports whether a and b are known to be two clusters behind a proxy.
func apartBehind(a, b Cluster) bool {
	nameA, siteA, _ := strings.Cut(a.behind(), "@")
	nameB, siteB, _ := strings.Cut(b.behind(), "@")
	return !agree(nameA, nameB) || !agree(siteA, siteB)
}

// Locator is the URL that means this cluster alone. Its fragment tells it from others at that server.
func (c Cluster) Locator() string {
	if behind := c.behind(); behind != "" && c.Server != "" {
		return c.Server + "#" + behind
	}
	return c.Server
}
