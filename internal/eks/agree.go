package eks

import (
	"cmp"
	"fmt"
	"os"
	"slices"

	"github.com/aws/aws-sdk-go-v2/config"
)

// The SDK and the AWS CLI read the AWS files in different dialects, and prefer different ways
// where a profile offers two. So what each would do is compared, and nothing signs if they differ.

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
	settings []string
}

// cliSource returns what the AWS CLI does for a profile. forRole is set where it is another's source_profile.
func (f awsFiles) cliSource(name string, forRole bool) source {
	p, _ := f.profile(name)
	keys := func(file section) source {
		return source{byKeys, []string{file["aws_access_key_id"], cmp.Or(file["aws_security_token"], file["aws_session_token"])}}
	}
	switch {
	case p.has("web_identity_token_file"):
		return source{byWebIdentity, []string{p["role_arn"], p["role_session_name"], p["web_identity_token_file"]}}
	case p.has("role_arn") && (!forRole || !p.has("aws_access_key_id")):
		return source{byRole, []string{p["role_arn"], p["role_session_name"], p["source_profile"], p["credential_source"]}}
	case p.has("sso_role_name", "sso_account_id"):
		return source{bySSO, []string{p["sso_account_id"], p["sso_role_name"], p["sso_session"], p["sso_start_url"]}}
	case f.credentials[name].has("aws_access_key_id"):
		return keys(f.credentials[name])
	case p.has("login_session"):
		return source{byLogin, []string{p["login_session"]}}
	case p.has("credential_process"):
		return source{byProcess, nil}
	case p.has("aws_access_key_id"):
		return keys(p)
	}
	return source{}
}

// sdkSource returns what the SDK does for a profile.
func sdkSource(p *config.SharedConfig) source {
	hasKeys := p.Credentials.HasKeys()
	switch {
	case p.Source != nil || p.CredentialSource != "" && !hasKeys:
		return source{byRole, []string{p.RoleARN, p.RoleSessionName, p.SourceProfileName, p.CredentialSource}}
	case p.WebIdentityTokenFile != "" && !hasKeys:
		return source{byWebIdentity, []string{p.RoleARN, p.RoleSessionName, p.WebIdentityTokenFile}}
	case p.RoleARN != "":
		return source{byRole, nil} // with the profile's own keys, which the CLI never does
	case hasKeys:
		return source{byKeys, []string{p.Credentials.AccessKeyID, p.Credentials.SessionToken}}
	case p.SSOSessionName+p.SSOStartURL+p.SSORegion+p.SSOAccountID+p.SSORoleName != "":
		return source{bySSO, []string{p.SSOAccountID, p.SSORoleName, p.SSOSessionName, p.SSOStartURL}}
	case p.LoginSession != "":
		return source{byLogin, []string{p.LoginSession}}
	case p.CredentialProcess != "":
		return source{byProcess, nil}
	}
	return source{}
}

// agree fails unless the AWS CLI would take the same steps as the SDK does for a profile and its sources.
func (s setup) agree(profile *config.SharedConfig) error {
	for p := profile; p != nil; p = p.Source {
		name := cmp.Or(p.Profile, s.profile)
		cli, sdk := s.files.cliSource(name, p != profile), sdkSource(p)
		switch {
		case cli.method != sdk.method || !slices.Equal(cli.settings, sdk.settings):
			return differs(name, "it offers two ways to sign in, or its file has quotes, a comment after a value, [DEFAULT] or a byte order mark")
		case cli.method == byHost && s.hasLegacyKeys():
			return differs(name, "its keys are in a boto file, AWS_CREDENTIAL_FILE or AWS_ACCESS_KEY")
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

func differs(profile, why string) error {
	return fmt.Errorf("kguard cannot sign with the AWS profile %q as the AWS CLI does (%s); to go back to the AWS CLI, run kguard uninstall and then kguard install", profile, why)
}
