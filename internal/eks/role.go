package eks

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/credentials"
	"github.com/aws/aws-sdk-go-v2/service/sts"
	"github.com/aws/aws-sdk-go-v2/service/sts/types"
	"github.com/aws/smithy-go"
	"golang.org/x/term"

	"kguard/internal/escape"
)

// roleSession is the AWS CLI's name for the session of --role-arn. RBAC mappings can depend on it.
const roleSession = "EKSGetTokenAuth"

// role is assumed with the keys of another source.
type role struct {
	from                                keySource
	arn, session, externalID, mfaSerial string
	seconds                             *int32
}

func (r role) keys(ctx context.Context, s awsSetup) (aws.Credentials, error) {
	if r.mfaSerial != "" && s.asking != nil {
		return aws.Credentials{}, errMayPrompt
	}
	cfg, err := s.client("sts", s.region)
	if err != nil {
		return aws.Credentials{}, err
	}
	from, err := r.from.keys(ctx, s)
	if err != nil {
		return aws.Credentials{}, err
	}
	cfg.Credentials = credentials.StaticCredentialsProvider{Value: from}
	request := &sts.AssumeRoleInput{RoleArn: &r.arn, RoleSessionName: sessionName(r.session), DurationSeconds: r.seconds}
	if r.externalID != "" {
		request.ExternalId = &r.externalID
	}
	var code string
	if r.mfaSerial != "" {
		if code, err = askMFA(r.mfaSerial); err != nil {
			return aws.Credentials{}, err
		}
		request.SerialNumber, request.TokenCode = &r.mfaSerial, &code
	}
	ctx, cancel := context.WithTimeout(ctx, awsPatience)
	defer cancel()
	reply, err := sts.NewFromConfig(cfg).AssumeRole(ctx, request)
	if err != nil {
		return aws.Credentials{}, notAssumed(r.arn, err, from.AccessKeyID, from.SessionToken, code)
	}
	return sessionKeys(reply.Credentials)
}

// webIdentity is a role that is assumed with the token in a file.
type webIdentity struct{ tokenFile, arn, session string }

func (w webIdentity) keys(ctx context.Context, s awsSetup) (aws.Credentials, error) {
	cfg, err := s.client("sts", s.region)
	if err != nil {
		return aws.Credentials{}, err
	}
	token, err := os.ReadFile(w.tokenFile)
	if err != nil {
		// The path is left out, since people put the token itself there.
		return aws.Credentials{}, fmt.Errorf("cannot read the web identity token: %w; check AWS_WEB_IDENTITY_TOKEN_FILE or web_identity_token_file", errors.Unwrap(err))
	}
	ctx, cancel := context.WithTimeout(ctx, awsPatience)
	defer cancel()
	reply, err := sts.NewFromConfig(cfg).AssumeRoleWithWebIdentity(ctx, &sts.AssumeRoleWithWebIdentityInput{
		RoleArn: &w.arn, RoleSessionName: sessionName(w.session), WebIdentityToken: new(string(token)),
	})
	if err != nil {
		return aws.Credentials{}, notAssumed(w.arn, err, strings.TrimSpace(string(token)))
	}
	return sessionKeys(reply.Credentials)
}

// sessionName falls back on the CLI's name, since the session's name is part of who signs.
func sessionName(chosen string) *string {
	return new(cmp.Or(chosen, fmt.Sprintf("botocore-session-%d", time.Now().Unix())))
}

func sessionKeys(c *types.Credentials) (aws.Credentials, error) {
	if c == nil || c.AccessKeyId == nil || c.SecretAccessKey == nil {
		return aws.Credentials{}, errors.New("STS answered without keys; check AWS_ENDPOINT_URL and any proxy")
	}
	return aws.Credentials{
		AccessKeyID: *c.AccessKeyId, SecretAccessKey: *c.SecretAccessKey, SessionToken: aws.ToString(c.SessionToken),
		CanExpire: c.Expiration != nil, Expires: aws.ToTime(c.Expiration),
	}, nil
}

func notAssumed(arn string, err error, secrets ...string) error {
	remedy := "check the network and try again"
	if answer, ok := errors.AsType[smithy.APIError](err); ok && answer.ErrorCode() != "Throttling" {
		remedy = "check that your credentials are current and that the role trusts them"
	}
	return explained{fmt.Sprintf("cannot assume the role %s (%s); %s", escape.Line(arn), cause(err, secrets...), remedy), err}
}

// openTerminal is a variable so that tests never reach the terminal of the person who runs them.
var openTerminal = func() (*os.File, error) { return os.Open("/dev/tty") }

// askMFA reads a code from the terminal, or failing that from stdin, which a
// client such as kubectl keeps from us when it is a pipe.
func askMFA(serial string) (string, error) {
	in := os.Stdin
	if !term.IsTerminal(int(in.Fd())) {
		if terminal, err := openTerminal(); err == nil {
			defer terminal.Close()
			in = terminal
		}
	}
	fmt.Fprintf(os.Stderr, "MFA code for %s: ", escape.Line(serial))
	var code string
	_, err := fmt.Fscanln(io.LimitReader(in, 64), &code)
	if !term.IsTerminal(int(in.Fd())) {
		fmt.Fprintln(os.Stderr)
	}
	if err != nil {
		return "", fmt.Errorf("no MFA code was given for %s; run the command in a terminal and type it", escape.Line(serial))
	}
	return code, nil
}
