package token

import (
	"os"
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

func TestAFailureThatNoOneAskedForDoesNotCount(t *testing.T) {
	ran := make(chan struct{})
	a := Attempt{Command: issuer.Command{Holder: "u"}, Secret: func() (issuer.Credential, error) {
		defer close(ran)
		return issuer.Credential{}, os.ErrNotExist
	}}
	a.Begin(t.Context())
	<-ran
	if a.Failed() {
		t.Error("it would hide a refusal")
	}
	if _, err := a.Reply(t.Context()); err == nil || !a.Failed() {
		t.Errorf("once asked, it gave %v", err)
	}
}
