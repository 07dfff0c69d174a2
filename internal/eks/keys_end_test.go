package eks

import (
	"fmt"
	"os"
	"testing"
	"time"
)

func TestKeysEndIsFoundByTheKeyThatSigned(t *testing.T) {
	const profile = "[any]\naws_access_key_id = %s\n"
	want := time.Date(2099, 1, 2, 3, 4, 5, 0, time.UTC)
	for name, c := range map[string]struct {
		path, text string
		known      bool
	}{
		"saml2aws":        {".aws/credentials", profile + "x_security_token_expires = 2099-01-02T05:04:05+02:00", true},
		"gimme-aws-creds": {".aws/credentials", profile + "x_security_token_expires = 2099-01-02T03:04:05+00:00", true},
		"aws-azure-login": {".aws/credentials", profile + "aws_expiration=2099-01-02T03:04:05.000Z", true},
		"aws-mfa":         {".aws/credentials", profile + "assumed_role = False\nexpiration = 2099-01-02 03:04:05", true},
		"an unknown zone": {".aws/credentials", profile + "expiration = 2099-01-02 03:04:05", false},
		"a kept role":     {".aws/cli/cache/a.json", `{"Credentials": {"AccessKeyId": %q, "Expiration": "2099-01-02T03:04:05UTC"}}`, true},
		"aws login":       {".aws/login/cache/a.json", `{"accessToken": {"accessKeyId": %q, "expiresAt": "2099-01-02T03:04:05Z"}}`, true},
		"a damaged file":  {".aws/cli/cache/a.json", `{"Credentials": {"AccessKeyId": %q`, false},
	} {
		t.Run(name, func(t *testing.T) {
			h := newSigningHome(t, "")
			h.write(c.path, fmt.Sprintf(c.text, "ID"))
			endOf := func(id, session string) time.Time {
				as := withProfile("", append(os.Environ(), "AWS_ACCESS_KEY_ID="+id, "AWS_SECRET_ACCESS_KEY=s", "AWS_SESSION_TOKEN="+session)...)
				token, err := as.Sign(t.Context(), "dev")
				if err != nil {
					t.Fatal(err)
				}
				return as.KeysEnd(token.Text)
			}
			if got := endOf("ID", "t"); c.known && !got.Equal(want) || !c.known && !got.IsZero() {
				t.Errorf("the key ends at %v", got)
			}
			if other, lasting := endOf("OTHER", "t"), endOf("ID", ""); !other.IsZero() || !lasting.IsZero() {
				t.Errorf("another key ends at %v, and one with no session at %v", other, lasting)
			}
		})
	}
}
