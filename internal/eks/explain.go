package eks

import (
	"context"
	"errors"
	"fmt"
	"net/url"

	"github.com/aws/smithy-go"

	"kguard/internal/escape"
	"kguard/internal/process"
)

// explained is a failure to get keys, in words that quote no secret.
type explained struct {
	text string
	err  error
}

func (e explained) Error() string { return e.text }
func (e explained) Unwrap() error { return e.err }

func explainf(format string, args ...any) error {
	return explained{text: fmt.Sprintf(format, args...)}
}

// explain words an error of the SDK's chain. The SDK's own text is never used: it can quote
// what AWS was sent, or the path of a token file, where people put the token itself.
func (s session) explain(err error) error {
	if own, ok := errors.AsType[explained](err); ok {
		return own
	}
	if interrupted, ok := errors.AsType[*process.Failure](err); ok {
		return interrupted
	}
	var service string
	if call, ok := errors.AsType[*smithy.OperationError](err); ok {
		service = call.Service()
	}
	_, answered := errors.AsType[smithy.APIError](err)
	_, unsent := errors.AsType[*url.Error](err)
	unanswered := unsent || errors.Is(err, context.DeadlineExceeded)
	method := s.files.cliSource(s.origin, s.origin != s.profile).method
	assumes := s.role != "" || s.settings.has("role_arn") || s.hasEnvironmentToken()

	var text string
	switch {
	case service == "ec2imds":
		text = "found no AWS credentials; set AWS_PROFILE, or run " + awsCommand(s.profile, "configure")
	case unanswered && assumes:
		text = fmt.Sprintf("cannot assume the role (%s); check the network and try again", cause(err))
	case unanswered:
		text = fmt.Sprintf("cannot get AWS keys (%s); check the network and try again", cause(err))
	case answered && service == "STS":
		text = fmt.Sprintf("cannot assume the role (%s); check that your credentials are current and that the role trusts them", cause(err))
	case service == "" && (method == byWebIdentity || s.hasEnvironmentToken()):
		text = "cannot read the web identity token; check AWS_WEB_IDENTITY_TOKEN_FILE or web_identity_token_file"
	case method == bySSO && answered:
		text = fmt.Sprintf("AWS SSO refused the profile %q (%s); check its account and role, or run %s", s.origin, cause(err), awsCommand(s.origin, "sso", "login"))
	case method == bySSO:
		text = fmt.Sprintf("the SSO login of the AWS profile %q is missing or has expired; run %s", s.origin, awsCommand(s.origin, "sso", "login"))
	case method == byLogin:
		text = fmt.Sprintf("the login of the AWS profile %q is missing or has expired; run %s", s.origin, awsCommand(s.origin, "login"))
	default:
		text = fmt.Sprintf("the AWS profile %q gave no keys (%s); to see why, run %s", s.profile, cause(err), awsCommand(s.profile, "sts", "get-caller-identity"))
	}
	return explained{text, err}
}

// cause is the part of an error that a person can use, and that holds no secret.
func cause(err error) string {
	if answer, ok := errors.AsType[smithy.APIError](err); ok {
		return escape.Line(answer.ErrorCode())
	}
	if errors.Is(err, context.DeadlineExceeded) {
		return "AWS did not answer in time"
	}
	if unsent, ok := errors.AsType[*url.Error](err); ok {
		return escape.Line(unsent.Err.Error())
	}
	return "no usable answer"
}

// awsCommand is an AWS CLI command for the profile, ready to paste.
func awsCommand(profile string, words ...string) string {
	argv := append([]string{"aws"}, words...)
	return escape.Command(append(argv, "--profile", profile)...)
}
