package token

import (
	"context"
	"errors"
	"os/exec"
	"path/filepath"
	"slices"
	"syscall"
	"time"

	"kguard/internal/eks"
	"kguard/internal/token/issuer"
)

// NeverPrompts reports whether the command is known to ask nothing and open nothing. Env must be the whole environment.
func NeverPrompts(c issuer.Command) bool {
	switch {
	case len(c.Argv) == 0:
		return false
	case slices.Contains([]string{"gke-gcloud-auth-plugin", "doctl"}, filepath.Base(c.Argv[0])):
		return true
	}
	return runsKnownSigner(c) && eks.SignerOf(c).Obstacle() == "" && !eks.SignerOf(c).Inputs().Delegated
}

// Quietly gets the credential of a command that NeverPrompts, with no terminal and until ctx ends.
func Quietly(ctx context.Context, c issuer.Command) (issuer.Credential, error) {
	if c.Native {
		signed, err := eks.SignerOf(c).Sign(ctx, c.Cluster)
		return issuer.Credential{Token: signed.Text}, err
	}
	cmd := exec.CommandContext(ctx, c.Argv[0], c.Argv[1:]...)
	cmd.Env, cmd.SysProcAttr, cmd.WaitDelay = append(slices.Clip(c.Env), "KUBERNETES_EXEC_INFO="), &syscall.SysProcAttr{Setsid: true}, time.Second
	reply, err := cmd.Output()
	if err != nil {
		return issuer.Credential{}, errors.New("the token command failed") // its words could hold a secret
	}
	return ParseReply(reply, "")
}
