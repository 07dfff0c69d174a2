package token

import (
	"context"
	"encoding/base64"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"time"

	v4 "github.com/aws/aws-sdk-go-v2/aws/signer/v4"
	"github.com/aws/aws-sdk-go-v2/service/sts"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

const (
	// signedLife is a minute less than EKS accepts a token for.
	signedLife = 14 * time.Minute
	// emptyBody is the SHA-256 of nothing.
	emptyBody = "e3b0c44298fc1c149afbf4c8996fb92427ae41e4649b934ca495991b7852b855"
)

// Sign makes the EKS token for c.Cluster as `aws eks get-token` would. It ends
// no later than the keys that signed it, where their end is known.
func (c Command) Sign(ctx context.Context) (Credential, error) {
	plan, err := c.signing(ctx)
	if err != nil {
		return Credential{}, err
	}
	keys, err := plan.source.keys(ctx, plan.awsSetup)
	if err != nil {
		return Credential{}, err
	}
	now := time.Now()
	request := &http.Request{Method: http.MethodGet, URL: &plan.url, Header: http.Header{"X-K8s-Aws-Id": {c.Cluster}}}
	signed, _, err := v4.NewSigner().PresignHTTP(ctx, keys, request, emptyBody, "sts", plan.signingRegion(), now)
	if err != nil {
		return Credential{}, fmt.Errorf("cannot sign the token: %w", err)
	}
	end := now.Add(signedLife)
	if keys.CanExpire && keys.Expires.Before(end) {
		end = keys.Expires
	}
	return Credential{
		Token:               "k8s-aws-v1." + base64.RawURLEncoding.EncodeToString([]byte(signed)),
		ExpirationTimestamp: new(metav1.NewTime(end.Truncate(time.Second))),
	}, nil
}

// Obstacle says why Sign could not stand in exactly for the AWS CLI, or "" if
// it can. It reads the AWS files, and runs and asks nothing.
func (c Command) Obstacle() string {
	// Keys that happen to be in this shell would hide the profile, which other shells will use.
	c.Env = append([]string{"AWS_ACCESS_KEY_ID="}, c.Env...)
	plan, err := c.signing(context.Background())
	if err != nil {
		return err.Error()
	}
	for r, ok := plan.source.(role); ok; r, ok = r.from.(role) {
		if r.mfaSerial != "" {
			return fmt.Sprintf("the AWS profile %q needs an MFA code, which kguard would ask for with every new token", plan.profile)
		}
	}
	return ""
}

// signing is all of a token that can be known without keys.
type signing struct {
	awsSetup
	source keySource
	url    url.URL
}

func (c Command) signing(ctx context.Context) (signing, error) {
	s, err := c.setup()
	if err != nil {
		return signing{}, err
	}
	source, err := s.source()
	if err != nil {
		return signing{}, err
	}
	if c.Role != "" {
		source = role{from: source, arn: c.Role, session: roleSession}
	}
	endpoint, err := sts.NewDefaultEndpointResolverV2().ResolveEndpoint(ctx, sts.EndpointParameters{
		Region: &s.region, UseFIPS: &s.fips, UseDualStack: &s.dualStack, Endpoint: s.endpoint("sts"),
	})
	if err != nil {
		return signing{}, fmt.Errorf("no STS endpoint for the region %q (%s); check the region and the endpoint settings", s.region, cause(err))
	}
	u := endpoint.URI
	if !strings.HasSuffix(u.Path, "/") {
		u.Path += "/"
	}
	// EKS ignores the number, but refuses a token without it.
	u.RawQuery = "Action=GetCallerIdentity&Version=2011-06-15&X-Amz-Expires=60"
	return signing{awsSetup: s, source: source, url: u}, nil
}

func (s signing) signingRegion() string {
	if s.region == "aws-global" {
		return "us-east-1"
	}
	return s.region
}
