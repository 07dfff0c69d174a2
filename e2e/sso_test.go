//go:build e2e

package e2e

import (
	"crypto/sha1"
	"fmt"
	"os"
	"strings"
	"testing"

	"kguard/e2e/sample"
	"kguard/e2e/standin"
)

func TestSSOKeysAreSharedWithTheAWSCLI(t *testing.T) {
	s := theLab.Scenario(t)
	aws := standin.NewAWS()
	t.Cleanup(aws.Close)
	s.Setenv("AWS_ENDPOINT_URL", aws.URL())
	const session, start = "bü&ro", "https://corp.example/start"
	const role, portal = "region = us-west-2\nsso_account_id = 1\nsso_role_name = Admin\n", "sso_region = us-east-1\nsso_start_url = " + start + "\n"
	s.Write(".aws/config", "[profile legacy]\n"+role+portal+"[profile session]\n"+role+"sso_session = "+session+"\n[sso-session "+session+"]\n"+portal)
	logIn := func(who, year string) {
		for _, name := range []string{session, start} {
			s.Write(fmt.Sprintf(".aws/sso/cache/%x.json", sha1.Sum([]byte(name))),
				fmt.Sprintf(`{"accessToken": %q, "expiresAt": "%s-01-01T00:00:00Z"}`, aws.AddLogin(who), year))
		}
	}
	const cli, native = "aws eks get-token", "kguard token"
	signs := func(command, profile, want string) {
		t.Helper()
		output := s.Run(strings.Fields(command + " --cluster-name c --profile " + profile)...).Output()
		if who, _ := aws.VerifyToken(printedToken.FindString(output), "c"); who.By != want {
			t.Errorf("%s signed for %s as %q, want %q", command, profile, who.By, want)
		}
	}

	// Each goes on with the keys that the other got.
	logIn("ann", "2099")
	signs(cli, "session", "ann")
	signs(native, "legacy", "ann")
	logIn("ann", "2001")
	signs(native, "session", "ann")
	signs(cli, "legacy", "ann")

	// A cached token lasts no longer than the keys that the CLI would use.
	logIn("bob", "2099")
	signs(native+" -- "+cli, "session", "ann")
	signs(native, "session", "ann")
	sample.NoError(t, os.RemoveAll(s.Path(".aws/cli/cache")))
	signs(native+" -- "+cli, "session", "bob")
	signs(native, "session", "bob")

	signs(native, "legacy", "bob")
	s.Run("aws", "sso", "logout").Succeeds()
	signs(native, "legacy", "")
}
