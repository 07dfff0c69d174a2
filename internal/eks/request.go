package eks

import (
	"cmp"
	"context"
	"crypto/sha256"
	"crypto/tls"
	"crypto/x509"
	"encoding/json"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"os"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/aws/retry"
	v4 "github.com/aws/aws-sdk-go-v2/aws/signer/v4"
	awshttp "github.com/aws/aws-sdk-go-v2/aws/transport/http"
	"github.com/aws/smithy-go"
	smithyhttp "github.com/aws/smithy-go/transport/http"

	"kguard/internal/store/safefile"
)

// The SDK's service clients are not used, since every run of kguard would pay for their initialisers.

// mostSkew is how far the clock may be from AWS's before a refusal is put down to it.
const mostSkew = 4 * time.Minute

// request is one call to AWS. It is a POST if it has a body.
type request struct {
	service service
	region  string
	// path follows the endpoint's, is escaped, and may have a query.
	path   string
	header http.Header
	body   string
	// keys sign it, unless they are nil.
	keys *aws.Credentials
}

func stsRequest(region, action string, form url.Values, keys *aws.Credentials) request {
	form.Set("Action", action)
	form.Set("Version", "2011-06-15")
	return request{
		service: stsService, region: region, keys: keys,
		header: http.Header{"Content-Type": {"application/x-www-form-urlencoded"}}, body: form.Encode(),
	}
}

// call sends a request, again if the SDK would, and reads the answer into reply.
func call[Reply any](ctx context.Context, s awsSetup, r request, reply *Reply) error {
	endpoint, err := s.endpoint(r.service, r.region)
	if err != nil {
		return err
	}
	client, err := s.httpClient()
	if err != nil {
		return err
	}
	var skew time.Duration
	policy := retry.AddWithErrorCodes(retry.NewStandard(), "IDPCommunicationError")
	for attempt := 1; ; attempt++ {
		data, err := r.send(ctx, client, endpoint, time.Now().Add(skew))
		if err == nil {
			if len(data) > 0 && decode(r.service, data, reply) != nil {
				return errors.New("the answer is not in the form that AWS gives")
			}
			return nil
		}
		again := policy.IsErrorRetryable(err)
		if answer, ok := errors.AsType[refused](err); ok && r.keys != nil && answer.status <= http.StatusForbidden && (answer.skew-skew).Abs() > mostSkew {
			again, skew = true, answer.skew
		}
		if !again || attempt == s.attempts() {
			return err
		}
		delay, _ := policy.RetryDelay(attempt, err) // fails only if its random numbers do
		select {
		case <-time.After(delay):
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

func decode[Reply any](from service, data []byte, reply *Reply) error {
	if from == stsService {
		return xml.Unmarshal(data, reply)
	}
	return json.Unmarshal(data, reply)
}

func (r request) send(ctx context.Context, client aws.HTTPClient, endpoint *url.URL, now time.Time) ([]byte, error) {
	method := http.MethodGet
	if r.body != "" {
		method = http.MethodPost
	}
	address := endpoint.String()
	if r.path != "" {
		address = strings.TrimSuffix(address, "/") + "/" + r.path
	}
	sent, err := http.NewRequestWithContext(ctx, method, address, strings.NewReader(r.body))
	if err != nil {
		return nil, err
	}
	if r.header != nil {
		sent.Header = r.header.Clone()
	}
	sent.Header.Set("User-Agent", "kguard")
	if r.keys != nil {
		hash := fmt.Sprintf("%x", sha256.Sum256([]byte(r.body)))
		if err := v4.NewSigner().SignHTTP(ctx, *r.keys, sent, hash, r.service.name, signingRegion(r.region), now); err != nil {
			return nil, err
		}
	}
	answer, err := client.Do(sent)
	if err != nil {
		return nil, &smithyhttp.RequestSendError{Err: err}
	}
	defer answer.Body.Close()
	data, err := io.ReadAll(safefile.Reader(answer.Body, 1<<20))
	if err != nil || answer.StatusCode/100 == 2 {
		return data, err
	}
	return nil, r.service.refusal(answer, data)
}

// refused is an error that AWS answered with.
type refused struct {
	*smithy.GenericAPIError
	status int
	// skew is how far AWS's clock is ahead.
	skew time.Duration
}

// HTTPStatusCode is what the SDK's policy for retries goes by.
func (r refused) HTTPStatusCode() int { return r.status }

func (s service) refusal(answer *http.Response, data []byte) refused {
	var body struct {
		Code    string `xml:"Error>Code"`
		Message string `xml:"Error>Message"`
		Type    string `xml:"-" json:"__type"`
	}
	_ = decode(s, data, &body) // a proxy's page has only its status
	// A code may be written as namespace#Code:URL.
	code, _, _ := strings.Cut(cmp.Or(answer.Header.Get("X-Amzn-Errortype"), body.Code, body.Type, "UnknownError"), ":")
	r := refused{status: answer.StatusCode, GenericAPIError: &smithy.GenericAPIError{
		Code: code[strings.Index(code, "#")+1:], Message: cmp.Or(body.Message, http.StatusText(answer.StatusCode)),
	}}
	if date, err := http.ParseTime(answer.Header.Get("Date")); err == nil {
		r.skew = time.Until(date)
	}
	return r
}

// attempts are fewer for a question, which a verdict can do without.
func (s awsSetup) attempts() int {
	if s.asking != nil {
		return 2
	}
	return retry.DefaultMaxAttempts
}

func (s awsSetup) httpClient() (aws.HTTPClient, error) {
	transport := awshttp.NewBuildableClient()
	// The SDK's own client follows a 307, and so would send a login or a secret to wherever that points.
	client := &http.Client{CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}
	if s.asking != nil {
		transport = transport.WithDialerOptions(func(d *net.Dialer) { d.Resolver = s.asking.resolver })
	}
	through := transport.GetTransport()
	client.Transport = through
	bundle := cmp.Or(s.setting("ca_bundle"), s.env.Get("REQUESTS_CA_BUNDLE"))
	if bundle == "" {
		return client, nil
	}
	pem, err := os.ReadFile(underHome(s.env, bundle))
	if err != nil {
		return nil, fmt.Errorf("cannot read the CA bundle for AWS: %w", err)
	}
	roots := x509.NewCertPool()
	if !roots.AppendCertsFromPEM(pem) {
		return nil, fmt.Errorf("the CA bundle %q holds no PEM certificate", bundle)
	}
	through.TLSClientConfig = &tls.Config{RootCAs: roots, MinVersion: tls.VersionTLS12}
	return client, nil
}
