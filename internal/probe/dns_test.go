package probe

import (
	"net"
	"net/netip"
	"testing"

	"kguard/e2e/standin"
	"kguard/internal/cluster"
)

func nameServer(t *testing.T) *standin.DNS {
	dns, err := standin.NewDNS("127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(dns.Close)
	return dns
}

func TestBeingOfflineIsNotNoSuchHost(t *testing.T) {
	const eksHost, ownHost = "0123456789abcdef0123456789abcdef.gr7.us-west-2.eks.amazonaws.com", "k8s.example.test"
	t.Setenv("NO_PROXY", "*")
	loopback := netip.MustParseAddr("127.0.0.1")
	// findsNothing answers as the resolver of macOS does when it is offline.
	findsNothing, works, fails, finds := nameServer(t), nameServer(t), nameServer(t), nameServer(t)
	works.Set("eks.us-west-2.amazonaws.com", loopback)
	fails.Fail(eksHost)
	fails.Fail(ownHost)
	finds.Set(ownHost, loopback)
	for name, c := range map[string]struct {
		host              string
		resolver, witness *standin.DNS
		want              Endpoint
	}{
		"a cloud's name is gone":                 {eksHost, works, nil, NoSuchHost},
		"the cloud's API is not found either":    {eksHost, findsNothing, nil, Offline},
		"another name is gone":                   {ownHost, works, nil, NoSuchHost},
		"macOS, and a name server agrees":        {ownHost, findsNothing, works, NoSuchHost},
		"macOS, and no name server works":        {ownHost, findsNothing, fails, Offline},
		"macOS, and a name server has the name":  {ownHost, findsNothing, finds, Offline},
		"macOS, and a cloud's name is gone":      {eksHost, works, works, NoSuchHost},
		"macOS, with the cloud's API in a cache": {eksHost, works, fails, Offline},
	} {
		n := New(c.resolver.Addr())
		if c.witness != nil {
			n.witness = New(c.witness.Addr()).resolver
		}
		if got := n.Reach(t.Context(), cluster.Cluster{Server: "https://" + c.host}, ""); got != c.want {
			t.Errorf("%s: the endpoint is %s, want %s", name, got, c.want)
		}
		if got := n.NotFound(t.Context(), c.host); got != (c.want == NoSuchHost) {
			t.Errorf("%s: NotFound is %t", name, got)
		}
	}
}

func TestANameOfSplitDNSIsFound(t *testing.T) {
	vpn := nameServer(t)
	vpn.Set("k8s.example.test", netip.MustParseAddr("127.0.0.1"))
	n := New(vpn.Addr())
	n.witness = New(nameServer(t).Addr()).resolver
	if n.NotFound(t.Context(), "k8s.example.test") {
		t.Error("the witness overruled the system's resolver")
	}
}

func TestOnlyMacOSHasAWitness(t *testing.T) {
	if n := system("darwin"); n.resolver != net.DefaultResolver || n.witness == nil || !n.witness.PreferGo {
		t.Errorf("macOS has %+v", n)
	}
	if n := system("linux"); n.resolver != net.DefaultResolver || n.witness != nil {
		t.Errorf("Linux has %+v", n)
	}
}
