package eks

import (
	"context"
	"errors"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/aws/arn"
	"github.com/aws/aws-sdk-go-v2/config"
	"github.com/aws/aws-sdk-go-v2/credentials"

	"kguard/internal/store/cache"
)

// accountDeadline is short, since a run waits for the answer and can do without it.
const accountDeadline = 2 * time.Second

// AccountOf returns the account in an ARN.
func AccountOf(resource string) (string, error) {
	if parsed, err := arn.Parse(resource); err == nil && parsed.AccountID != "" {
		return parsed.AccountID, nil
	}
	return "", errors.New("its role's ARN names no account")
}

// ProviderAccount returns the account that Terraform's aws provider signs in to with a profile, which may be empty.
// Only keys that are written out take a question to STS, whose answer is cached if keep is set.
// Nothing is run, and no metadata service asked.
func (e *Client) ProviderAccount(ctx context.Context, profile, region string, keep bool) (string, error) {
	s, err := Signer{Region: region, Profile: profile}.setup(e)
	if err != nil {
		return "", err
	}
	// The provider is built on the SDK, so its order counts here and not the CLI's.
	if s.hasEnvironmentKeys() {
		keys, err := s.environmentKeys(ctx)
		if err != nil {
			return "", err
		}
		return e.accountOfKeys(ctx, s, keys, keep)
	}
	if s.hasEnvironmentToken() {
		return AccountOf(s.env.Get("AWS_ROLE_ARN"))
	}
	p, err := config.LoadSharedConfigProfile(ctx, s.profile, func(o *config.LoadSharedConfigOptions) {
		o.ConfigFiles, o.CredentialsFiles = []string{configPath(s.env)}, []string{credentialsPath(s.env)}
	})
	if _, missing := errors.AsType[config.SharedConfigProfileNotExistError](err); err != nil && !missing {
		return "", errors.New("its AWS profile does not load")
	}
	switch sdkSource(&p).method {
	case byRole, byWebIdentity:
		return AccountOf(p.RoleARN)
	case byLogin:
		return AccountOf(p.LoginSession)
	case bySSO:
		if p.SSOAccountID != "" {
			return p.SSOAccountID, nil
		}
	case byKeys:
		return e.accountOfKeys(ctx, s, p.Credentials, keep)
	case byProcess:
		return "", errMayPrompt
	case byHost:
	}
	return "", errors.New("no AWS credentials are set here")
}

// accountOfKeys trusts any cached answer, since a key belongs to one account for life.
func (e *Client) accountOfKeys(ctx context.Context, s setup, keys aws.Credentials, keep bool) (string, error) {
	accounts := cache.Open("accounts", 30*24*time.Hour)
	key := cache.Key([]string{keys.AccessKeyID, s.setting("endpoint_url"), s.env.Get("AWS_ENDPOINT_URL_STS"), s.settings["services"]})
	if account := accounts.Read(key); len(account) > 0 {
		return string(account), nil
	}
	ctx, cancel := context.WithTimeout(ctx, accountDeadline)
	defer cancel()
	asking := session{setup: s}
	if err := asking.load(ctx, config.WithCredentialsProvider(credentials.StaticCredentialsProvider{Value: keys})); err != nil {
		return "", errors.New("its AWS profile does not load")
	}
	account, err := e.keyAccounts.get(key, func() (string, error) { return callerAccount(ctx, asking.config) })
	if err != nil {
		return "", errors.New("STS did not say: " + whyUnknown(err))
	}
	if keep {
		accounts.Write(key, []byte(account))
	}
	return account, nil
}
