package eks

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
)

// keySource is one way of getting AWS keys. Making one runs nothing and asks no one.
type keySource interface {
	keys(context.Context, awsSetup) (aws.Credentials, error)
}

// chooseSource says where the keys come from, in the AWS CLI's order. The SDK's
// order differs, and would sign as someone else where a profile offers two ways.
func (s awsSetup) chooseSource() (keySource, error) {
	if !s.explicit && s.env.Get("AWS_ACCESS_KEY_ID") != "" {
		return s.environmentKeys()
	}
	if assumesRole(s.settings) {
		return s.roleOf(s.profile, nil)
	}
	if source, err := s.ownSource(s.profile, !s.explicit); source != nil || err != nil {
		return source, err
	}
	if s.hasLegacyKeys() {
		return nil, errors.New("kguard does not read keys from a boto file or AWS_CREDENTIAL_FILE; move them to ~/.aws/credentials")
	}
	if inContainer(s.env) {
		return s.container()
	}
	return instanceRole{}, nil
}

func assumesRole(profile section) bool {
	return profile.has("role_arn") && !profile.has("web_identity_token_file")
}

// roleOf follows a profile's role back to its source. via is the profiles that led here.
func (s awsSetup) roleOf(name string, via []string) (keySource, error) {
	p, _ := s.files.profile(name)
	r := role{arn: p["role_arn"], session: p["role_session_name"], externalID: p["external_id"], mfaSerial: p["mfa_serial"]}
	if seconds, err := strconv.ParseInt(p["duration_seconds"], 10, 32); err == nil {
		r.seconds = new(int32(seconds))
	}
	var err error
	switch from := p["credential_source"]; {
	case p.has("source_profile") == p.has("credential_source"):
		err = fmt.Errorf("the AWS profile %q has a role_arn; give it either source_profile or credential_source", name)
	case p.has("source_profile"):
		r.from, err = s.sourceProfile(p["source_profile"], append(via, name))
	case strings.EqualFold(from, "Environment"):
		r.from, err = s.environmentKeys()
	case strings.EqualFold(from, "EcsContainer"):
		r.from, err = s.container()
	case strings.EqualFold(from, "Ec2InstanceMetadata"):
		r.from = instanceRole{}
	default:
		err = fmt.Errorf("the credential_source of the AWS profile %q must be Environment, EcsContainer or Ec2InstanceMetadata", name)
	}
	return r, err
}

func (s awsSetup) sourceProfile(name string, via []string) (keySource, error) {
	p, exists := s.files.profile(name)
	hasKeys, parent := p.has("aws_access_key_id", "aws_secret_access_key"), via[len(via)-1]
	switch {
	case !exists:
		return nil, fmt.Errorf("the source_profile %q of the AWS profile %q does not exist; see aws configure list-profiles", name, parent)
	case slices.Contains(via, name) && (name != parent || !hasKeys):
		return nil, fmt.Errorf("the source_profile of the AWS profile %q leads in a circle; point it at a profile with credentials", parent)
	case assumesRole(p) && !hasKeys:
		return s.roleOf(name, via)
	}
	source, err := s.ownSource(name, false)
	if source == nil && err == nil {
		err = fmt.Errorf("the source_profile %q has no credentials; run %s", name, awsCommand(name, "configure"))
	}
	return source, err
}

// ownSource returns a profile's source apart from any role that it assumes, or nil if it has none.
func (s awsSetup) ownSource(name string, withEnv bool) (keySource, error) {
	p, _ := s.files.profile(name)
	setting := func(variable, key string) string {
		if value, set := s.env.Lookup(variable); set && withEnv {
			return value
		}
		return p[key]
	}
	web := webIdentity{
		tokenFile: setting("AWS_WEB_IDENTITY_TOKEN_FILE", "web_identity_token_file"),
		arn:       setting("AWS_ROLE_ARN", "role_arn"), session: setting("AWS_ROLE_SESSION_NAME", "role_session_name"),
	}
	switch {
	case web.tokenFile != "" && web.arn == "":
		return nil, errors.New("the web identity token has no role; set role_arn or AWS_ROLE_ARN")
	case web.tokenFile != "":
		return web, nil
	case p.has("sso_role_name", "sso_account_id"):
		return s.ssoOf(name, p)
	case s.files.credentials[name].has("aws_access_key_id"):
		return profileKeys(name, s.files.credentials[name])
	case p.has("login_session") && s.asking != nil:
		return consoleLogin(p["login_session"]), nil
	case p.has("login_session"):
		return nil, fmt.Errorf("the AWS profile %q uses aws login, which kguard cannot sign with; to go back to the AWS CLI, run kguard uninstall and then kguard install", name)
	case p.has("credential_process"):
		return credentialProcess{profile: name, line: p["credential_process"]}, nil
	case s.files.config[name].has("aws_access_key_id"):
		return profileKeys(name, s.files.config[name])
	}
	return nil, nil
}

func (s awsSetup) hasLegacyKeys() bool {
	paths := []string{"/etc/boto.cfg", underHome(s.env, "~/.boto")}
	if _, set := s.env.Lookup("BOTO_CONFIG"); set {
		paths = []string{awsPath(s.env, "BOTO_CONFIG", "")}
	}
	return s.env.Get("AWS_CREDENTIAL_FILE") != "" || slices.ContainsFunc(paths, func(path string) bool {
		sections, _ := readINI(os.ReadFile, path) // one that does not parse gives the CLI no keys either
		return slices.ContainsFunc(sections, func(s namedSection) bool { return s.name == "Credentials" && s.has("aws_access_key_id") })
	})
}

// fixedKeys are written out in a file or the environment.
type fixedKeys aws.Credentials

func (k fixedKeys) keys(context.Context, awsSetup) (aws.Credentials, error) {
	switch {
	case k.AccessKeyID == "" || k.SecretAccessKey == "":
		return aws.Credentials{}, fmt.Errorf("%s lacks the access key ID or the secret access key; set both", k.Source)
	case k.CanExpire && !time.Now().Before(k.Expires):
		return aws.Credentials{}, fmt.Errorf("the AWS keys in %s have expired; get new ones", k.Source)
	}
	return aws.Credentials(k), nil
}

func profileKeys(name string, p section) (keySource, error) {
	if p["aws_access_key_id"] == "" || p["aws_secret_access_key"] == "" {
		return nil, fmt.Errorf("the AWS profile %q has only half of its keys; run %s", name, awsCommand(name, "configure"))
	}
	return fixedKeys{
		AccessKeyID: p["aws_access_key_id"], SecretAccessKey: p["aws_secret_access_key"],
		SessionToken: cmp.Or(p["aws_security_token"], p["aws_session_token"]),
	}, nil
}

func (s awsSetup) environmentKeys() (keySource, error) {
	k := fixedKeys{
		Source:      "the environment",
		AccessKeyID: s.env.Get("AWS_ACCESS_KEY_ID"), SecretAccessKey: s.env.Get("AWS_SECRET_ACCESS_KEY"),
		SessionToken: cmp.Or(s.env.Get("AWS_SECURITY_TOKEN"), s.env.Get("AWS_SESSION_TOKEN")),
	}
	if text := s.env.Get("AWS_CREDENTIAL_EXPIRATION"); text != "" {
		if k.Expires, k.CanExpire = parseExpiry(text); !k.CanExpire {
			return nil, errors.New("AWS_CREDENTIAL_EXPIRATION is not a time; write it as 2006-01-02T15:04:05Z")
		}
	}
	return k, nil
}

// parseExpiry reads the forms of ISO 8601 that tools write.
func parseExpiry(text string) (time.Time, bool) {
	for _, layout := range []string{time.RFC3339, "2006-01-02T15:04:05Z0700", "2006-01-02T15:04:05UTC"} {
		if t, err := time.Parse(layout, strings.Replace(text, " ", "T", 1)); err == nil {
			return t, true
		}
	}
	return time.Time{}, false
}
