package eks

import (
	"cmp"
	"errors"
	"fmt"
	"net/url"
	"strings"

	smithyhttp "github.com/aws/smithy-go/transport/http"

	"kguard/internal/cluster"
)

// service is one of AWS's APIs: its name in the settings and in signatures, and how its hosts begin.
type service struct{ name, host string }

var (
	stsService  = service{"sts", "sts"}
	eksService  = service{"eks", "eks"}
	ssoService  = service{"sso", "portal.sso"}
	oidcService = service{"sso_oidc", "oidc"}
)

// globalRegion stands for the one STS endpoint that is in no region.
const globalRegion = "aws-global"

func signingRegion(region string) string {
	if region == globalRegion {
		return "us-east-1"
	}
	return region
}

// configuredURL returns the URL that the user has set for a service, or nil.
func (s awsSetup) configuredURL(service string) *string {
	url := cmp.Or(s.env.Get("AWS_ENDPOINT_URL_"+strings.ToUpper(service)), s.env.Get("AWS_ENDPOINT_URL"),
		s.files.services[s.settings["services"]].nested(service, "endpoint_url"), s.settings["endpoint_url"])
	if url == "" || s.enabled("ignore_configured_endpoint_urls") {
		return nil
	}
	return &url
}

// endpoint returns where a service is in a region.
func (s awsSetup) endpoint(of service, region string) (*url.URL, error) {
	address, err := s.address(of, region)
	var u *url.URL
	if err == nil {
		u, err = url.Parse(address)
	}
	if err != nil {
		return nil, fmt.Errorf("no %s endpoint for the region %q (%s); check the region and the endpoint settings", strings.ToUpper(of.name), region, cause(err))
	}
	return u, nil
}

func (s awsSetup) address(of service, region string) (string, error) {
	switch configured := s.configuredURL(of.name); {
	case configured != nil && s.fips:
		return "", errors.New("FIPS and custom endpoint are not supported together")
	case configured != nil && s.dualStack:
		return "", errors.New("dual-stack and custom endpoint are not supported together")
	case configured != nil:
		return *configured, nil
	case !smithyhttp.ValidHostLabel(region):
		// It can come from a kubeconfig's ARN, which must have no say in the domain.
		return "", errors.New("no host can have that name")
	}
	p := cluster.PartitionOf(region)
	host, domain := of.host, p.Domain
	switch {
	case s.fips && s.dualStack:
		host, domain = host+"-fips", p.DualStack
	case s.dualStack:
		domain = p.DualStack
	case s.fips && p.Name == "aws" && of == eksService:
		host = "fips." + host
	case s.fips && p.Name != "aws-us-gov": // there the usual hosts meet FIPS
		host += "-fips"
	case region == globalRegion && of == stsService:
		return "https://" + host + "." + domain, nil
	}
	return "https://" + host + "." + region + "." + domain, nil
}
