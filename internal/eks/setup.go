// Package eks owns all that kguard knows of AWS. It has the SDK find the credentials that
// the AWS CLI would, signs tokens with them, and asks EKS about clusters.
package eks

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	smithyhttp "github.com/aws/smithy-go/transport/http"

	"kguard/internal/process"
	"kguard/internal/token/issuer"
)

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

// setup is what the AWS CLI would make of a command's options, its environment and the AWS files.
type setup struct {
	env   process.Env
	files awsFiles

	profile  string
	settings section
	// explicit says that --profile named the profile, which shuts out credentials in the environment.
	explicit     bool
	region, role string
	// asking is set when the keys are for its questions, and not for a token.
	asking *Client
}

func (as Signer) setup(asking *Client) (setup, error) {
	s := setup{env: slices.Concat(os.Environ(), as.Env), profile: as.Profile, explicit: as.Profile != "", role: as.Role, asking: asking}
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
		s.profile, named = firstSet(s.env, "AWS_PROFILE", "AWS_DEFAULT_PROFILE")
	}
	if !named {
		s.profile = "default"
	}
	var exists bool
	s.settings, exists = s.files.profile(s.profile)
	if named && !exists {
		return s, fmt.Errorf("the AWS profile %q does not exist; see aws configure list-profiles", s.profile)
	}
	s.region = cmp.Or(as.Region, s.env.Get("AWS_REGION"), s.env.Get("AWS_DEFAULT_REGION"), s.settings["region"])
	switch {
	case s.region == "":
		return s, errors.New("no AWS region is known; add --region")
	case !smithyhttp.ValidHostLabel(s.region):
		// It can come from a kubeconfig's ARN, which must have no say in the domain.
		return s, fmt.Errorf("%q is not an AWS region", s.region)
	}
	return s, nil
}

// setting returns a setting of the profile, unless the variable of the same name overrides it.
func (s setup) setting(key string) string {
	if value, set := s.env.Lookup("AWS_" + strings.ToUpper(key)); set {
		return value
	}
	return s.settings[key]
}

// hasEnvironmentKeys reports whether keys in the environment sign, whatever the profile says.
func (s setup) hasEnvironmentKeys() bool {
	return !s.explicit && s.env.Get("AWS_ACCESS_KEY_ID") != ""
}

// hasEnvironmentToken reports whether the environment names a web identity token that counts.
func (s setup) hasEnvironmentToken() bool {
	return !s.explicit && s.env.Get("AWS_WEB_IDENTITY_TOKEN_FILE") != ""
}
