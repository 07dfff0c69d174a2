package eks

import (
	"cmp"
	"context"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/credentials/logincreds"
	"github.com/aws/aws-sdk-go-v2/service/signin"

	"kguard/internal/process"
)

// consoleLogin is a session that `aws login` saved. Renewing one takes a signed proof
// and domains of its own, so it is the one use of a service client of the SDK.
type consoleLogin string

func (l consoleLogin) keys(ctx context.Context, s awsSetup) (aws.Credentials, error) {
	client, clientErr := s.httpClient()
	saved, err := logincreds.StandardCachedTokenFilepath(string(l), loginCache(s.env))
	if err := cmp.Or(clientErr, err); err != nil {
		return aws.Credentials{}, err
	}
	options := signin.Options{Region: s.region, BaseEndpoint: s.configuredURL("signin"), HTTPClient: client, RetryMaxAttempts: s.attempts()}
	if s.fips {
		options.EndpointOptions.UseFIPSEndpoint = aws.FIPSEndpointStateEnabled
	}
	if s.dualStack {
		options.EndpointOptions.UseDualStackEndpoint = aws.DualStackEndpointStateEnabled
	}
	return logincreds.New(signin.New(options), saved, func(o *logincreds.Options) { o.RestrictPermissions = true }).Retrieve(ctx)
}

func loginCache(env process.Env) string {
	return awsPath(env, "AWS_LOGIN_CACHE_DIRECTORY", "~/.aws/login/cache")
}
