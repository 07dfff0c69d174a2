package eks

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"os"
	"regexp"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/config"

	"kguard/internal/escape"
)

// The SDK and the AWS CLI read the AWS files in different dialects, and prefer different ways
// where a profile offers two. So what each would do is compared, and the SDK signs nothing if they differ.

// ErrDiffers is in the error about a profile that only the AWS CLI can sign with.
var ErrDiffers = errors.New("the AWS SDK does not read it as the AWS CLI does")

// method is how a profile gets its keys.
type method int

const (
	byHost method = iota // the profile offers nothing, which leaves the container or the instance
	byRole
	byWebIdentity
	bySSO
	byKeys
	byLogin
	byProcess
)

// source is a method with the settings that say who it signs as.
type source struct {
	method   method
	settings section
}

// cliSource returns what the AWS CLI does for a profile. forRole is set where it is another's source_profile.
func (f awsFiles) cliSource(name string, forRole bool) source {
	p, _ := f.profile(name)
	by := func(m method, keys ...string) source {
		s := source{m, section{}}
		for _, key := range keys {
			s.settings[key] = p[key]
		}
		return s
	}
	keys := func(file section) source {
		return keysSource(file["aws_access_key_id"], cmp.Or(file["aws_security_token"], file["aws_session_token"]))
	}
	switch {
	case p.has("web_identity_token_file"):
		return by(byWebIdentity, "role_arn", "role_session_name", "web_identity_token_file")
	case p.has("role_arn") && (!forRole || !p.has("aws_access_key_id")):
		return by(byRole, "role_arn", "role_session_name", "source_profile", "credential_source", "external_id", "mfa_serial", "duration_seconds")
	case p.has("sso_role_name", "sso_account_id"):
		return by(bySSO, "sso_account_id", "sso_role_name", "sso_session", "sso_start_url")
	case f.credentials[name].has("aws_access_key_id"):
		return keys(f.credentials[name])
	case p.has("login_session"):
		return by(byLogin, "login_session")
	case p.has("credential_process"):
		return processSource()
	case p.has("aws_access_key_id"):
		return keys(p)
	}
	return source{}
}

func keysSource(id, token string) source {
	return source{byKeys, section{"aws_access_key_id": id, "aws_session_token": token}}
}

// processSource leaves the command out, since kguard runs the one that the CLI would.
func processSource() source { return source{byProcess, section{"credential_process": "any"}} }

// sdkSource returns what the SDK does for a profile.
func sdkSource(p *config.SharedConfig) source {
	hasKeys := p.Credentials.HasKeys()
	switch {
	case p.Source != nil || p.CredentialSource != "" && !hasKeys:
		role := section{
			"role_arn": p.RoleARN, "role_session_name": p.RoleSessionName, "external_id": p.ExternalID, "mfa_serial": p.MFASerial,
			"source_profile": p.SourceProfileName, "credential_source": p.CredentialSource,
		}
		if p.RoleDurationSeconds != nil {
			role["duration_seconds"] = fmt.Sprint(p.RoleDurationSeconds.Seconds())
		}
		return source{byRole, role}
	case p.WebIdentityTokenFile != "" && !hasKeys:
		return source{byWebIdentity, section{"role_arn": p.RoleARN, "role_session_name": p.RoleSessionName, "web_identity_token_file": p.WebIdentityTokenFile}}
	case p.RoleARN != "":
		return source{byRole, nil} // with the profile's own keys, which the CLI never does
	case hasKeys:
		return keysSource(p.Credentials.AccessKeyID, p.Credentials.SessionToken)
	case p.SSOSessionName+p.SSOStartURL+p.SSORegion+p.SSOAccountID+p.SSORoleName != "":
		return source{bySSO, section{
			"sso_account_id": p.SSOAccountID, "sso_role_name": p.SSORoleName, "sso_session": p.SSOSessionName, "sso_start_url": p.SSOStartURL,
		}}
	case p.LoginSession != "":
		return source{byLogin, section{"login_session": p.LoginSession}}
	case p.CredentialProcess != "":
		return processSource()
	}
	return source{}
}

// agree fails unless the AWS CLI would take the same steps as the SDK does for a profile and its sources.
func (s setup) agree(profile *config.SharedConfig) error {
	for p := profile; p != nil; p = p.Source {
		name := cmp.Or(p.Profile, s.profile)
		cli, sdk := s.files.cliSource(name, p != profile), sdkSource(p)
		keys := slices.Concat(slices.Collect(maps.Keys(cli.settings)), slices.Collect(maps.Keys(sdk.settings)))
		keys = slices.DeleteFunc(keys, func(key string) bool { return cli.settings[key] == sdk.settings[key] })
		switch {
		case cli.method != sdk.method || len(keys) > 0:
			return s.differs(name, keys...)
		case cli.method == byHost && s.hasLegacyKeys():
			return s.differs(name, "the keys in a boto file, AWS_CREDENTIAL_FILE or AWS_ACCESS_KEY")
		}
	}
	return nil
}

// hasLegacyKeys reports whether there are keys that only one of the two would find.
func (s setup) hasLegacyKeys() bool {
	if s.env.Get("AWS_CREDENTIAL_FILE") != "" || s.env.Get("AWS_ACCESS_KEY") != "" {
		return true
	}
	for _, path := range []string{awsPath(s.env, "BOTO_CONFIG", "/etc/boto.cfg"), awsPath(s.env, "BOTO_CONFIG", "~/.boto")} {
		sections, _ := readINI(os.ReadFile, path) // one that does not parse gives the CLI no keys either
		if slices.ContainsFunc(sections, func(s namedSection) bool { return s.has("aws_access_key_id") }) {
			return true
		}
	}
	return false
}

// unreadable stands for the SDK's own error, which quotes values. It keeps the settings that the error speaks of.
func (s setup) unreadable(err error) error {
	if errors.As(err, new(config.SharedConfigAssumeRoleError)) {
		return s.differs(s.profile, "source_profile")
	}
	if lack := regexp.MustCompile(`partial credentials|missing required configuration: [a-z_, ]+`).FindString(err.Error()); lack != "" {
		return s.differs(s.profile, "its "+lack)
	}
	said := strings.ReplaceAll(strings.ToLower(err.Error()), " ", "_")
	names := slices.Collect(maps.Keys(s.settings))
	for _, variable := range s.env {
		if name, _, _ := strings.Cut(variable, "="); strings.HasPrefix(name, "AWS_") && name != "AWS_PROFILE" {
			names = append(names, name)
		}
	}
	return s.differs(s.profile, slices.DeleteFunc(names, func(name string) bool {
		return !strings.Contains(said, strings.ToLower(strings.TrimPrefix(name, "AWS_")))
	})...)
}

func (s setup) differs(profile string, settings ...string) error {
	var files []string
	if s.files.config[profile] != nil || s.files.credentials[profile] == nil {
		files = append(files, configPath(s.env))
	}
	if s.files.credentials[profile] != nil {
		files = append(files, credentialsPath(s.env))
	}
	slices.Sort(settings)
	see := cmp.Or(strings.Join(slices.Compact(settings), ", "), "its heading")
	return fmt.Errorf("kguard cannot sign with the AWS profile %q in %s: %w (see %s)",
		profile, escape.Line(strings.Join(files, " and ")), ErrDiffers, escape.Line(see))
}
