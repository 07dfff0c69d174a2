package eks

import (
	"crypto/sha1"
	"crypto/sha256"
	"encoding/json"
	"encoding/pem"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"regexp"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	v4 "github.com/aws/aws-sdk-go-v2/aws/signer/v4"
	"github.com/aws/aws-sdk-go-v2/credentials"
	"github.com/aws/aws-sdk-go-v2/service/eks"
	"github.com/aws/aws-sdk-go-v2/service/sso"
	"github.com/aws/aws-sdk-go-v2/service/ssooidc"
	"github.com/aws/aws-sdk-go-v2/service/sts"

	"kguard/e2e/sample"
	"kguard/e2e/standin"
	"kguard/internal/cluster"
)

const sessionProfile = "[profile p]\nsso_account_id = 1\nsso_role_name = A+b\nsso_session = s\n[sso-session s]\nsso_region = us-west-2\nsso_start_url = u\n"

var (
	sessionLogin = fmt.Sprintf(".aws/sso/cache/%x.json", sha1.Sum([]byte("s")))
	someKeys     = aws.Credentials{AccessKeyID: "ID", SecretAccessKey: "SECRET", SessionToken: "SESSION"}
	signature    = regexp.MustCompile(`Credential=ID/\d+/([^/]+)/([^/]+)/aws4_request, SignedHeaders=([^,]+),`)
)

func loginUntil(year string) string {
	return `{"accessToken": "a+b", "refreshToken": "r", "clientId": "c", "clientSecret": "SECRET", "startUrl": "u", "expiresAt": "` + year + `-01-01T00:00:00Z"}`
}

// gist returns all of a request that AWS goes by, and whether its signature is right for what arrived.
func gist(r *http.Request) string {
	body := sample.Must(io.ReadAll(r.Body))
	text := fmt.Sprintf("%s %s %s", r.Method, r.RequestURI, body)
	for _, name := range []string{"Content-Type", "X-Amz-Sso_bearer_token", "X-Amz-Security-Token"} {
		text += fmt.Sprintf(" %s=%s", name, r.Header.Get(name))
	}
	signed := signature.FindStringSubmatch(r.Header.Get("Authorization"))
	if signed == nil {
		return text + " unsigned"
	}
	again := sample.Must(http.NewRequestWithContext(r.Context(), r.Method, "http://"+r.Host+r.RequestURI, strings.NewReader(string(body))))
	for name := range strings.SplitSeq(signed[3], ";") {
		if name != "host" && name != "content-length" {
			again.Header.Set(name, r.Header.Get(name))
		}
	}
	at := sample.Must(time.Parse("20060102T150405Z", r.Header.Get("X-Amz-Date")))
	err := v4.NewSigner().SignHTTP(r.Context(), someKeys, again, fmt.Sprintf("%x", sha256.Sum256(body)), signed[2], signed[1], at)
	return fmt.Sprint(text, signed[1:3], err == nil && again.Header.Get("Authorization") == r.Header.Get("Authorization"))
}

func TestRequestsAreTheSDKs(t *testing.T) {
	const arn = "arn:aws:iam::1:role/r"
	ctx := t.Context()
	signs := func() { _, _ = withProfile("p").Sign(ctx, "dev") }
	for name, c := range map[string]struct {
		config, loginEnds string
		ours              func()
		sdks              func(aws.Config)
	}{
		"AssumeRole": {
			roleProfile + "credential_source = Environment\nrole_session_name = a+b@c\nexternal_id = x&y\nduration_seconds = 900\nmfa_serial = phone", "", signs,
			func(cfg aws.Config) {
				_, _ = sts.NewFromConfig(cfg).AssumeRole(ctx, &sts.AssumeRoleInput{
					RoleArn: new(arn), RoleSessionName: new("a+b@c"), ExternalId: new("x&y"),
					DurationSeconds: new(int32(900)), SerialNumber: new("phone"), TokenCode: new(standin.MFACode),
				})
			},
		},
		"AssumeRoleWithWebIdentity": {roleProfile + "web_identity_token_file = secret\nrole_session_name = me", "", signs, func(cfg aws.Config) {
			_, _ = sts.NewFromConfig(cfg).AssumeRoleWithWebIdentity(ctx,
				&sts.AssumeRoleWithWebIdentityInput{RoleArn: new(arn), RoleSessionName: new("me"), WebIdentityToken: new("SECRET")})
		}},
		"GetCallerIdentity": {"", "", func() { _, _ = confined().account(ctx, asker{region: "us-west-2"}) }, func(cfg aws.Config) {
			_, _ = sts.NewFromConfig(cfg).GetCallerIdentity(ctx, nil)
		}},
		"DescribeCluster": {
			"", "", func() {
				_, _ = confined().Describe(ctx, cluster.Cluster{Name: "a/b c:d?", Region: "us-west-2"}, Signer{})
			},
			func(cfg aws.Config) {
				_, _ = eks.NewFromConfig(cfg).DescribeCluster(ctx, &eks.DescribeClusterInput{Name: new("a/b c:d?")})
			},
		},
		"GetRoleCredentials": {sessionProfile, "2099", signs, func(cfg aws.Config) {
			_, _ = sso.NewFromConfig(cfg).GetRoleCredentials(ctx, &sso.GetRoleCredentialsInput{AccessToken: new("a+b"), AccountId: new("1"), RoleName: new("A+b")})
		}},
		"CreateToken": {sessionProfile, "2001", signs, func(cfg aws.Config) {
			_, _ = ssooidc.NewFromConfig(cfg).CreateToken(ctx,
				&ssooidc.CreateTokenInput{ClientId: new("c"), ClientSecret: new("SECRET"), GrantType: new("refresh_token"), RefreshToken: new("r")})
		}},
	} {
		t.Run(name, func(t *testing.T) {
			seen := make(chan string, 8)
			server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
				seen <- gist(r)
				w.WriteHeader(http.StatusForbidden)
			}))
			defer server.Close()
			h := newSigningHome(t, c.config)
			h.types(standin.MFACode + "\n")
			h.write(sessionLogin, loginUntil(c.loginEnds))
			t.Setenv("AWS_ENDPOINT_URL", server.URL+"/base")
			t.Setenv("AWS_ACCESS_KEY_ID", someKeys.AccessKeyID)
			t.Setenv("AWS_SECRET_ACCESS_KEY", someKeys.SecretAccessKey)
			t.Setenv("AWS_SESSION_TOKEN", someKeys.SessionToken)
			c.ours()
			c.sdks(aws.Config{Region: "us-west-2", BaseEndpoint: new(server.URL + "/base"), Credentials: credentials.StaticCredentialsProvider{Value: someKeys}})
			if len(seen) != 2 {
				t.Fatalf("%d requests were sent", len(seen))
			}
			if ours, sdks := <-seen, <-seen; ours != sdks || strings.HasSuffix(ours, "false") {
				t.Errorf("kguard sends\n%s\nand the SDK\n%s", ours, sdks)
			}
		})
	}
}

func TestWhatIsSentAgain(t *testing.T) {
	stsError := func(code string) string { return "<E><Error><Code>" + code + "</Code></Error></E>" }
	var all sync.WaitGroup // so that the pauses overlap
	defer all.Wait()
	for name, c := range map[string]struct {
		service  service
		status   int
		body     string
		failures int32
		skew     time.Duration
		sent     int32
		why      string
	}{
		"throttling":        {stsService, 400, stsError("Throttling"), 1, 0, 2, ""},
		"a silent provider": {stsService, 400, stsError("IDPCommunicationError"), 1, 0, 2, ""},
		"a proxy's page":    {eksService, 503, "<html>", 1, 0, 2, ""},
		"a wrong clock":     {stsService, 403, stsError("SignatureDoesNotMatch"), 1, time.Hour, 2, ""},
		"without end":       {eksService, 429, `{"__type": "eks#ThrottlingException:url"}`, 9, 0, 2, "ThrottlingException"},
		"a denial":          {stsService, 403, stsError("AccessDenied"), 1, 0, 1, "AccessDenied"},
		"a redirect":        {eksService, 302, "", 1, 0, 1, "UnknownError"},
		"one with the body": {eksService, 307, "", 1, 0, 1, "UnknownError"},
	} {
		all.Go(func() {
			var sent atomic.Int32
			server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
				now := time.Now().Add(c.skew).UTC()
				w.Header().Set("Date", now.Format(http.TimeFormat))
				signed, _ := time.Parse("20060102T150405Z", r.Header.Get("X-Amz-Date"))
				if sent.Add(1) <= c.failures || now.Sub(signed) > time.Minute {
					w.Header().Set("Location", "/elsewhere")
					w.WriteHeader(c.status)
					fmt.Fprint(w, c.body)
				}
			}))
			defer server.Close()
			s := awsSetup{asking: confined(), env: []string{"AWS_ENDPOINT_URL=" + server.URL}}
			err := call(t.Context(), s, request{service: c.service, region: "us-west-2", keys: &someKeys}, &struct{}{})
			if sent.Load() != c.sent || (err == nil) != (c.why == "") || err != nil && whyUnknown(err) != c.why {
				t.Errorf("%s: sent %d times, and got %v", name, sent.Load(), err)
			}
		})
	}
}

func TestTheCABundleIsTrusted(t *testing.T) {
	h := newSigningHome(t, "")
	server := httptest.NewTLSServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) {}))
	defer server.Close()
	h.write("ca", string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw})))
	for bundle, want := range map[string]string{"ca": "<nil>", "secret": "holds no PEM", "absent": "cannot read the CA bundle"} {
		s := awsSetup{env: []string{"AWS_ENDPOINT_URL=" + server.URL, "AWS_CA_BUNDLE=" + bundle}}
		if err := call(t.Context(), s, stsRequest("us-west-2", "GetCallerIdentity", url.Values{}, nil), &struct{}{}); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("%s: got %v", bundle, err)
		}
	}
}

func TestAnSSOSessionIsRenewed(t *testing.T) {
	h := newSigningHome(t, sessionProfile)
	renewed := h.AddLogin("cy")
	var allowed atomic.Bool
	oidc := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		if !allowed.Load() {
			w.Header().Set("X-Amzn-Errortype", "InvalidGrantException")
			w.WriteHeader(http.StatusBadRequest)
			return
		}
		fmt.Fprintf(w, `{"accessToken": %q, "refreshToken": "next", "expiresIn": 3600}`, renewed)
	}))
	defer oidc.Close()
	as := withProfile("p", "AWS_ENDPOINT_URL_SSO_OIDC="+oidc.URL)
	h.write(sessionLogin, loginUntil("2001"))
	got, err := as.Sign(t.Context(), "dev")
	if got.Text != "" || !strings.Contains(fmt.Sprint(err), "aws sso login") || string(sample.Must(os.ReadFile(sessionLogin))) != loginUntil("2001") {
		t.Errorf("a refusal gave %q, %v, or changed the login", got.Text, err)
	}

	allowed.Store(true)
	h.signs(as, "A+b/cy")
	var saved struct {
		AccessToken, RefreshToken, ClientSecret, StartURL string
		ExpiresAt                                         time.Time
	}
	sample.NoError(t, json.Unmarshal(sample.Must(os.ReadFile(sessionLogin)), &saved))
	if !slices.Equal([]string{saved.AccessToken, saved.RefreshToken, saved.ClientSecret, saved.StartURL}, []string{renewed, "next", "SECRET", "u"}) ||
		time.Until(saved.ExpiresAt).Round(time.Minute) != time.Hour {
		t.Errorf("saved %+v", saved)
	}
}
