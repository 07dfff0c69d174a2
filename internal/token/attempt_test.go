package token

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"kguard/internal/token/issuer"
)

func TestAttemptRunsOnceAndOnlyWhenAsked(t *testing.T) {
	for script, fails := range map[string]bool{`echo '{"status":{"token":"t"}}'`: false, "exit 3": true} {
		t.Chdir(t.TempDir())
		a := Attempt{Command: issuer.Read([]string{"sh", "-c", "printf x >>runs; " + script}, nil)}
		if a.Failed() {
			t.Error("it failed before it ran")
		}
		if _, err := os.Stat("runs"); err == nil {
			t.Error("it ran unasked")
		}
		credential, err := a.Credential(t.Context())
		_, again := a.Reply(t.Context())
		if a.Failed() != fails || (err != nil) != fails || (again != nil) != fails || (credential.Token == "") != fails {
			t.Errorf("%s: %v, then %v; failed: %t", script, err, again, a.Failed())
		}
		if runs, _ := os.ReadFile("runs"); string(runs) != "x" {
			t.Errorf("%s ran %d times", script, len(runs))
		}
	}
}

func TestTheCLISignsWhereTheSDKWouldDiffer(t *testing.T) {
	home := t.TempDir()
	t.Chdir(home)
	for _, variable := range []string{"HOME", "PATH", "XDG_RUNTIME_DIR"} {
		t.Setenv(variable, home)
	}
	t.Setenv("AWS_EC2_METADATA_DISABLED", "true")
	t.Setenv("AWS_CONFIG_FILE", filepath.Join(home, "config"))
	write := func(name, text string) {
		if err := os.WriteFile(name, []byte(text), 0o700); err != nil {
			t.Fatal(err)
		}
	}
	ask := func(client string) (issuer.Credential, error) {
		a := Attempt{Command: issuer.Native("dev", "us-west-2", "my team", "", nil), Cache: true, Client: client}
		return a.Credential(t.Context())
	}
	write("config", "[profile 'my team']\naws_access_key_id = a\naws_secret_access_key = b\n")
	if got, err := ask("1"); got.Token != "" || err == nil || !strings.Contains(err.Error(), filepath.Join(home, "config")) {
		t.Errorf("without the CLI: %q, %v", got.Token, err)
	}
	write("aws", `#!/bin/sh
echo "$*" >>runs
echo '{"status":{"token":"t","expirationTimestamp":"2099-01-01T00:00:00Z"}}'`)
	for _, client := range []string{"2", "3"} {
		if got, err := ask(client); got.Token != "t" {
			t.Errorf("with the CLI: %q, %v", got.Token, err)
		}
	}
	const run = "--region us-west-2 eks get-token --cluster-name dev --output json --profile my team\n"
	if runs, _ := os.ReadFile("runs"); string(runs) != run+run {
		t.Errorf("a wrapper must run for each client, and ran as %q", runs)
	}
}
