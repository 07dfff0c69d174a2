package eks

import (
	"cmp"
	"context"
	"encoding/base64"
	"errors"
	"net"
	"net/url"
	"strings"
	"sync"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/smithy-go/encoding/httpbinding"
	smithytime "github.com/aws/smithy-go/time"

	"kguard/internal/cluster"
)

// questionDeadline bounds one question to AWS, with its retries.
const questionDeadline = 5 * time.Second

// Client asks AWS about clusters, as whoever a kubeconfig entry signs as. It keeps
// its answers, so it is meant for one verdict or one sweep.
type Client struct {
	resolver *net.Resolver
	mayRun   bool

	sessions  memo[asker, session]
	accounts  memo[asker, string]
	described memo[question, Described]
}

// errMayPrompt is a profile that was not used because it could ask the user something.
var errMayPrompt = errors.New("its AWS profile could prompt")

// asker is a Signer in a form that is comparable.
type asker struct{ region, profile, role, env string }

// identifying are the variables of an entry that count in a question. It has no say in where that is sent.
var identifying = []string{
	"AWS_PROFILE", "AWS_DEFAULT_PROFILE", "AWS_CONFIG_FILE", "AWS_SHARED_CREDENTIALS_FILE",
	"AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY", "AWS_SESSION_TOKEN",
}

func (as Signer) in(region string) asker {
	a := asker{region: region, profile: as.Profile, role: as.Role}
	for _, name := range identifying {
		if value := as.Env.Get(name); value != "" {
			a.env += name + "=" + value + "\x00"
		}
	}
	return a
}

type question struct {
	asker
	name string
}

// New returns a Client that finds AWS through resolver. mayRun allows a profile's
// credential_process, which could prompt.
func New(resolver *net.Resolver, mayRun bool) *Client {
	return &Client{resolver: resolver, mayRun: mayRun}
}

// Described is a cluster as EKS has it now. It may have no server unless it is in working order.
type Described struct {
	cluster.Cluster
	Created time.Time
	status  string
}

var errNoSuchCluster = errors.New("EKS has no such cluster")

// Describe asks for the cluster of c's name and region.
func (e *Client) Describe(ctx context.Context, c cluster.Cluster, as Signer) (Described, error) {
	q := question{as.in(cmp.Or(c.EKSRegion(), as.Region)), c.Name}
	return e.described.get(q, func() (Described, error) {
		ctx, cancel := context.WithTimeout(ctx, questionDeadline)
		defer cancel()
		if q.name == "" {
			return Described{}, errors.New("the cluster has no name")
		}
		s, keys, err := e.signedIn(ctx, q.asker)
		if err != nil {
			return Described{}, err
		}
		var reply struct{ Cluster *description }
		err = call(ctx, s, request{service: eksService, region: s.region, path: "clusters/" + httpbinding.EscapePath(q.name, true), keys: &keys}, &reply)
		if answer, ok := errors.AsType[refused](err); ok && answer.Code == "ResourceNotFoundException" {
			return Described{}, errNoSuchCluster
		}
		if err != nil {
			return Described{}, err
		}
		return fromEKS(reply.Cluster)
	})
}

// description is a cluster in EKS's answer.
type description struct {
	ARN, Endpoint, Status string
	// CreatedAt is in seconds since 1970.
	CreatedAt            *float64
	CertificateAuthority struct{ Data string }
	ResourcesVPCConfig   *struct{ EndpointPublicAccess bool }
}

func fromEKS(got *description) (Described, error) {
	if got == nil {
		return Described{}, errors.New("EKS gave an empty answer")
	}
	d := Described{status: got.Status}
	if got.CreatedAt != nil {
		d.Created = smithytime.ParseEpochSeconds(*got.CreatedAt)
	}
	d.Cluster, _ = cluster.FromARN(got.ARN)
	d.Server = got.Endpoint
	if data := got.CertificateAuthority.Data; data != "" {
		d.CA, _ = base64.StdEncoding.DecodeString(data)
	}
	d.Private = got.ResourcesVPCConfig != nil && !got.ResourcesVPCConfig.EndpointPublicAccess
	return d, nil
}

// account returns the account that STS says the signer is in.
func (e *Client) account(ctx context.Context, a asker) (string, error) {
	return e.accounts.get(a, func() (string, error) {
		ctx, cancel := context.WithTimeout(ctx, questionDeadline)
		defer cancel()
		s, keys, err := e.signedIn(ctx, a)
		if err != nil {
			return "", err
		}
		var reply struct {
			Account string `xml:"GetCallerIdentityResult>Account"`
		}
		if err := call(ctx, s, stsRequest(s.region, "GetCallerIdentity", url.Values{}, &keys), &reply); err != nil {
			return "", err
		}
		if reply.Account == "" {
			return "", errors.New("STS gave an empty answer")
		}
		return reply.Account, nil
	})
}

// session gets an asker's keys once for all of its questions, none of which waits for them past its deadline.
type session struct {
	awsSetup
	keys *aws.CredentialsCache
}

func (e *Client) signedIn(ctx context.Context, a asker) (awsSetup, aws.Credentials, error) {
	s, err := e.sessions.get(a, func() (session, error) {
		setup, err := Signer{a.region, a.profile, a.role, strings.Split(a.env, "\x00")}.setup(e)
		return session{setup, aws.NewCredentialsCache(setup)}, err
	})
	if err != nil {
		return awsSetup{}, aws.Credentials{}, err
	}
	keys, err := s.keys.Retrieve(ctx)
	return s.awsSetup, keys, err
}

// memo computes each value once, however many ask for it at the same time.
type memo[K comparable, V any] struct {
	values sync.Map // K → func() (V, error)
}

func (m *memo[K, V]) get(key K, compute func() (V, error)) (V, error) {
	once, _ := m.values.LoadOrStore(key, sync.OnceValues(compute))
	return once.(func() (V, error))()
}
