//go:build e2e

package e2e

import (
	"crypto/sha1"
	"encoding/base64"
	"fmt"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"testing"

	"kguard/e2e/lab"
	"kguard/e2e/standin"
)

var (
	printedToken = regexp.MustCompile(`k8s-aws-v1\.([\w-]+)`)
	sessionClock = regexp.MustCompile(`botocore-session-\d{10}`)
)

func TestAPIServerAcceptsTheNativeTokenOfItsOwnClusterOnly(t *testing.T) {
	s := theLab.Scenario(t)
	token := func(cluster string) string {
		return printedToken.FindString(s.Run("kguard", "token", "--cluster-name", cluster).Succeeds().Output())
	}
	s.Run("kubectl", "--context", "dev", "--token", token("dev"), "create", "configmap", "native").Succeeds()
	s.Run("kubectl", "--context", "prod", "--token", token("dev"), "create", "configmap", "stray").Fails().Says("Unauthorized")
	s.Run("kubectl", "--context", "prod", "--token", token("prod"), "auth", "whoami").Succeeds().Says(":user/lab")
	s.Dev.HasConfigMaps("native")
	s.Prod.IsEmpty()
}

// Each profile has its own role, since the CLI reuses a role's session whoever assumed it.
const nativeConfig = `[default]
region = us-west-2
[profile a]
region = eu-west-1
[profile role]
role_arn = arn:aws:iam::1:role/r
source_profile = a
[profile chain]
role_arn = arn:aws:iam::1:role/second
role_session_name = me
source_profile = role
[profile keys-and-role]
role_arn = arn:aws:iam::1:role/own
source_profile = b
[profile via-keys-and-role]
role_arn = arn:aws:iam::1:role/via
source_profile = keys-and-role
[profile from-env]
role_arn = arn:aws:iam::1:role/env
credential_source = Environment
[profile keys-and-process]
credential_process = cat process.json
[profile config-keys-and-process]
credential_process = cat process.json
%s
[profile 'quoted']
credential_process = cat 'process #1.json'
[profile role-and-process]
role_arn = arn:aws:iam::1:role/first
source_profile = a
credential_process = cat process.json
[profile sso]
sso_session = corp
sso_account_id = 1
sso_role_name = Admin
[sso-session corp]
sso_start_url = https://corp.example/start
sso_region = us-east-1
`

// furnishProfiles gives the machine many ways to sign, and returns the variables that hold more.
func furnishProfiles(s *lab.Scenario, aws *standin.AWS) (envKeys, envWeb string) {
	keys := func(name, format string) string {
		user := aws.AddUser("1", name)
		return fmt.Sprintf(format, user.AccessKeyID, user.SecretAccessKey)
	}
	const ini = "aws_access_key_id = %s\naws_secret_access_key = %s\n"
	var credentials strings.Builder
	for _, name := range []string{"default", "a", "b", "keys-and-role", "keys-and-process", "sso"} {
		credentials.WriteString("[" + name + "]\n" + keys(name, ini))
	}
	s.Write(".aws/credentials", credentials.String())
	s.Write(".aws/config", fmt.Sprintf(nativeConfig, keys("config", ini)))
	s.Write("process.json", keys("process", `{"Version": 1, "AccessKeyId": %q, "SecretAccessKey": %q}`))
	s.Write("process #1.json", keys("hash", `{"Version": 1, "AccessKeyId": %q, "SecretAccessKey": %q}`))
	s.Write("web-token", aws.AddLogin("pod"))
	s.Write(fmt.Sprintf(".aws/sso/cache/%x.json", sha1.Sum([]byte("corp"))),
		fmt.Sprintf(`{"accessToken": %q, "expiresAt": "2099-01-01T00:00:00Z"}`, aws.AddLogin("ann")))
	s.Setenv("AWS_ENDPOINT_URL", aws.URL())
	return keys("env", "AWS_ACCESS_KEY_ID=%s AWS_SECRET_ACCESS_KEY=%s "), "AWS_WEB_IDENTITY_TOKEN_FILE=web-token AWS_ROLE_ARN=arn:aws:iam::1:role/web "
}

func TestNativeTokenIsSignedAsTheAWSCLISignsIt(t *testing.T) {
	s := theLab.Scenario(t)
	aws := standin.NewAWS()
	t.Cleanup(aws.Close)
	keys, web := furnishProfiles(s, aws)
	// Static keys call no one, so these cases can name the real hosts.
	const realHosts, region = "AWS_IGNORE_CONFIGURED_ENDPOINT_URLS=true ", "AWS_REGION=us-east-2 "

	signer := func(env string, command []string) string {
		found := printedToken.FindStringSubmatch(s.Run(slices.Concat(strings.Fields(env), command)...).Output())
		if found == nil {
			return "no token"
		}
		who, err := aws.VerifyToken(found[0], "c")
		raw, _ := base64.RawURLEncoding.DecodeString(found[1]) // VerifyToken has decoded and parsed it
		if err != nil {
			return err.Error()
		}
		u, _ := url.Parse(string(raw))
		return sessionClock.ReplaceAllString(fmt.Sprintf("%s by %s in %s at %s://%s%s for %s", who.ARN, who.By,
			strings.Split(u.Query().Get("X-Amz-Credential"), "/")[2], u.Scheme, u.Host, u.Path, u.Query().Get("X-Amz-Expires")), "botocore-session-T")
	}
	for _, c := range []struct{ env, options, want string }{
		{realHosts + "AWS_DEFAULT_PROFILE=a", "", "user/a by  in eu-west-1 at https://sts.eu-west-1.amazonaws.com/"},
		{realHosts + "AWS_DEFAULT_PROFILE=a AWS_PROFILE=b AWS_DEFAULT_REGION=cn-north-1", "", "user/b by  in cn-north-1 at https://sts.cn-north-1.amazonaws.com.cn/"},
		{realHosts + keys + "AWS_PROFILE=a AWS_USE_FIPS_ENDPOINT=true", "--region us-gov-west-1", "user/env by  in us-gov-west-1 at https://sts.us-gov-west-1.amazonaws.com/"},
		{realHosts + keys + region + "AWS_DEFAULT_REGION=eu-north-1 AWS_USE_DUALSTACK_ENDPOINT=true", "--profile a", "user/a by  in us-east-2 at https://sts.us-east-2.api.aws/"},
		{realHosts + "AWS_USE_FIPS_ENDPOINT=true", "--region us-east-1", "https://sts-fips.us-east-1.amazonaws.com/"},
		{realHosts + "AWS_STS_REGIONAL_ENDPOINTS=legacy", "--region us-east-1", "https://sts.us-east-1.amazonaws.com/"},
		{realHosts, "--region eusc-de-east-1", "in eusc-de-east-1 at https://sts.eusc-de-east-1.amazonaws.eu/"},
		{realHosts, "--region us-iso-east-1", "in us-iso-east-1 at https://sts.us-iso-east-1.c2s.ic.gov/"},
		{realHosts, "--region aws-global", "in us-east-1 at https://sts.amazonaws.com/"},
		{keys + region + "AWS_PROFILE=missing", "", "no token"},
		{region + "AWS_PROFILE=", "", "no token"},
		{region, "--profile role --role-arn arn:aws:iam::1:role/x", "role/x/EKSGetTokenAuth by arn:aws:sts::1:assumed-role/r/botocore-session-T"},
		{region + web + "AWS_PROFILE=chain", "", "role/second/me by arn:aws:sts::1:assumed-role/r/botocore-session-T"},
		{region, "--profile keys-and-role", "role/own/botocore-session-T by arn:aws:iam::1:user/b"},
		{region + keys, "--profile from-env", "role/env/botocore-session-T by arn:aws:iam::1:user/env"},
		{region, "--profile keys-and-process", "user/keys-and-process"},
		{region, "--profile config-keys-and-process", "user/process"},
		{region, "--profile sso", "AWSReservedSSO_Admin/ann"},
		{web + "AWS_PROFILE=a", "", "role/web/botocore-session-T by pod"},
		{web, "--profile a", "user/a"},
		// The SDK would take another way with these, so kguard runs the CLI.
		{region, "--profile via-keys-and-role", "role/via/botocore-session-T by arn:aws:iam::1:user/keys-and-role"},
		{region, "--profile quoted", "user/hash"},
		{region, "--profile role-and-process", "role/first/botocore-session-T by arn:aws:iam::1:user/a"},
		{region + keys + "AWS_PROFILE=role-and-process", "", "user/env"},
	} {
		options := strings.Fields("--cluster-name c " + c.options)
		cli := signer(c.env, slices.Concat([]string{"aws", "eks", "get-token"}, options))
		native := signer(c.env, slices.Concat([]string{"kguard", "token"}, options))
		if native != cli || !strings.Contains(cli, c.want) {
			t.Errorf("%s %s, want %s:\nthe CLI: %s\nkguard:  %s", c.env, c.options, c.want, cli, native)
		}
	}

}

func TestEachProjectSignsAsItselfThroughMise(t *testing.T) {
	s := theLab.Scenario(t)
	aws := standin.NewAWS()
	t.Cleanup(aws.Close)
	furnishProfiles(s, aws)
	output := func(script string) string { return strings.TrimSpace(s.Run("sh", "-c", script).Succeeds().Output()) }
	path := output(`echo "$PATH"`)

	// mise manages the lab's own AWS CLI, so it has nothing to download.
	for _, setting := range []string{"MISE_OFFLINE", "MISE_YES"} {
		s.Setenv(setting, "1")
	}
	s.Setenv("MISE_TRUSTED_CONFIG_PATHS", s.Path(""))
	output(`mkdir -p cli/.mise-bins && ln -s "$(command -v aws)" cli/.mise-bins/aws && mise link awscli@2.0.0 cli`)
	for _, project := range []string{"a", "b"} {
		s.Write(project+"/mise.toml", fmt.Sprintf("[tools]\nawscli = \"2.0.0\"\n[env]\nAWS_PROFILE = %q\n", project))
	}
	output("cd a && mise reshim")
	s.Setenv("PATH", s.Path(".local/share/mise/shims")+":"+path)
	s.Run("sh", "-c", "command -v aws").Succeeds().Says("mise/shims/aws")

	for _, project := range []string{"a", "b", "a", "b"} {
		token := printedToken.FindString(output("cd " + project + " && kguard token -- aws eks get-token --region us-west-2 --cluster-name c; true"))
		if who, err := aws.VerifyToken(token, "c"); err != nil || !strings.HasSuffix(who.ARN, ":user/"+project) {
			t.Errorf("in project %s, %s signed (%v)", project, who.ARN, err)
		}
	}

	s.Run("kguard", "install", "--native").Succeeds().Says("not known to be the AWS CLI").Omits("converted")
	s.Setenv("PATH", path)
	s.Run("kguard", "install", "--native").Succeeds().Says("converted")
}
