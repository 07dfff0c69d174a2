package eks

import (
	"fmt"
	"strings"
	"testing"

	"github.com/aws/aws-sdk-go-v2/service/eks"
	"github.com/aws/aws-sdk-go-v2/service/sso"
	"github.com/aws/aws-sdk-go-v2/service/ssooidc"
	"github.com/aws/aws-sdk-go-v2/service/sts"
	endpoints "github.com/aws/smithy-go/endpoints"
)

func sdkEndpoint(t *testing.T, of service, region string, s awsSetup, configured *string) (endpoints.Endpoint, error) {
	switch of {
	case stsService:
		return sts.NewDefaultEndpointResolverV2().ResolveEndpoint(t.Context(),
			sts.EndpointParameters{Region: &region, UseFIPS: &s.fips, UseDualStack: &s.dualStack, Endpoint: configured})
	case eksService:
		return eks.NewDefaultEndpointResolverV2().ResolveEndpoint(t.Context(),
			eks.EndpointParameters{Region: &region, UseFIPS: &s.fips, UseDualStack: &s.dualStack, Endpoint: configured})
	case ssoService:
		return sso.NewDefaultEndpointResolverV2().ResolveEndpoint(t.Context(),
			sso.EndpointParameters{Region: &region, UseFIPS: &s.fips, UseDualStack: &s.dualStack, Endpoint: configured})
	}
	return ssooidc.NewDefaultEndpointResolverV2().ResolveEndpoint(t.Context(),
		ssooidc.EndpointParameters{Region: &region, UseFIPS: &s.fips, UseDualStack: &s.dualStack, Endpoint: configured})
}

// Nothing is sent: both sides only work out an address.
func TestEndpointsAreTheSDKs(t *testing.T) {
	regions := strings.Fields(`us-east-1 us-west-2 eu-west-1 mx-central-1 xx-future-9 cn-north-1 us-gov-west-1 us-gov-east-1
		eusc-de-east-1 us-iso-east-1 us-isob-east-1 eu-isoe-west-1 us-isof-south-1
		aws-global aws-cn-global aws-us-gov-global aws-iso-global aws-iso-b-global aws-iso-e-global aws-iso-f-global`)
	for _, configured := range []*string{nil, new("http://127.0.0.1:1"), new("https://proxy.test/aws/")} {
		for _, s := range []awsSetup{{}, {fips: true}, {dualStack: true}, {fips: true, dualStack: true}} {
			if configured != nil {
				s.env = []string{"AWS_ENDPOINT_URL=" + *configured}
			}
			for _, region := range regions {
				for _, of := range []service{stsService, eksService, ssoService, oidcService} {
					want, refused := sdkEndpoint(t, of, region, s, configured)
					got, err := s.endpoint(of, region)
					if (err != nil) != (refused != nil) || err == nil && got.String() != want.URI.String() {
						t.Errorf("%s in %s with %v, FIPS %t, dual-stack %t: got %v, %v; want %v, %v", of.name, region, s.env, s.fips, s.dualStack, got, err, &want.URI, refused)
					}
				}
			}
		}
	}
}

func TestARegionHasNoSayInTheDomain(t *testing.T) {
	for _, region := range []string{"elsewhere.test/", "elsewhere.test#", "a@b", "us west"} {
		if got, err := (awsSetup{}).endpoint(eksService, region); got != nil || !strings.Contains(fmt.Sprint(err), "no EKS endpoint") {
			t.Errorf("%s: got %v, %v", region, got, err)
		}
	}
}
