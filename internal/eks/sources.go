package eks

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/kballard/go-shellquote"
	"golang.org/x/term"

	"kguard/internal/escape"
	"kguard/internal/process"
)

// environmentKeys returns the keys in the entry's environment, which need not be this process's.
func (s setup) environmentKeys(context.Context) (aws.Credentials, error) {
	keys := aws.Credentials{
		AccessKeyID:     s.env.Get("AWS_ACCESS_KEY_ID"),
		SecretAccessKey: s.env.Get("AWS_SECRET_ACCESS_KEY"),
		SessionToken:    cmp.Or(s.env.Get("AWS_SECURITY_TOKEN"), s.env.Get("AWS_SESSION_TOKEN")),
	}
	return checkKeys(keys, s.env.Get("AWS_CREDENTIAL_EXPIRATION"), "the environment")
}

// process runs a profile's credential_process. The SDK would hand the line to a shell, which the CLI
// does not, pass no signal on, and wait for a browser that the program has opened.
func (s setup) process(profile string) aws.CredentialsProviderFunc {
	return func(context.Context) (aws.Credentials, error) {
		name := fmt.Sprintf("the credential_process of the AWS profile %q", profile)
		settings, _ := s.files.profile(profile)
		argv, err := shellquote.Split(settings["credential_process"])
		if err != nil || len(argv) == 0 {
			return aws.Credentials{}, explainf("%s is not a command; check its quotes", name)
		}
		run := process.Run
		if s.asking != nil {
			run = runAside
		}
		output, err := run(argv)
		if failure, ok := errors.AsType[*process.Failure](err); ok && failure.Interrupted {
			return aws.Credentials{}, err
		}
		if err != nil {
			// Not wrapped: a Failure is one that needs no message.
			return aws.Credentials{}, explainf("%s gave no keys (%s); run it yourself to see why", name, escape.Line(err.Error()))
		}
		var reply struct {
			Version                                                int
			AccessKeyID, SecretAccessKey, SessionToken, Expiration string
		}
		if json.Unmarshal(output, &reply) != nil || reply.Version != 1 {
			return aws.Credentials{}, explainf(`%s did not print keys; it must print JSON with "Version": 1 and nothing else`, name)
		}
		keys := aws.Credentials{AccessKeyID: reply.AccessKeyID, SecretAccessKey: reply.SecretAccessKey, SessionToken: reply.SessionToken}
		return checkKeys(keys, reply.Expiration, "the output of "+name)
	}
}

// runAside catches no signals, since a question does not wait for the program, and Ctrl-C must still end kguard.
func runAside(argv []string) ([]byte, error) {
	ctx, cancel := context.WithTimeout(context.Background(), time.Minute)
	defer cancel()
	cmd := exec.CommandContext(ctx, argv[0], argv[1:]...)
	cmd.Stdin, cmd.Stderr = os.Stdin, os.Stderr
	return cmd.Output()
}

// checkKeys gives keys their expiry, which may be empty, and fails if they cannot sign.
func checkKeys(keys aws.Credentials, expiry, where string) (aws.Credentials, error) {
	keys.Expires, keys.CanExpire = parseExpiry(expiry)
	switch {
	case !keys.HasKeys():
		return aws.Credentials{}, explainf("%s lacks the access key ID or the secret access key; set both", where)
	case expiry != "" && !keys.CanExpire:
		return aws.Credentials{}, explainf("the expiry in %s is not a time; it must be like 2006-01-02T15:04:05Z", where)
	case keys.Expired():
		return aws.Credentials{}, explainf("the AWS keys in %s have expired; get new ones", where)
	}
	return keys, nil
}

// parseExpiry reads the forms of ISO 8601 that tools write.
func parseExpiry(text string) (time.Time, bool) {
	for _, layout := range []string{time.RFC3339, "2006-01-02T15:04:05Z0700", "2006-01-02T15:04:05UTC"} {
		if t, err := time.Parse(layout, strings.Replace(text, " ", "T", 1)); err == nil {
			return t, true
		}
	}
	return time.Time{}, false
}

// openTerminal is a variable so that tests never reach the terminal of the person who runs them.
var openTerminal = func() (*os.File, error) { return os.Open("/dev/tty") }

// askMFA reads a code from the terminal, or failing that from stdin, which a client such as
// kubectl keeps from us when it is a pipe. The SDK's prompt would go to stdout, into the reply.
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
		return "", explainf("no MFA code was given for %s; run the command in a terminal and type it", escape.Line(serial))
	}
	return code, nil
}
