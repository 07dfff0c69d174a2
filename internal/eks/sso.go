package eks

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/credentials/logincreds"
	"github.com/aws/aws-sdk-go-v2/credentials/ssocreds"
	"github.com/aws/aws-sdk-go-v2/service/signin"
	"github.com/aws/aws-sdk-go-v2/service/sso"
	"github.com/aws/aws-sdk-go-v2/service/ssooidc"
	"github.com/aws/smithy-go"
	smithyhttp "github.com/aws/smithy-go/transport/http"

	"kguard/internal/escape"
	"kguard/internal/process"
)

// ssoRole is reached with the login that `aws sso login` saved.
type ssoRole struct {
	profile, session, startURL, region, account, role string
	// isSource is set where it is another profile's source_profile.
	isSource bool
}

func (s awsSetup) ssoOf(name string, p section) (ssoRole, error) {
	session, exists := s.files.ssoSessions[p["sso_session"]]
	fault := func(what string) error {
		return fmt.Errorf("the AWS profile %q %s; run %s", name, what, awsCommand(name, "configure", "sso"))
	}
	if p.has("sso_session") && !exists {
		return ssoRole{}, fault("names an sso-session that does not exist")
	}
	for _, key := range []string{"sso_start_url", "sso_region", "sso_account_id", "sso_role_name"} {
		if p.has(key) && session.has(key) && p[key] != session[key] {
			return ssoRole{}, fault("and its sso-session differ in " + key)
		}
		if p[key] = cmp.Or(p[key], session[key]); p[key] == "" {
			return ssoRole{}, fault("lacks " + key)
		}
	}
	return ssoRole{
		profile: name, session: p["sso_session"], startURL: p["sso_start_url"],
		region: p["sso_region"], account: p["sso_account_id"], role: p["sso_role_name"], isSource: name != s.profile,
	}, nil
}

func (r ssoRole) keys(ctx context.Context, s awsSetup) (aws.Credentials, error) {
	portal, err := s.client("sso", r.region)
	if err != nil {
		return aws.Credentials{}, err
	}
	login, err := ssocreds.StandardCachedTokenFilepath(cmp.Or(r.session, r.startURL))
	if err != nil {
		return aws.Credentials{}, fmt.Errorf("cannot find the SSO login: %w", err)
	}
	if keys, ok := r.kept(s.env, login); ok {
		return keys, nil
	}
	provider := ssocreds.New(sso.NewFromConfig(portal), r.account, r.role, r.startURL, func(o *ssocreds.Options) {
		o.CachedTokenFilepath = login
		if r.session != "" {
			oidc := portal
			oidc.BaseEndpoint = s.endpoint("sso_oidc")
			o.SSOTokenProvider = ssocreds.NewSSOTokenProvider(ssooidc.NewFromConfig(oidc), login)
		}
	})
	ctx, cancel := context.WithTimeout(ctx, awsPatience)
	defer cancel()
	keys, err := provider.Retrieve(ctx)
	answer, answered := errors.AsType[smithy.APIError](err)
	switch {
	case err == nil:
		if s.asking == nil { // a question writes nothing
			r.keep(s.env, keys)
		}
		return keys, nil
	case ctx.Err() != nil || errors.As(err, new(*smithyhttp.RequestSendError)):
		return keys, explained{fmt.Sprintf("cannot reach AWS SSO (%s); check the network and try again", cause(err)), err}
	case answered:
		return keys, explained{fmt.Sprintf("AWS SSO refused the profile %q (%s); check its account and role, or run %s",
			r.profile, escape.Line(answer.ErrorCode()), awsCommand(r.profile, "sso", "login")), err}
	}
	return keys, fmt.Errorf("the SSO login of the AWS profile %q is missing or has expired; run %s", r.profile, awsCommand(r.profile, "sso", "login"))
}

// consoleLogin is a session that `aws login` saved.
type consoleLogin string

func (l consoleLogin) keys(ctx context.Context, s awsSetup) (aws.Credentials, error) {
	cfg, cfgErr := s.client("signin", s.region)
	saved, err := logincreds.StandardCachedTokenFilepath(string(l), loginCache(s.env))
	if err := cmp.Or(cfgErr, err); err != nil {
		return aws.Credentials{}, err
	}
	return logincreds.New(signin.NewFromConfig(cfg), saved, func(o *logincreds.Options) { o.RestrictPermissions = true }).Retrieve(ctx)
}

func loginCache(env process.Env) string {
	return awsPath(env, "AWS_LOGIN_CACHE_DIRECTORY", "~/.aws/login/cache")
}
