package eks

import (
	"cmp"
	"context"
	"errors"
	"os"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/config"
	"github.com/aws/aws-sdk-go-v2/credentials/processcreds"
	"github.com/aws/aws-sdk-go-v2/credentials/stscreds"
	"github.com/aws/aws-sdk-go-v2/service/sts"
	"github.com/aws/smithy-go/logging"
)

// roleSession is the AWS CLI's name for the session of --role-arn. RBAC mappings can depend on it.
const roleSession = "EKSGetTokenAuth"

// errMayPrompt is a profile that was not used because it could ask the user something.
var errMayPrompt = errors.New("its AWS profile could prompt")

// identity is a Signer in a form that is comparable.
type identity struct {
	// Profile is an explicit one, which beats keys in the environment. EnvProfile
	// is the entry's variable, which does not.
	Profile, EnvProfile string
	Role                string
	// These are the entry's own, where it sets them.
	ConfigFile, CredentialsFile string
	Keys                        aws.Credentials
}

func (as Signer) identity() identity {
	return identity{
		Profile: as.Profile, Role: as.Role,
		EnvProfile: cmp.Or(as.Env.Get("AWS_PROFILE"), as.Env.Get("AWS_DEFAULT_PROFILE")),
		ConfigFile: as.Env.Get("AWS_CONFIG_FILE"), CredentialsFile: as.Env.Get("AWS_SHARED_CREDENTIALS_FILE"),
		Keys: aws.Credentials{
			AccessKeyID: as.Env.Get("AWS_ACCESS_KEY_ID"), SecretAccessKey: as.Env.Get("AWS_SECRET_ACCESS_KEY"),
			SessionToken: as.Env.Get("AWS_SESSION_TOKEN"),
		},
	}
}

// config returns the SDK's configuration for the identity. It never asks for an MFA
// code, and runs a credential_process only if mayRun is set.
//
// It is for questions to EKS, where STS confirms the account, so the SDK's own
// order of credentials will do. A token needs the AWS CLI's: see source.
func (id identity) config(ctx context.Context, region string, mayRun bool, extra ...func(*config.LoadOptions) error) (aws.Config, error) {
	options := append([]func(*config.LoadOptions) error{
		config.WithRegion(region),
		config.WithLogger(logging.Nop{}),
		config.WithAssumeRoleCredentialOptions(func(o *stscreds.AssumeRoleOptions) {
			o.TokenProvider = func() (string, error) { return "", errMayPrompt }
		}),
	}, extra...)
	if id.ConfigFile != "" {
		options = append(options, config.WithSharedConfigFiles([]string{id.ConfigFile}))
	}
	if id.CredentialsFile != "" {
		options = append(options, config.WithSharedCredentialsFiles([]string{id.CredentialsFile}))
	}
	switch {
	case id.Profile != "":
		options = append(options, config.WithSharedConfigProfile(id.Profile))
	case id.Keys.HasKeys():
		options = append(options, config.WithCredentialsProvider(aws.CredentialsProviderFunc(
			func(context.Context) (aws.Credentials, error) { return id.Keys, nil })))
	case id.EnvProfile != "" && os.Getenv("AWS_ACCESS_KEY_ID") == "":
		options = append(options, config.WithSharedConfigProfile(id.EnvProfile))
	}
	// The SDK calls this only once it has chosen a process as the source of the credentials.
	runsProcess := false
	options = append(options, config.WithProcessCredentialOptions(func(*processcreds.Options) { runsProcess = true }))

	cfg, err := config.LoadDefaultConfig(ctx, options...)
	if err != nil {
		return aws.Config{}, err
	}
	if runsProcess && !mayRun {
		return aws.Config{}, errMayPrompt
	}
	if id.Role != "" {
		cfg.Credentials = aws.NewCredentialsCache(stscreds.NewAssumeRoleProvider(sts.NewFromConfig(cfg), id.Role,
			func(o *stscreds.AssumeRoleOptions) { o.RoleSessionName = roleSession }))
	}
	return cfg, nil
}
