package eks

import (
	"cmp"
	"context"
	"encoding/base64"
	"errors"
	"net"
	"strings"
	"sync"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/eks"
	"github.com/aws/aws-sdk-go-v2/service/eks/types"
	"github.com/aws/aws-sdk-go-v2/service/sts"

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
	status  types.ClusterStatus
}

var errNoSuchCluster = errors.New("EKS has no such cluster")

// Describe asks for the cluster of c's name and region.
func (e *Client) Describe(ctx context.Context, c cluster.Cluster, as Signer) (Described, error) {
	q := question{as.in(cmp.Or(c.EKSRegion(), as.Region)), c.Name}
	return e.described.get(q, func() (Described, error) {
		ctx, cancel := context.WithTimeout(ctx, questionDeadline)
		defer cancel()
		cfg, err := e.config("eks", q.asker)
		if err != nil {
			return Described{}, err
		}
		out, err := eks.NewFromConfig(cfg).DescribeCluster(ctx, &eks.DescribeClusterInput{Name: &q.name})
		if _, ok := errors.AsType[*types.ResourceNotFoundException](err); ok {
			return Described{}, errNoSuchCluster
		}
		if err != nil {
			return Described{}, err
		}
		return fromEKS(out.Cluster)
	})
}

func fromEKS(got *types.Cluster) (Described, error) {
	if got == nil {
		return Described{}, errors.New("EKS gave an empty answer")
	}
	d := Described{Created: aws.ToTime(got.CreatedAt), status: got.Status}
	d.Cluster, _ = cluster.FromARN(aws.ToString(got.Arn))
	d.Server = aws.ToString(got.Endpoint)
	if got.CertificateAuthority != nil {
		d.CA, _ = base64.StdEncoding.DecodeString(aws.ToString(got.CertificateAuthority.Data))
	}
	d.Private = got.ResourcesVpcConfig != nil && !got.ResourcesVpcConfig.EndpointPublicAccess
	return d, nil
}

// account returns the account that STS says the signer is in.
func (e *Client) account(ctx context.Context, s asker) (string, error) {
	return e.accounts.get(s, func() (string, error) {
		ctx, cancel := context.WithTimeout(ctx, questionDeadline)
		defer cancel()
		cfg, err := e.config("sts", s)
		if err != nil {
			return "", err
		}
		out, err := sts.NewFromConfig(cfg).GetCallerIdentity(ctx, &sts.GetCallerIdentityInput{})
		if err != nil {
			return "", err
		}
		return aws.ToString(out.Account), nil
	})
}

// session gets an asker's keys once for all of its questions, none of which waits for them past its deadline.
type session struct {
	awsSetup
	keys *aws.CredentialsCache
}

func (e *Client) config(service string, a asker) (aws.Config, error) {
	s, err := e.sessions.get(a, func() (session, error) {
		setup, err := Signer{a.region, a.profile, a.role, strings.Split(a.env, "\x00")}.setup(e)
		return session{setup, aws.NewCredentialsCache(setup)}, err
	})
	if err != nil {
		return aws.Config{}, err
	}
	cfg, err := s.client(service, s.region)
	cfg.Credentials = s.keys
	return cfg, err
}

// memo computes each value once, however many ask for it at the same time.
type memo[K comparable, V any] struct {
	values sync.Map // K → func() (V, error)
}

func (m *memo[K, V]) get(key K, compute func() (V, error)) (V, error) {
	once, _ := m.values.LoadOrStore(key, sync.OnceValues(compute))
	return once.(func() (V, error))()
}
