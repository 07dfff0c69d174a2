package eks

import (
	"context"
	"crypto/sha256"
	"fmt"
	"net"
	"os"
	"testing"

	"kguard/internal/cluster"
)

// fateOfGone asks about a cluster that the stand-in lacks. No name resolves, so nothing else can be asked.
func fateOfGone(t *testing.T, as Signer, mayRun bool) Fate {
	resolver := &net.Resolver{PreferGo: true, Dial: func(context.Context, string, string) (net.Conn, error) { return nil, net.ErrClosed }}
	gone, _ := cluster.FromARN("arn:aws:eks:us-west-2:1:cluster/gone")
	gone.Server = "https://0123.gr7.us-west-2.eks.amazonaws.com"
	return New(resolver, mayRun).Fate(t.Context(), gone, as)
}

func TestQuestionsUseTheKeysThatSign(t *testing.T) {
	const process = "[profile p]\ncredential_process = sh -c 'touch ran; cat keys.json'"
	for name, c := range map[string]struct {
		config string
		mayRun bool
		why    string
	}{
		"a role":                          {roleProfile + "source_profile = default", false, ""},
		"SSO":                             {ssoProfile + "good", false, ""},
		"aws login":                       {"[profile p]\nlogin_session = x", false, ""},
		"a process":                       {process, true, ""},
		"a forbidden process":             {process, false, errMayPrompt.Error()},
		"a role from a forbidden process": {roleProfile + "source_profile = q\n[profile q]\ncredential_process = touch ran\n", false, errMayPrompt.Error()},
		"MFA":                             {mfaProfile, true, errMayPrompt.Error()},
		"a refused role":                  {roleProfile + "web_identity_token_file = secret", false, "ExpiredTokenException"},
	} {
		t.Run(name, func(t *testing.T) {
			h := newSigningHome(t, c.config)
			role, err := Signer{Region: "us-west-2", Role: "arn:aws:iam::1:role/r"}.session(t.Context(), nil)
			if err != nil {
				t.Fatal(err)
			}
			user, err := role.keys(t.Context())
			if err != nil {
				t.Fatal(err)
			}
			h.write(fmt.Sprintf(".aws/login/cache/%x.json", sha256.Sum256([]byte("x"))), fmt.Sprintf(
				`{"accessToken": {"accessKeyId": %q, "secretAccessKey": %q, "sessionToken": %q, "accountId": "1", "expiresAt": "2099-01-01T00:00:00Z"},
				"refreshToken": "r", "clientId": "c", "dpopKey": "k"}`, user.AccessKeyID, user.SecretAccessKey, user.SessionToken))
			// The entry's own endpoint must not count.
			got := fateOfGone(t, withProfile("p", "AWS_ENDPOINT_URL=unusable"), c.mayRun)
			if got.Why != c.why || (got.Kind == cluster.Destroyed) != (c.why == "") {
				t.Errorf("got %+v", got)
			}
			if _, err := os.Stat("ran"); (err == nil) != (name == "a process") {
				t.Errorf("the trace of the process: %v", err)
			}
		})
	}
}
