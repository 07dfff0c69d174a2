package eks

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"net/url"
	"os"
	"slices"
	"strings"

	"kguard/internal/process"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/credentials/ec2rolecreds"
	"github.com/aws/aws-sdk-go-v2/credentials/endpointcreds"
	"github.com/aws/aws-sdk-go-v2/feature/ec2/imds"
)

// containerRole is the role of an ECS task or an EKS pod, served at a URL.
type containerRole struct{ url string }

func inContainer(env process.Env) bool {
	return cmp.Or(env.Get("AWS_CONTAINER_CREDENTIALS_RELATIVE_URI"), env.Get("AWS_CONTAINER_CREDENTIALS_FULL_URI")) != ""
}

func (s awsSetup) container() (keySource, error) {
	const ecsAgent = "169.254.170.2"
	address := s.env.Get("AWS_CONTAINER_CREDENTIALS_FULL_URI")
	if path := s.env.Get("AWS_CONTAINER_CREDENTIALS_RELATIVE_URI"); path != "" {
		address = "http://" + ecsAgent + path
	}
	// The request carries a secret, so in the clear it goes only where the CLI would send it.
	agents := []string{"localhost", ecsAgent, "169.254.170.23", "fd00:ec2::23"}
	u, err := url.Parse(address)
	if err != nil || u.Scheme != "https" && !slices.Contains(agents, u.Hostname()) && !net.ParseIP(u.Hostname()).IsLoopback() {
		return nil, errors.New("no container credentials; AWS_CONTAINER_CREDENTIALS_FULL_URI must be https, loopback or the container's agent")
	}
	return containerRole{address}, nil
}

func (r containerRole) keys(ctx context.Context, s awsSetup) (aws.Credentials, error) {
	token := s.env.Get("AWS_CONTAINER_AUTHORIZATION_TOKEN")
	if path := s.env.Get("AWS_CONTAINER_AUTHORIZATION_TOKEN_FILE"); path != "" {
		data, err := os.ReadFile(path)
		if err != nil {
			return aws.Credentials{}, fmt.Errorf("cannot read AWS_CONTAINER_AUTHORIZATION_TOKEN_FILE: %w", err)
		}
		token = strings.TrimSpace(string(data))
	}
	ctx, cancel := context.WithTimeout(ctx, awsPatience)
	defer cancel()
	keys, err := endpointcreds.New(r.url, func(o *endpointcreds.Options) { o.AuthorizationToken = token }).Retrieve(ctx)
	if err != nil {
		return keys, fmt.Errorf("the container's agent gave no AWS keys (%s); check the role of the task or pod", cause(err, token))
	}
	return keys, nil
}

// instanceRole is the role of an EC2 instance, and the last resort.
type instanceRole struct{}

func (instanceRole) keys(ctx context.Context, s awsSetup) (aws.Credentials, error) {
	ctx, cancel := context.WithTimeout(ctx, awsPatience)
	defer cancel()
	metadata := imds.Options{Endpoint: s.setting("ec2_metadata_service_endpoint")}
	if err := metadata.EndpointMode.SetFromString(s.setting("ec2_metadata_service_endpoint_mode")); err != nil {
		return aws.Credentials{}, errors.New("ec2_metadata_service_endpoint_mode must be IPv4 or IPv6")
	}
	keys, err := ec2rolecreds.New(func(o *ec2rolecreds.Options) { o.Client = imds.New(metadata) }).Retrieve(ctx)
	if err != nil {
		return keys, fmt.Errorf("found no AWS credentials; set AWS_PROFILE, or run %s", awsCommand(s.profile, "configure"))
	}
	return keys, nil
}
