package standin

import (
	"context"
	"crypto/rand"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"time"
)

// AWS stands in for EKS and STS in every account and region at one loopback
// URL. A request's account is that of its access key, and its region is the
// one in its signature's scope. Only tokens have their signatures recomputed.
type AWS struct {
	server *httptest.Server
	cancel context.CancelFunc // ends the requests that are held back

	mu       sync.Mutex
	keys     map[string]awsKey     // by access key ID
	clusters map[string]EKSCluster // by ARN
	logins   map[string]string     // subjects by token
	onCreate func(*EKSCluster) error
	onDelete func(EKSCluster) error
	delay    time.Duration
	faults   map[AWSService]AWSFault
}

// AWSCredentials sign requests as one user or role session.
type AWSCredentials struct {
	AccessKeyID     string
	SecretAccessKey string
	SessionToken    string
}

// AWSIdentity is who signed.
type AWSIdentity struct {
	Account string
	ARN     string
	// By is who assumed the role, for a role's session: an ARN, or the subject of a login.
	By string
}

type awsKey struct {
	AWSCredentials
	AWSIdentity
}

// NewAWS starts a stand-in with no users and no clusters.
func NewAWS() *AWS {
	a := &AWS{keys: map[string]awsKey{}, clusters: map[string]EKSCluster{}, logins: map[string]string{}, faults: map[AWSService]AWSFault{}}
	mux := http.NewServeMux()
	mux.HandleFunc("/{$}", a.routeSTS)
	mux.HandleFunc("GET /federation/credentials", a.ssoRoleCredentials)
	mux.Handle("POST /clusters", a.signed(EKS, a.createCluster))
	mux.Handle("GET /clusters", a.signed(EKS, a.listClusters))
	mux.Handle("GET /clusters/{name}", a.signed(EKS, a.describeCluster))
	mux.Handle("DELETE /clusters/{name}", a.signed(EKS, a.deleteCluster))
	ctx, cancel := context.WithCancel(context.Background())
	a.server, a.cancel = httptest.NewUnstartedServer(mux), cancel
	a.server.Config.BaseContext = func(net.Listener) context.Context { return ctx }
	a.server.Start()
	return a
}

// URL is the value for AWS_ENDPOINT_URL.
func (a *AWS) URL() string { return a.server.URL }

// Close stops the server.
func (a *AWS) Close() {
	a.cancel()
	a.server.Close()
}

// AddUser makes an IAM user and returns its keys.
func (a *AWS) AddUser(account, name string) AWSCredentials {
	return a.addKey("AKIA", "", AWSIdentity{Account: account, ARN: "arn:aws:iam::" + account + ":user/" + name})
}

func (a *AWS) addKey(prefix, sessionToken string, who AWSIdentity) AWSCredentials {
	creds := AWSCredentials{AccessKeyID: prefix + rand.Text()[:16], SecretAccessKey: rand.Text(), SessionToken: sessionToken}
	a.mu.Lock()
	defer a.mu.Unlock()
	a.keys[creds.AccessKeyID] = awsKey{creds, who}
	return creds
}

// awsCaller is what a signature's credential says of a request.
type awsCaller struct {
	awsKey
	region string
	scope  string // date/region/service/aws4_request
}

// caller looks up a credential of the form key/date/region/service/aws4_request.
func (a *AWS) caller(credential, sessionToken string) (awsCaller, bool) {
	id, scope, _ := strings.Cut(credential, "/")
	parts := strings.Split(scope, "/")
	a.mu.Lock()
	defer a.mu.Unlock()
	key, ok := a.keys[id]
	if !ok || len(parts) != 4 || key.SessionToken != sessionToken {
		return awsCaller{}, false
	}
	return awsCaller{awsKey: key, region: parts[1], scope: scope}, true
}

func (a *AWS) signed(service AWSService, serve func(http.ResponseWriter, *http.Request, awsCaller)) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if a.obstruct(service, w, r) {
			return
		}
		_, rest, _ := strings.Cut(r.Header.Get("Authorization"), "Credential=")
		credential, _, _ := strings.Cut(rest, ",")
		who, ok := a.caller(credential, r.Header.Get("X-Amz-Security-Token"))
		if !ok {
			service.fail(w, http.StatusForbidden, "InvalidClientTokenId", "the stand-in does not know these credentials")
			return
		}
		serve(w, r, who)
	})
}

// awsPartition returns the name and the domain of a region's partition.
func awsPartition(region string) (name, domain string) {
	for _, p := range []struct{ prefix, name, domain string }{
		{"cn-", "aws-cn", "amazonaws.com.cn"},
		{"us-gov-", "aws-us-gov", "amazonaws.com"},
		{"eusc-", "aws-eusc", "amazonaws.eu"},
		{"us-iso-", "aws-iso", "c2s.ic.gov"},
		{"us-isob-", "aws-iso-b", "sc2s.sgov.gov"},
		{"eu-isoe-", "aws-iso-e", "cloud.adc-e.uk"},
		{"us-isof-", "aws-iso-f", "csp.hci.ic.gov"},
	} {
		if strings.HasPrefix(region, p.prefix) {
			return p.name, p.domain
		}
	}
	return "aws", "amazonaws.com"
}
