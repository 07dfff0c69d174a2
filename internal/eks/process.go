package eks

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/kballard/go-shellquote"

	"kguard/internal/escape"
	"kguard/internal/process"
)

// credentialProcess is a program that prints keys. The SDK would hand the line to
// a shell, which the CLI does not, and would quote the output in its errors.
type credentialProcess struct{ profile, line string }

func (p credentialProcess) keys(ctx context.Context, s awsSetup) (aws.Credentials, error) {
	name := fmt.Sprintf("the credential_process of the AWS profile %q", p.profile)
	argv, err := shellquote.Split(p.line)
	if err != nil || len(argv) == 0 {
		return aws.Credentials{}, fmt.Errorf("%s is not a command; check its quotes", name)
	}
	run := process.Run
	if s.asking != nil {
		if !s.asking.mayRun {
			return aws.Credentials{}, errMayPrompt
		}
		run = runAside
	}
	output, err := run(argv)
	if failure, ok := errors.AsType[*process.Failure](err); ok && failure.Interrupted {
		return aws.Credentials{}, err
	}
	if err != nil {
		// Not wrapped: a Failure is one that needs no message.
		return aws.Credentials{}, fmt.Errorf("%s gave no keys (%s); run it yourself to see why", name, escape.Line(err.Error()))
	}
	var reply struct {
		Version                                                int
		AccessKeyID, SecretAccessKey, SessionToken, Expiration string
	}
	if json.Unmarshal(output, &reply) != nil || reply.Version != 1 {
		return aws.Credentials{}, fmt.Errorf(`%s did not print keys; it must print JSON with "Version": 1 and nothing else`, name)
	}
	k := fixedKeys{
		Source:      "the output of " + name,
		AccessKeyID: reply.AccessKeyID, SecretAccessKey: reply.SecretAccessKey, SessionToken: reply.SessionToken,
	}
	if k.Expires, k.CanExpire = parseExpiry(reply.Expiration); reply.Expiration != "" && !k.CanExpire {
		return aws.Credentials{}, fmt.Errorf("%s printed an Expiration that is not a time; it must be like 2006-01-02T15:04:05Z", name)
	}
	return k.keys(ctx, s)
}

// runAside catches no signals, since a question does not wait for the program, and Ctrl-C must still end kguard.
func runAside(argv []string) ([]byte, error) {
	ctx, cancel := context.WithTimeout(context.Background(), time.Minute)
	defer cancel()
	cmd := exec.CommandContext(ctx, argv[0], argv[1:]...)
	cmd.Stdin, cmd.Stderr = os.Stdin, os.Stderr
	return cmd.Output()
}
