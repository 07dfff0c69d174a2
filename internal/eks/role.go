package eks

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/url"
	"os"
	"strconv"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/smithy-go"
	smithytime "github.com/aws/smithy-go/time"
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
	from, err := r.from.keys(ctx, s)
	if err != nil {
		return aws.Credentials{}, err
	}
	form := sessionOf(r.arn, r.session)
	if r.seconds != nil {
		form.Set("DurationSeconds", strconv.Itoa(int(*r.seconds)))
	}
	if r.externalID != "" {
		form.Set("ExternalId", r.externalID)
	}
	var code string
	if r.mfaSerial != "" {
		if code, err = askMFA(r.mfaSerial); err != nil {
			return aws.Credentials{}, err
		}
		form.Set("SerialNumber", r.mfaSerial)
		form.Set("TokenCode", code)
	}
	ctx, cancel := context.WithTimeout(ctx, awsPatience)
	defer cancel()
	var reply struct {
		Keys sessionKeys `xml:"AssumeRoleResult>Credentials"`
	}
	if err := call(ctx, s, stsRequest(s.region, "AssumeRole", form, &from), &reply); err != nil {
		return aws.Credentials{}, notAssumed(r.arn, err, from.AccessKeyID, from.SessionToken, code)
	}
	return reply.Keys.credentials()
}

// webIdentity is a role that is assumed with the token in a file.
type webIdentity struct{ tokenFile, arn, session string }

func (w webIdentity) keys(ctx context.Context, s awsSetup) (aws.Credentials, error) {
	token, err := os.ReadFile(w.tokenFile)
	if err != nil {
		// The path is left out, since people put the token itself there.
		return aws.Credentials{}, fmt.Errorf("cannot read the web identity token: %w; check AWS_WEB_IDENTITY_TOKEN_FILE or web_identity_token_file", errors.Unwrap(err))
	}
	ctx, cancel := context.WithTimeout(ctx, awsPatience)
	defer cancel()
	form := sessionOf(w.arn, w.session)
	form.Set("WebIdentityToken", string(token))
	var reply struct {
		Keys sessionKeys `xml:"AssumeRoleWithWebIdentityResult>Credentials"`
	}
	if err := call(ctx, s, stsRequest(s.region, "AssumeRoleWithWebIdentity", form, nil), &reply); err != nil {
		return aws.Credentials{}, notAssumed(w.arn, err, strings.TrimSpace(string(token)))
	}
	return reply.Keys.credentials()
}

// sessionOf falls back on the CLI's name, since the session's name is part of who signs.
func sessionOf(arn, name string) url.Values {
	return url.Values{"RoleArn": {arn}, "RoleSessionName": {cmp.Or(name, fmt.Sprintf("botocore-session-%d", time.Now().Unix()))}}
}

// sessionKeys are those in an answer of STS.
type sessionKeys struct {
	AccessKeyID                               string `xml:"AccessKeyId"`
	SecretAccessKey, SessionToken, Expiration string
}

func (k sessionKeys) credentials() (aws.Credentials, error) {
	keys := aws.Credentials{AccessKeyID: k.AccessKeyID, SecretAccessKey: k.SecretAccessKey, SessionToken: k.SessionToken}
	if !keys.HasKeys() {
		return aws.Credentials{}, errors.New("STS answered without keys; check AWS_ENDPOINT_URL and any proxy")
	}
	end, err := smithytime.ParseDateTime(k.Expiration)
	keys.Expires, keys.CanExpire = end, err == nil
	return keys, nil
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
