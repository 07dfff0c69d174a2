package eks

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	awshttp "github.com/aws/aws-sdk-go-v2/aws/transport/http"
	"github.com/aws/aws-sdk-go-v2/config"
	"github.com/aws/aws-sdk-go-v2/credentials/ssocreds"
	"github.com/aws/aws-sdk-go-v2/credentials/stscreds"
	"github.com/aws/aws-sdk-go-v2/service/sso"
	"github.com/aws/aws-sdk-go-v2/service/ssooidc"
	"github.com/aws/aws-sdk-go-v2/service/sts"
	"github.com/aws/smithy-go/logging"
)

// awsDeadline bounds getting keys from AWS, with its retries.
const awsDeadline = 20 * time.Second

// roleSession is the AWS CLI's name for the session of --role-arn. RBAC mappings can depend on it.
const roleSession = "EKSGetTokenAuth"

// session is the SDK's configuration for a signer. Making one runs nothing and asks no one.
type session struct {
	setup
	config aws.Config
	// origin is the profile that the first keys come from, before any role is assumed.
	origin                string
	needsMFA, runsProcess bool
}

func (as Signer) session(ctx context.Context, asking *Client) (session, error) {
	setup, err := as.setup(asking)
	if err != nil {
		return session{}, err
	}
	s := session{setup: setup, origin: setup.profile}
	method := s.files.cliSource(s.profile, false).method
	switch {
	case s.hasEnvironmentKeys():
		err = s.load(ctx, config.WithCredentialsProvider(aws.CredentialsProviderFunc(s.environmentKeys)))
	case !s.explicit && s.setting("web_identity_token_file") != "" && method != byRole:
		err = s.loadWebIdentity(ctx)
	case method == byProcess:
		s.runsProcess = true
		err = s.load(ctx, config.WithCredentialsProvider(s.process(s.profile)))
	case method == bySSO:
		// Tools copy a login's keys to the credentials file, where the SDK would prefer them.
		err = s.loadProfile(ctx, config.WithSharedCredentialsFiles([]string{os.DevNull}))
		s.config.Credentials = aws.NewCredentialsCache(s.sharedWithCLI(s.config.Credentials))
	default:
		err = s.loadProfile(ctx)
	}
	if err != nil {
		return session{}, err
	}
	if s.role != "" {
		role := stscreds.NewAssumeRoleProvider(sts.NewFromConfig(s.config), s.role, func(o *stscreds.AssumeRoleOptions) {
			o.RoleSessionName = roleSession
		})
		s.config.Credentials = aws.NewCredentialsCache(role)
	}
	return s, nil
}

// load has the SDK read the AWS files. The SDK knows only this process's environment,
// so what a kubeconfig entry sets is given as options.
func (s *session) load(ctx context.Context, more ...func(*config.LoadOptions) error) error {
	client := awshttp.NewBuildableClient().WithTimeout(awsDeadline)
	options := config.LoadOptions{
		Region:                 s.region,
		SharedConfigFiles:      []string{configPath(s.env)},
		SharedCredentialsFiles: []string{credentialsPath(s.env)},
		DefaultsModeOptions:    config.DefaultsModeOptions{Mode: aws.DefaultsModeLegacy}, // auto would ask the instance where it is
		Logger:                 logging.Nop{},
	}
	if _, exists := s.files.profile(s.profile); exists {
		options.SharedConfigProfile = s.profile
	}
	if s.asking != nil {
		client = client.WithDialerOptions(func(d *net.Dialer) { d.Resolver = s.asking.resolver })
		options.RetryMaxAttempts = 2 // a verdict can do without the answer
	}
	options.HTTPClient = client
	if bundle := cmp.Or(s.setting("ca_bundle"), s.env.Get("REQUESTS_CA_BUNDLE")); bundle != "" {
		pem, err := os.ReadFile(underHome(s.env, bundle))
		if err != nil {
			return fmt.Errorf("cannot read the CA bundle for AWS: %w", err)
		}
		options.CustomCABundle = bytes.NewReader(pem)
	}
	base := func(o *config.LoadOptions) error {
		*o = options
		return nil
	}
	var err error
	if s.config, err = config.LoadDefaultConfig(ctx, slices.Insert(more, 0, base)...); err != nil {
		return s.unreadable(err)
	}
	return nil
}

// loadProfile has the SDK follow the profile to its keys.
func (s *session) loadProfile(ctx context.Context, more ...func(*config.LoadOptions) error) error {
	// The SDK makes the clients of its chain before it has read AWS_ENDPOINT_URL.
	endpoint := s.commonEndpoint()
	forSTS := func(o *sts.Options) { o.BaseEndpoint = cmp.Or(o.BaseEndpoint, endpoint) }
	// firstKeys takes the place of the SDK's source for the first role, which is the first that it sets up.
	firstKeys := s.keysForFirstRole()
	role := func(o *stscreds.AssumeRoleOptions) {
		o.RoleSessionName = sessionName(o.RoleSessionName)
		if o.SerialNumber != nil {
			s.needsMFA = true
			o.TokenProvider = func() (string, error) { return askMFA(*o.SerialNumber) }
		}
		if client, ok := o.Client.(*sts.Client); ok {
			options := client.Options()
			if firstKeys != nil {
				options.Credentials, firstKeys = firstKeys, nil
			}
			o.Client = sts.New(options, forSTS)
		}
	}
	webIdentity := func(o *stscreds.WebIdentityRoleOptions) {
		o.RoleSessionName = sessionName(o.RoleSessionName)
		if client, ok := o.Client.(*sts.Client); ok {
			o.Client = sts.New(client.Options(), forSTS)
		}
	}
	portal := func(o *ssocreds.Options) {
		if client, ok := o.Client.(*sso.Client); ok {
			o.Client = sso.New(client.Options(), func(o *sso.Options) { o.BaseEndpoint = cmp.Or(o.BaseEndpoint, endpoint) })
		}
	}
	renewal := func(o *ssocreds.SSOTokenProviderOptions) {
		if client, ok := o.Client.(*ssooidc.Client); ok {
			o.Client = ssooidc.New(client.Options(), func(o *ssooidc.Options) { o.BaseEndpoint = cmp.Or(o.BaseEndpoint, endpoint) })
		}
	}
	more = append(more, config.WithAssumeRoleCredentialOptions(role), config.WithWebIdentityRoleCredentialOptions(webIdentity),
		config.WithSSOProviderOptions(portal), config.WithSSOTokenProviderOptions(renewal))
	if err := s.load(ctx, more...); err != nil {
		return err
	}
	for _, loaded := range s.config.ConfigSources {
		if profile, ok := loaded.(config.SharedConfig); ok {
			return s.agree(&profile)
		}
	}
	return errors.New("the AWS SDK did not say which profile it read")
}

// keysForFirstRole finds the profile's origin, and returns its keys if they are not the SDK's to get.
func (s *session) keysForFirstRole() aws.CredentialsProvider {
	chain := s.files.chain(s.profile)
	s.origin = chain[len(chain)-1]
	origin, _ := s.files.profile(s.origin)
	switch method := s.files.cliSource(s.origin, len(chain) > 1).method; {
	case method == byProcess:
		s.runsProcess = true
		return s.process(s.origin)
	case method == byRole && origin["credential_source"] == "Environment":
		return aws.CredentialsProviderFunc(s.environmentKeys)
	}
	return nil
}

// loadWebIdentity takes each setting from its variable or else the profile. The SDK takes all from one.
func (s *session) loadWebIdentity(ctx context.Context) error {
	arn := s.setting("role_arn")
	if arn == "" {
		return errors.New("the web identity token has no role; set role_arn or AWS_ROLE_ARN")
	}
	if err := s.load(ctx, config.WithCredentialsProvider(aws.AnonymousCredentials{})); err != nil {
		return err
	}
	file := stscreds.IdentityTokenFile(s.setting("web_identity_token_file"))
	role := stscreds.NewWebIdentityRoleProvider(sts.NewFromConfig(s.config), arn, file, func(o *stscreds.WebIdentityRoleOptions) {
		o.RoleSessionName = sessionName(s.setting("role_session_name"))
	})
	s.config.Credentials = aws.NewCredentialsCache(role)
	return nil
}

// sessionName falls back on the CLI's name, since the session's name is part of who signs.
func sessionName(name string) string {
	return cmp.Or(name, fmt.Sprintf("botocore-session-%d", time.Now().Unix()))
}

// commonEndpoint returns the URL that the user has set for all services, or nil.
func (s setup) commonEndpoint() *string {
	url := s.setting("endpoint_url")
	if url == "" || strings.EqualFold(s.setting("ignore_configured_endpoint_urls"), "true") {
		return nil
	}
	return &url
}

// keys gets the session's keys. Its errors quote no secret.
func (s session) keys(ctx context.Context) (aws.Credentials, error) {
	if s.asking != nil && (s.needsMFA || s.runsProcess && !s.asking.mayRun) {
		return aws.Credentials{}, errMayPrompt
	}
	if !s.needsMFA && !s.runsProcess { // a person may take their time
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, awsDeadline)
		defer cancel()
	}
	keys, err := s.config.Credentials.Retrieve(ctx)
	if err != nil {
		return keys, s.explain(err)
	}
	return keys, nil
}
