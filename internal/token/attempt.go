// Package token owns running a token command, or signing in its place, and caching the answer.
package token

import (
	"context"
	"errors"
	"fmt"
	"os/exec"

	"kguard/internal/eks"
	"kguard/internal/process"
	"kguard/internal/token/issuer"
)

// Attempt is one request's use of a command. However many need its credential, the
// command runs at most once, and not before the first of them asks.
type Attempt struct {
	Command issuer.Command
	// Secret reads the credential of a command that has a Holder.
	Secret func() (issuer.Credential, error)
	// APIVersion is empty when the client did not say, as Java's does not.
	APIVersion string
	// Cache allows the token cache, which tells by Client whether a process asks a second time.
	Cache  bool
	Client string

	ran   bool
	reply []byte
	err   error
}

// Reply returns what the command answers.
func (a *Attempt) Reply(ctx context.Context) ([]byte, error) {
	switch {
	case a.ran:
	case a.Command.Holder != "":
		var secret issuer.Credential
		secret, a.err = a.Secret()
		if a.err == nil {
			a.reply, a.err = NewReply(&secret, a.APIVersion)
		}
	case a.Cache:
		a.reply, a.err = issueCached(ctx, a.Command, a.APIVersion, a.Client)
	default:
		a.reply, _, a.err = issue(ctx, a.Command, a.APIVersion)
	}
	a.ran = true
	return a.reply, a.err
}

// Credential returns the credential in the reply.
func (a *Attempt) Credential(ctx context.Context) (issuer.Credential, error) {
	reply, err := a.Reply(ctx)
	if err != nil {
		return issuer.Credential{}, err
	}
	return ParseReply(reply, a.APIVersion)
}

// Failed reports whether the command was asked for a reply and gave none. It does not run it.
func (a *Attempt) Failed() bool { return a.err != nil }

// issue returns the command's reply to a client that asked for apiVersion, and the command that gave it.
// That is the AWS CLI where kguard cannot sign as it would.
func issue(ctx context.Context, c issuer.Command, apiVersion string) (reply []byte, by issuer.Command, err error) {
	if c.Native {
		signed, err := eks.SignerOf(c).Sign(ctx, c.Cluster)
		if err == nil {
			reply, err = NewReply(&issuer.Credential{Token: signed.Text, End: signed.End}, apiVersion)
		}
		if !errors.Is(err, eks.ErrDiffers) {
			return reply, c, err
		}
		if _, missing := exec.LookPath("aws"); missing != nil {
			return nil, c, fmt.Errorf("%w; change the profile, or put aws on your PATH", err)
		}
		flags := issuer.Signing{Cluster: c.Cluster, Region: c.Region, Profile: c.Profile, Role: c.Role}
		c.Native, c.Argv = false, append([]string{"aws"}, flags.GetTokenArgs()...)
	}
	reply, err = process.Run(c.Argv)
	return reply, c, err
}
