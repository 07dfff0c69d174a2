package eks

import (
	"context"
	"encoding/base64"
	"fmt"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/credentials"
	"github.com/aws/aws-sdk-go-v2/service/sts"
	smithyhttp "github.com/aws/smithy-go/transport/http"

	"kguard/internal/escape"
)

const (
	tokenPrefix = "k8s-aws-v1."
	// signedLife is a minute less than EKS accepts a token for.
	signedLife = 14 * time.Minute
)

// Token is an EKS token, and when it ends.
type Token struct {
	Text string
	End  time.Time
}

// Sign makes the token for a cluster as `aws eks get-token` would. It ends
// no later than the keys that signed it, where their end is known.
func (as Signer) Sign(ctx context.Context, cluster string) (Token, error) {
	s, err := as.session(ctx, nil)
	if err != nil {
		return Token{}, err
	}
	keys, err := s.keys(ctx)
	if err != nil {
		return Token{}, err
	}
	end := time.Now().Add(signedLife)
	if keys.CanExpire && keys.Expires.Before(end) {
		end = keys.Expires
	}
	text, err := s.presign(ctx, keys, cluster)
	return Token{Text: text, End: end.Truncate(time.Second)}, err
}

// presign sends nothing.
func (s session) presign(ctx context.Context, keys aws.Credentials, cluster string) (string, error) {
	client := sts.NewFromConfig(s.config, func(o *sts.Options) {
		o.Credentials = credentials.StaticCredentialsProvider{Value: keys}
	}, sts.WithAPIOptions(
		smithyhttp.SetHeaderValue("X-K8s-Aws-Id", cluster),
		smithyhttp.SetHeaderValue("X-Amz-Expires", "60"), // EKS ignores the number, but refuses a token without it
	))
	request, err := sts.NewPresignClient(client).PresignGetCallerIdentity(ctx, nil)
	if err != nil {
		return "", fmt.Errorf("cannot sign the token (%s); check the region and the endpoint settings", escape.Line(err.Error()))
	}
	return tokenPrefix + base64.RawURLEncoding.EncodeToString([]byte(request.URL)), nil
}

// Obstacle says why Sign could not stand in exactly for the AWS CLI, or "" if
// it can. It reads the AWS files, and runs and asks nothing.
func (as Signer) Obstacle() string {
	ctx := context.Background()
	// Credentials that happen to be in this shell would hide the profile, which other shells will use.
	as.Env = append([]string{"AWS_ACCESS_KEY_ID=", "AWS_WEB_IDENTITY_TOKEN_FILE="}, as.Env...)
	s, err := as.session(ctx, nil)
	if err != nil {
		return err.Error()
	}
	if s.needsMFA {
		return fmt.Sprintf("the AWS profile %q needs an MFA code, which kguard would ask for with every new token", s.profile)
	}
	// The SDK refuses some settings of the endpoint that the CLI takes.
	if _, err := s.presign(ctx, aws.Credentials{AccessKeyID: "trial", SecretAccessKey: "trial"}, "trial"); err != nil {
		return err.Error()
	}
	return ""
}
