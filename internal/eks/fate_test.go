package eks

import (
	"context"
	"encoding/base64"
	"net"
	"strings"
	"testing"

	"github.com/aws/aws-sdk-go-v2/service/eks"

	"kguard/e2e/standin"
	"kguard/internal/cluster"
)

// confined resolves no name, so that only the stand-in can be asked.
func confined() *Client {
	return New(&net.Resolver{PreferGo: true, Dial: func(context.Context, string, string) (net.Conn, error) { return nil, net.ErrClosed }}, false)
}

func entryOf(c standin.EKSCluster) cluster.Cluster {
	entry, _ := cluster.FromARN(c.ARN())
	entry.Server = c.Endpoint
	return entry
}

func TestFateGoesByStatus(t *testing.T) {
	h := newSigningHome(t, "")
	first, second := "https://"+standin.EKSHostname("us-west-2"), "https://"+standin.EKSHostname("us-west-2")
	for status, wants := range map[string][3]cluster.Fate{
		"ACTIVE":   {cluster.Lives, cluster.Recreated, cluster.FateUnknown},
		"UPDATING": {cluster.Lives, cluster.Recreated, cluster.FateUnknown},
		"CREATING": {cluster.Lives, cluster.FateUnknown, cluster.FateUnknown},
		"DELETING": {cluster.Deleting, cluster.Deleting, cluster.Deleting},
		"FAILED":   {cluster.Failed, cluster.Failed, cluster.Failed},
	} {
		c := standin.EKSCluster{Account: "1", Region: "us-west-2", Name: "dev", Status: status, Endpoint: first}
		entry := entryOf(c)
		for i, endpoint := range []string{first, second, ""} {
			c.Endpoint = endpoint
			h.PutCluster(c)
			if got := confined().Fate(t.Context(), entry, Signer{}); got.Kind != wants[i] {
				t.Errorf("%s at %q: got %+v, want %q", status, endpoint, got, wants[i])
			}
		}
		c.Account, c.Endpoint = "2", first
		if got := confined().Fate(t.Context(), entryOf(c), Signer{}); got.Kind != cluster.FateUnknown {
			t.Errorf("a namesake that is %s in another account gave %+v", status, got)
		}
	}
}

// The SDK's rules for endpoints are the reference for kguard's own table.
func TestEveryPartition(t *testing.T) {
	h := newSigningHome(t, "")
	for _, region := range []string{"us-west-2", "cn-north-1", "us-gov-west-1", "eusc-de-east-1", "us-iso-east-1", "us-isob-east-1", "eu-isoe-west-1", "us-isof-south-1"} {
		domain := func(dualStack bool) string {
			endpoint, err := eks.NewDefaultEndpointResolverV2().ResolveEndpoint(t.Context(), eks.EndpointParameters{Region: &region, UseDualStack: &dualStack})
			if err != nil {
				t.Fatal(err)
			}
			return strings.TrimPrefix(endpoint.URI.Host, "eks."+region)
		}
		c := standin.EKSCluster{Account: "1", Region: region, Name: "dev", Endpoint: "https://" + standin.EKSHostname(region)}
		for _, server := range []string{c.Endpoint, "https://ab12.gr7." + region + domain(true)} {
			if got := (cluster.Cluster{Server: server}); got.EKSRegion() != region || got.EKSAPIHost() != "eks."+region+domain(false) {
				t.Errorf("%s is in %q, with its API at %q", server, got.EKSRegion(), got.EKSAPIHost())
			}
		}

		entry := entryOf(c)
		fateIs := func(want cluster.Fate) {
			if got := confined().Fate(t.Context(), entry, Signer{}); got.Kind != want {
				t.Errorf("%s: got %+v, want %s", c.ARN(), got, want)
			}
		}
		fateIs(cluster.Destroyed)
		h.PutCluster(c)
		fateIs(cluster.Lives)
		c.Endpoint = "https://" + standin.EKSHostname(region)
		h.PutCluster(c)
		fateIs(cluster.Recreated)

		// Keys from a file call no one, so the token can name the real host.
		t.Setenv("AWS_ENDPOINT_URL", "")
		token := h.signs(Signer{Region: region}, "user/ann")
		t.Setenv("AWS_ENDPOINT_URL", h.URL())
		address, _ := base64.RawURLEncoding.DecodeString(strings.TrimPrefix(token.Text, "k8s-aws-v1."))
		if host, _, _ := strings.Cut(string(address), "/?"); host != "https://sts."+region+domain(false) {
			t.Errorf("the token for %s is for %s", region, host)
		}
	}
}
