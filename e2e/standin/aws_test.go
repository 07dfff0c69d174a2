package standin_test

import (
	"context"
	"encoding/base64"
	"errors"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	v4 "github.com/aws/aws-sdk-go-v2/aws/signer/v4"
	"github.com/aws/aws-sdk-go-v2/service/eks"
	"github.com/aws/aws-sdk-go-v2/service/eks/types"
	"github.com/aws/aws-sdk-go-v2/service/sts"

	"kguard/e2e/standin"
)

const (
	ourAccount   = "111122223333"
	otherAccount = "444455556666"
)

func startAWS(t *testing.T) (*standin.AWS, standin.AWSCredentials) {
	t.Helper()
	a := standin.NewAWS()
	t.Cleanup(a.Close)
	return a, a.AddUser(ourAccount, "ci")
}

func sdkCredentials(c standin.AWSCredentials) aws.Credentials {
	return aws.Credentials{AccessKeyID: c.AccessKeyID, SecretAccessKey: c.SecretAccessKey, SessionToken: c.SessionToken}
}

func sdkConfig(a *standin.AWS, c standin.AWSCredentials, region string) aws.Config {
	return aws.Config{
		Region: region, BaseEndpoint: new(a.URL()),
		Credentials: aws.CredentialsProviderFunc(func(context.Context) (aws.Credentials, error) { return sdkCredentials(c), nil }),
	}
}

func TestEKSClusterLife(t *testing.T) {
	a, user := startAWS(t)
	client := eks.NewFromConfig(sdkConfig(a, user, "us-west-2"))
	a.OnCreate(func(c *standin.EKSCluster) error { c.CA = []byte("ca"); return nil })
	create := &eks.CreateClusterInput{
		Name: new("dev"), RoleArn: new("role"),
		ResourcesVpcConfig: &types.VpcConfigRequest{EndpointPublicAccess: new(false), EndpointPrivateAccess: new(true)},
	}
	before := time.Now().Truncate(time.Second)
	if out, err := client.CreateCluster(t.Context(), create); err != nil || out.Cluster.Endpoint != nil {
		t.Fatalf("create: %v, want a cluster with no endpoint yet", err)
	}
	if _, err := client.CreateCluster(t.Context(), create); !errors.As(err, new(*types.ResourceInUseException)) {
		t.Errorf("second create: %v", err)
	}

	describe := &eks.DescribeClusterInput{Name: new("dev")}
	out, err := client.DescribeCluster(t.Context(), describe)
	if err != nil {
		t.Fatal(err)
	}
	c := out.Cluster
	if *c.Arn != "arn:aws:eks:us-west-2:111122223333:cluster/dev" || c.Status != types.ClusterStatusActive ||
		!strings.HasSuffix(*c.Endpoint, ".gr7.us-west-2.eks.amazonaws.com") || *c.CertificateAuthority.Data != "Y2E=" ||
		c.CreatedAt.Before(before) || c.ResourcesVpcConfig.EndpointPublicAccess || !c.ResourcesVpcConfig.EndpointPrivateAccess {
		t.Errorf("described %+v", c)
	}

	a.OnDelete(func(standin.EKSCluster) error { return errors.New("in use") })
	if _, err := client.DeleteCluster(t.Context(), &eks.DeleteClusterInput{Name: new("dev")}); err == nil {
		t.Error("the hook did not stop the delete")
	}
	a.OnDelete(nil)
	if _, err := client.DeleteCluster(t.Context(), &eks.DeleteClusterInput{Name: new("dev")}); err != nil {
		t.Fatal(err)
	}
	if _, err := client.DescribeCluster(t.Context(), describe); !errors.As(err, new(*types.ResourceNotFoundException)) {
		t.Errorf("describe after delete: %v", err)
	}
}

func TestEKSKeepsAccountsAndRegionsApart(t *testing.T) {
	a, user := startAWS(t)
	a.PutCluster(standin.EKSCluster{Account: ourAccount, Region: "us-west-2", Name: "dev"})
	for name, c := range map[string]struct {
		config aws.Config
		want   []string
	}{
		"its own":         {sdkConfig(a, user, "us-west-2"), []string{"dev"}},
		"another region":  {sdkConfig(a, user, "eu-west-1"), nil},
		"another account": {sdkConfig(a, a.AddUser(otherAccount, "ci"), "us-west-2"), nil},
	} {
		client := eks.NewFromConfig(c.config)
		if out, err := client.ListClusters(t.Context(), nil); err != nil || !slices.Equal(out.Clusters, c.want) {
			t.Errorf("%s: list gave %+v, %v", name, out, err)
		}
		if _, err := client.DescribeCluster(t.Context(), &eks.DescribeClusterInput{Name: new("dev")}); (err == nil) != (c.want != nil) {
			t.Errorf("%s: describe gave %v", name, err)
		}
	}
}

func TestSTSRoleSessionBelongsToTheRolesAccount(t *testing.T) {
	a, user := startAWS(t)
	role, err := sts.NewFromConfig(sdkConfig(a, user, "us-west-2")).AssumeRole(t.Context(),
		&sts.AssumeRoleInput{RoleArn: new("arn:aws:iam::444455556666:role/admin"), RoleSessionName: new("deploy")})
	if err != nil {
		t.Fatal(err)
	}
	c := role.Credentials
	session := standin.AWSCredentials{AccessKeyID: *c.AccessKeyId, SecretAccessKey: *c.SecretAccessKey, SessionToken: *c.SessionToken}
	who, err := sts.NewFromConfig(sdkConfig(a, session, "us-west-2")).GetCallerIdentity(t.Context(), nil)
	if err != nil || *who.Account != otherAccount || *who.Arn != "arn:aws:sts::444455556666:assumed-role/admin/deploy" {
		t.Errorf("got %+v, %v", who, err)
	}

	session.SessionToken = ""
	if _, err := sts.NewFromConfig(sdkConfig(a, session, "us-west-2")).GetCallerIdentity(t.Context(), nil); err == nil {
		t.Error("a session's key worked without its token")
	}
}

func signEKSToken(t *testing.T, c standin.AWSCredentials, cluster string, at time.Time) string {
	t.Helper()
	request, err := http.NewRequestWithContext(t.Context(), http.MethodGet,
		"https://sts.us-west-2.amazonaws.com/?Action=GetCallerIdentity&Version=2011-06-15&X-Amz-Expires=60", nil)
	if err != nil {
		t.Fatal(err)
	}
	request.Header.Set("x-k8s-aws-id", cluster)
	const emptyHash = "e3b0c44298fc1c149afbf4c8996fb92427ae41e4649b934ca495991b7852b855"
	url, _, err := v4.NewSigner().PresignHTTP(t.Context(), sdkCredentials(c), request, emptyHash, "sts", "us-west-2", at)
	if err != nil {
		t.Fatal(err)
	}
	return "k8s-aws-v1." + base64.RawURLEncoding.EncodeToString([]byte(url))
}

func TestEKSTokenCheck(t *testing.T) {
	a, user := startAWS(t)
	wrongSecret := standin.AWSCredentials{AccessKeyID: user.AccessKeyID, SecretAccessKey: "wrong"}
	now := time.Now()
	for _, c := range []struct{ token, want string }{
		{signEKSToken(t, user, "dev", now), `"authenticated":true,"user":{"username":"arn:aws:iam::111122223333:user/ci"`},
		{signEKSToken(t, user, "prod", now), `"authenticated":false,"error":"the token is not signed for dev"`},
		{signEKSToken(t, wrongSecret, "dev", now), `"authenticated":false,"error":"the token is not signed for dev"`},
		{signEKSToken(t, user, "dev", now.Add(-time.Hour)), `"authenticated":false,"error":"the token has expired"`},
		{"static", `"authenticated":false,"error":"not an EKS token"`},
	} {
		reply := httptest.NewRecorder()
		body := strings.NewReader(`{"spec":{"token":"` + c.token + `"}}`)
		a.TokenReview("dev").ServeHTTP(reply, httptest.NewRequestWithContext(t.Context(), http.MethodPost, "/", body))
		if !strings.Contains(reply.Body.String(), c.want) {
			t.Errorf("got %s, want %s", reply.Body, c.want)
		}
	}
}

func TestFaultsStayWithTheirService(t *testing.T) {
	a, user := startAWS(t)
	config := sdkConfig(a, user, "us-west-2")
	config.RetryMaxAttempts = 1
	for fault, want := range map[standin.AWSFault]string{
		standin.Throttle: "ThrottlingException", standin.Deny: "AccessDeniedException", standin.Hang: "deadline exceeded",
	} {
		a.Fail(standin.EKS, fault)
		patience := time.Minute
		if fault == standin.Hang {
			patience = 50 * time.Millisecond
		}
		ctx, cancel := context.WithTimeout(t.Context(), patience)
		_, err := eks.NewFromConfig(config).DescribeCluster(ctx, &eks.DescribeClusterInput{Name: new("dev")})
		cancel()
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
		if _, err := sts.NewFromConfig(config).GetCallerIdentity(t.Context(), nil); err != nil {
			t.Errorf("STS shared the fault of EKS: %v", err)
		}
	}
}
