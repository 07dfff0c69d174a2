package eks

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/smithy-go"
	smithyhttp "github.com/aws/smithy-go/transport/http"

	"kguard/internal/escape"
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
	if keys, ok := r.kept(s.env, r.loginAt(s.env)); ok {
		return keys, nil
	}
	ctx, cancel := context.WithTimeout(ctx, awsPatience)
	defer cancel()
	keys, err := r.ask(ctx, s)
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
	case errors.Is(err, errNoLogin):
		return keys, fmt.Errorf("the SSO login of the AWS profile %q is missing or has expired; run %s", r.profile, awsCommand(r.profile, "sso", "login"))
	}
	return keys, err
}

func (r ssoRole) ask(ctx context.Context, s awsSetup) (aws.Credentials, error) {
	token, err := r.accessToken(ctx, s)
	if err != nil {
		return aws.Credentials{}, err
	}
	var reply struct {
		RoleCredentials struct {
			AccessKeyID, SecretAccessKey, SessionToken string
			Expiration                                 int64
		}
	}
	err = call(ctx, s, request{
		service: ssoService, region: r.region, header: http.Header{"X-Amz-Sso_bearer_token": {token}},
		path: "federation/credentials?" + url.Values{"account_id": {r.account}, "role_name": {r.role}}.Encode(),
	}, &reply)
	c := reply.RoleCredentials
	keys := aws.Credentials{
		AccessKeyID: c.AccessKeyID, SecretAccessKey: c.SecretAccessKey, SessionToken: c.SessionToken,
		CanExpire: true, Expires: time.UnixMilli(c.Expiration),
	}
	if err == nil && !keys.HasKeys() {
		err = errors.New("AWS SSO answered without keys; check AWS_ENDPOINT_URL and any proxy")
	}
	return keys, err
}
