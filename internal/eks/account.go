package eks

import (
	"context"
	"errors"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws/arn"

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
	// The provider goes by the SDK's order, which differs from the CLI's in two places.
	if !s.explicit && s.env.Get("AWS_ACCESS_KEY_ID") == "" && s.env.Get("AWS_WEB_IDENTITY_TOKEN_FILE") != "" {
		return AccountOf(s.env.Get("AWS_ROLE_ARN"))
	}
	switch source := s.source.(type) {
	case role:
		return AccountOf(source.arn)
	case webIdentity:
		return AccountOf(source.arn)
	case consoleLogin:
		return AccountOf(string(source))
	case ssoRole:
		if s.settings.has("aws_access_key_id") {
			return "", errors.New("its AWS profile has both keys and an SSO login")
		}
		return source.account, nil
	case fixedKeys:
		return e.accountOfKeys(ctx, source, asker{region: region, profile: profile}, s.configuredURL(stsService.name), keep)
	case credentialProcess:
		return "", errMayPrompt
	}
	return "", errors.New("no AWS credentials are set here")
}

// accountOfKeys trusts any cached answer, since a key belongs to one account for life.
func (e *Client) accountOfKeys(ctx context.Context, k fixedKeys, as asker, endpoint *string, keep bool) (string, error) {
	accounts, key := cache.Open("accounts", 30*24*time.Hour), cache.Key([]*string{&k.AccessKeyID, endpoint})
	if account := accounts.Read(key); len(account) > 0 {
		return string(account), nil
	}
	ctx, cancel := context.WithTimeout(ctx, accountDeadline)
	defer cancel()
	account, err := e.account(ctx, as)
	if err != nil {
		return "", errors.New("STS did not say: " + whyUnknown(err))
	}
	if keep {
		accounts.Write(key, []byte(account))
	}
	return account, nil
}
