package eks

import (
	"context"
	"encoding/base64"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"time"

	v4 "github.com/aws/aws-sdk-go-v2/aws/signer/v4"
)

const (
	tokenPrefix = "k8s-aws-v1."
	// signedLife is a minute less than EKS accepts a token for.
	signedLife = 14 * time.Minute
	// emptyBody is the SHA-256 of nothing.
	emptyBody = "e3b0c44298fc1c149afbf4c8996fb92427ae41e4649b934ca495991b7852b855"
)

// Token is an EKS token, and when it ends.
type Token struct {
	Text string
	End  time.Time
}

// Sign makes the token for a cluster as `aws eks get-token` would. It ends
// no later than the keys that signed it, where their end is known.
func (as Signer) Sign(ctx context.Context, cluster string) (Token, error) {
	s, address, err := as.signing()
	if err != nil {
		return Token{}, err
	}
	keys, err := s.Retrieve(ctx)
	if err != nil {
		return Token{}, err
	}
	now := time.Now()
	request := &http.Request{Method: http.MethodGet, URL: address, Header: http.Header{"X-K8s-Aws-Id": {cluster}}}
	signed, _, err := v4.NewSigner().PresignHTTP(ctx, keys, request, emptyBody, stsService.name, signingRegion(s.region), now)
	if err != nil {
		return Token{}, fmt.Errorf("cannot sign the token: %w", err)
	}
	end := now.Add(signedLife)
	if keys.CanExpire && keys.Expires.Before(end) {
		end = keys.Expires
	}
	return Token{
		Text: tokenPrefix + base64.RawURLEncoding.EncodeToString([]byte(signed)),
		End:  end.Truncate(time.Second),
	}, nil
}

// Obstacle says why Sign could not stand in exactly for the AWS CLI, or "" if
// it can. It reads the AWS files, and runs and asks nothing.
func (as Signer) Obstacle() string {
	// Keys that happen to be in this shell would hide the profile, which other shells will use.
	as.Env = append([]string{"AWS_ACCESS_KEY_ID="}, as.Env...)
	s, _, err := as.signing()
	if err != nil {
		return err.Error()
	}
	for r, ok := s.source.(role); ok; r, ok = r.from.(role) {
		if r.mfaSerial != "" {
			return fmt.Sprintf("the AWS profile %q needs an MFA code, which kguard would ask for with every new token", s.profile)
		}
	}
	return ""
}

// signing returns all of a token that can be known without keys.
func (as Signer) signing() (awsSetup, *url.URL, error) {
	s, err := as.setup(nil)
	if err != nil {
		return s, nil, err
	}
	u, err := s.endpoint(stsService, s.region)
	if err != nil {
		return s, nil, err
	}
	if !strings.HasSuffix(u.Path, "/") {
		u.Path += "/"
	}
	// EKS ignores the number, but refuses a token without it.
	u.RawQuery = "Action=GetCallerIdentity&Version=2011-06-15&X-Amz-Expires=60"
	return s, u, nil
}
