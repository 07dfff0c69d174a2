package eks

import (
	"context"
	"crypto/sha1"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"kguard/e2e/standin"
)

const (
	roleProfile = "[profile p]\nrole_arn = arn:aws:iam::1:role/r\n"
	mfaProfile  = roleProfile + "source_profile = default\nmfa_serial = phone\n"
	ssoProfile  = "[profile p]\nsso_account_id = 1\nsso_role_name = Admin\nsso_region = us-east-1\nsso_start_url = "
)

// signingHome is a home directory, also the current one, whose default profile is the user ann.
type signingHome struct {
	*standin.AWS
	t   *testing.T
	bob standin.AWSCredentials
}

func newSigningHome(t *testing.T, config string) signingHome {
	t.Helper()
	for _, entry := range os.Environ() {
		if name, _, _ := strings.Cut(entry, "="); strings.HasPrefix(name, "AWS_") || name == "REQUESTS_CA_BUNDLE" {
			t.Setenv(name, "")
			_ = os.Unsetenv(name)
		}
	}
	h, dir := signingHome{AWS: standin.NewAWS(), t: t}, t.TempDir()
	t.Cleanup(h.Close)
	t.Chdir(dir)
	t.Setenv("HOME", dir)
	t.Setenv("BOTO_CONFIG", "boto")
	t.Setenv("AWS_EC2_METADATA_DISABLED", "true")
	t.Setenv("AWS_ENDPOINT_URL", h.URL())
	ann := h.AddUser("1", "ann")
	h.bob = h.AddUser("1", "bob")
	h.write(".aws/config", config)
	h.write(".aws/credentials", fmt.Sprintf("[default]\naws_access_key_id=%s\naws_secret_access_key=%s\n", ann.AccessKeyID, ann.SecretAccessKey))
	h.write("keys.json", h.bobsJSON("2099-01-01T00:00:00+0000"))
	h.write("web", h.AddLogin("pod"))
	h.write("secret", "SECRET")
	for start, login := range map[string][2]string{"good": {h.AddLogin("cy"), "2099"}, "old": {"SECRET", "2001"}, "revoked": {"SECRET", "2099"}} {
		h.write(fmt.Sprintf(".aws/sso/cache/%x.json", sha1.Sum([]byte(start))),
			fmt.Sprintf(`{"accessToken": %q, "expiresAt": "%s-01-01T00:00:00Z"}`, login[0], login[1]))
	}
	h.types("")
	return h
}

func (h signingHome) bobsJSON(expiry string) string {
	return fmt.Sprintf(`{"Version": 1, "AccessKeyId": %q, "SecretAccessKey": %q, "Expiration": %q}`, h.bob.AccessKeyID, h.bob.SecretAccessKey, expiry)
}

func (h signingHome) write(name, content string) {
	h.t.Helper()
	_ = os.MkdirAll(filepath.Dir(name), 0o700) // the write reports it
	if err := os.WriteFile(name, []byte(content), 0o600); err != nil {
		h.t.Fatal(err)
	}
}

// types puts text on stdin, with no terminal.
func (h signingHome) types(text string) {
	h.t.Helper()
	h.write("stdin", text)
	in, err := os.Open("stdin")
	if err != nil {
		h.t.Fatal(err)
	}
	stdin, open := os.Stdin, openTerminal
	os.Stdin, openTerminal = in, func() (*os.File, error) { return nil, os.ErrNotExist }
	h.t.Cleanup(func() { os.Stdin, openTerminal = stdin, open; _ = in.Close() })
}

func (h signingHome) signs(c Signer, want string) Token {
	h.t.Helper()
	credential, err := c.Sign(h.t.Context(), "dev")
	if err != nil {
		h.t.Fatal(err)
	}
	if who, err := h.VerifyToken(credential.Text, "dev"); err != nil || !strings.Contains(who.ARN, want) {
		h.t.Errorf("signed by %+v, %v; want %s", who, err, want)
	}
	return credential
}

func withProfile(name string, env ...string) Signer {
	return Signer{Region: "us-west-2", Profile: name, Env: env}
}

func TestSignAs(t *testing.T) {
	for name, c := range map[string]struct{ config, stdin, want string }{
		"a role":               {roleProfile + "source_profile = default", "", "role/r/botocore-session-"},
		"MFA":                  {mfaProfile + "role_session_name = me", standin.MFACode + "\r\n", "role/r/me"},
		"web identity":         {roleProfile + "web_identity_token_file = web", "", "role/r/botocore-session-"},
		"SSO":                  {ssoProfile + "good", "", "AWSReservedSSO_Admin/cy"},
		"a role from SSO":      {roleProfile + "source_profile = s\n" + strings.Replace(ssoProfile, " p]", " s]", 1) + "good", "", "role/r/"},
		"a process with stdin": {"[profile p]\ncredential_process = sh -c 'read f; cat $f'", "keys.json\n", "user/bob"},
		"an untidy file":       {"\ufeff; note\r\n[profile p] # note\r\n  s3 =\r\n    a = b\r\n  Credential_Process: cat keys.json\r\n", "", "user/bob"},
		"DEFAULT":              {"[profile p]\n[DEFAULT]\ncredential_process = cat keys.json", "", "user/bob"},
	} {
		t.Run(name, func(t *testing.T) {
			h := newSigningHome(t, c.config)
			h.types(c.stdin)
			h.signs(withProfile("p"), c.want)
		})
	}
}

func TestSignInAContainer(t *testing.T) {
	h := newSigningHome(t, "[profile p]")
	agent := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Authorization") == "SECRET" {
			fmt.Fprint(w, h.bobsJSON("2099-01-01T00:00:00Z"))
		}
	}))
	defer agent.Close()
	t.Setenv("AWS_CONTAINER_CREDENTIALS_FULL_URI", agent.URL)
	t.Setenv("AWS_CONTAINER_AUTHORIZATION_TOKEN_FILE", "secret")
	h.signs(withProfile("p"), "user/bob")
}

func TestSignedTokenEndsWithItsKeys(t *testing.T) {
	h := newSigningHome(t, "[profile p]\ncredential_process = cat keys.json")
	began := time.Now().Truncate(time.Second)
	soon := began.Add(5 * time.Minute)
	h.write("keys.json", h.bobsJSON(soon.Format(time.RFC3339)))
	for _, c := range []Signer{withProfile("p"), withProfile("", "AWS_ACCESS_KEY_ID="+h.bob.AccessKeyID,
		"AWS_SECRET_ACCESS_KEY="+h.bob.SecretAccessKey, "AWS_CREDENTIAL_EXPIRATION="+soon.Format(time.RFC3339))} {
		if end := h.signs(c, "user/bob").End; !end.Equal(soon) {
			t.Errorf("ends at %v, want %v", end, soon)
		}
	}
	c := withProfile("p")
	c.Role = "arn:aws:iam::1:role/r"
	end := h.signs(c, "role/r/EKSGetTokenAuth").End.Add(-14 * time.Minute)
	if end.Before(began) || end.After(time.Now()) {
		t.Errorf("a role's token does not last 14 minutes from now, but from %v", end)
	}
}

func TestSignFails(t *testing.T) {
	for _, c := range []struct {
		config, stdin, want string
		offline             bool
	}{
		{"", "", `"p" does not exist`, true},
		{"[profile p]\nSECRET", "", "config, line 2", true},
		{"[profile p]\n[profile p]", "", "twice", true},
		{"[profile p]\naws_access_key_id = SECRET", "", "partial credentials", true},
		{"[profile p]\nlogin_session = x", "", "aws login --profile p", false},
		{"[profile p]\nsso_role_name = x", "", "missing required configuration", true},
		{roleProfile, "", "see role_arn", true},
		{roleProfile + "source_profile = p", "", "see source_profile", true},
		{roleProfile + "source_profile = q", "", "see source_profile", true},
		{mfaProfile, "", "no MFA code", true},
		{mfaProfile, "SECRET\n", "AccessDenied", true},
		{"[profile p]", "", "found no AWS credentials", false},
		{roleProfile + "web_identity_token_file = secret", "", "ExpiredTokenException", false},
		{roleProfile + "web_identity_token_file = SECRET", "", "cannot read the web identity token", false},
		{ssoProfile + "none", "", "run aws sso login --profile p", false},
		{ssoProfile + "old", "", "run aws sso login --profile p", false},
		{ssoProfile + "revoked", "", "run aws sso login --profile p", false},
		{"[profile p]\ncredential_process = cat secret", "", "did not print keys", false},
		{"[profile p]\ncredential_process = sh -c 'echo SECRET; exit 3'", "", "exit code 3", false},
		{"[profile p]\ncredential_process = sed s/2099/2001/ keys.json", "", "have expired", false},
	} {
		t.Run(c.want, func(t *testing.T) {
			newSigningHome(t, c.config).types(c.stdin)
			got, err := withProfile("p").Sign(t.Context(), "dev")
			if text := fmt.Sprint(err); got.Text != "" || !strings.Contains(text, c.want) || strings.Contains(text, "SECRET") || strings.Contains(text, "\n") {
				t.Errorf("got the token %q and the error %v", got.Text, err)
			}
			if why := withProfile("p").Obstacle(); (why != "") != c.offline {
				t.Errorf("the obstacle is %q", why)
			}
		})
	}
}

func TestSignGivesUpOnASilentSTS(t *testing.T) {
	newSigningHome(t, roleProfile+"source_profile = default").Fail(standin.STS, standin.Hang)
	ctx, cancel := context.WithTimeout(t.Context(), 50*time.Millisecond)
	defer cancel()
	if got, err := withProfile("p").Sign(ctx, "dev"); got.Text != "" || !strings.Contains(fmt.Sprint(err), "did not answer in time") {
		t.Errorf("got %q, %v", got.Text, err)
	}
}

func TestObstacle(t *testing.T) {
	h := newSigningHome(t, mfaProfile+"[profile runs]\nregion = us-west-2\ncredential_process = touch ran")
	t.Setenv("AWS_ACCESS_KEY_ID", h.bob.AccessKeyID)
	for want, c := range map[string]Signer{
		"":               {Profile: "runs"},
		"no AWS region":  {},
		"MFA":            withProfile("", "AWS_PROFILE=p"),
		"does not exist": withProfile("runs", "AWS_CONFIG_FILE=elsewhere"),
	} {
		if why := c.Obstacle(); !strings.Contains(why, want) || want == "" && why != "" {
			t.Errorf("got %q, want %q", why, want)
		}
	}
	if _, err := os.Stat("ran"); err == nil {
		t.Error("the credential_process ran")
	}
}
