// Package eks owns all that kguard knows of AWS. It finds credentials as the AWS CLI
// does, signs tokens with them, and asks EKS about clusters.
package eks

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/url"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/smithy-go"

	"kguard/internal/escape"
	"kguard/internal/process"
	"kguard/internal/token/issuer"
)

// awsPatience bounds one call to AWS, with its retries.
const awsPatience = 20 * time.Second

// Signer is what a token command says of who signs: the options of
// `aws eks get-token`, and what the kubeconfig entry adds to the environment.
type Signer struct {
	Region, Profile, Role string
	Env                   process.Env
}

// SignerOf returns who a command signs as.
func SignerOf(c issuer.Command) Signer {
	return Signer{Region: c.Region, Profile: c.Profile, Role: c.Role, Env: c.Env}
}

// awsSetup is what the AWS CLI would make of a command's options, its environment and the AWS files.
type awsSetup struct {
	env   process.Env
	files awsFiles

	profile  string
	settings section
	// explicit says that --profile named the profile, which shuts out credentials in the environment.
	explicit        bool
	region          string
	fips, dualStack bool
	source          keySource
	// asking is set when the keys are for its questions, and not for a token.
	asking *Client
}

func (as Signer) setup(asking *Client) (awsSetup, error) {
	s := awsSetup{asking: asking, env: slices.Concat(os.Environ(), as.Env), profile: as.Profile, explicit: as.Profile != ""}
	if asking != nil {
		// STS confirms who asks, so a question need not fail on an empty variable as the CLI does.
		s.env = slices.DeleteFunc(s.env, func(v string) bool { return strings.Index(v, "=") == len(v)-1 })
	}
	var err error
	if s.files, err = readAWSFiles(s.env, os.ReadFile); err != nil {
		return s, err
	}
	named := s.explicit
	if !named {
		if s.profile, named = firstSet(s.env, "AWS_PROFILE", "AWS_DEFAULT_PROFILE"); !named {
			s.profile = "default"
		}
	}
	var exists bool
	if s.settings, exists = s.files.profile(s.profile); named && !exists {
		return s, fmt.Errorf("the AWS profile %q does not exist; see aws configure list-profiles", s.profile)
	}
	if name := s.settings["services"]; name != "" && s.files.services[name] == nil {
		return s, fmt.Errorf("the AWS profile %q names services that are not defined; add [services %s]", s.profile, escape.Line(name))
	}
	s.fips, s.dualStack = s.enabled("use_fips_endpoint"), s.enabled("use_dualstack_endpoint")
	s.region = cmp.Or(as.Region, s.env.Get("AWS_REGION"), s.env.Get("AWS_DEFAULT_REGION"), s.settings["region"])
	switch {
	case s.region == "":
		return s, errors.New("no AWS region is known; add --region")
	case strings.Contains(s.region, "fips"):
		return s, fmt.Errorf("%q is not a region; name the plain one and set AWS_USE_FIPS_ENDPOINT=true", s.region)
	}
	if s.source, err = s.chooseSource(); as.Role != "" {
		s.source = role{from: s.source, arn: as.Role, session: roleSession}
	}
	return s, err
}

// Retrieve gets the keys.
func (s awsSetup) Retrieve(ctx context.Context) (aws.Credentials, error) {
	return s.source.keys(ctx, s)
}

// setting returns a setting of the profile, unless the variable of the same name overrides it.
func (s awsSetup) setting(key string) string {
	if value, set := s.env.Lookup("AWS_" + strings.ToUpper(key)); set {
		return value
	}
	return s.settings[key]
}

func (s awsSetup) enabled(key string) bool { return strings.EqualFold(s.setting(key), "true") }

// explained is an error of a call to AWS, in words that quote no secret.
type explained struct {
	text string
	err  error
}

func (e explained) Error() string { return e.text }
func (e explained) Unwrap() error { return e.err }

// cause is the part of such an error that a person can use. AWS quotes what it
// was sent in some messages, so the secrets of the request are taken out.
func cause(err error, secrets ...string) string {
	text := err.Error()
	if answer, ok := errors.AsType[smithy.APIError](err); ok {
		text = answer.ErrorCode() + ": " + answer.ErrorMessage()
	} else if errors.Is(err, context.DeadlineExceeded) {
		text = "AWS did not answer in time"
	} else if unsent, ok := errors.AsType[*url.Error](err); ok {
		text = unsent.Err.Error()
	}
	for _, secret := range secrets {
		if secret != "" {
			text = strings.ReplaceAll(text, secret, "...")
		}
	}
	return escape.Line(text)
}

// awsCommand is an AWS CLI command for the profile, ready to paste.
func awsCommand(profile string, words ...string) string {
	return escape.Command(slices.Concat([]string{"aws"}, words, []string{"--profile", profile})...)
}
