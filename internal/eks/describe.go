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
	"github.com/aws/aws-sdk-go-v2/credentials"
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
	// keyAccounts is by the key of the cache of accounts.
	keyAccounts memo[string, string]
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
		config, err := e.signedIn(ctx, q.asker)
		if err != nil {
			return Described{}, err
		}
		reply, err := eks.NewFromConfig(config).DescribeCluster(ctx, &eks.DescribeClusterInput{Name: &q.name})
		if _, gone := errors.AsType[*types.ResourceNotFoundException](err); gone {
			return Described{}, errNoSuchCluster
		}
		if err != nil {
			return Described{}, explained{"EKS did not answer: " + cause(err), err}
		}
		return fromEKS(reply.Cluster)
	})
}

func fromEKS(got *types.Cluster) (Described, error) {
	if got == nil {
		return Described{}, errors.New("EKS gave an empty answer")
	}
	d := Described{status: string(got.Status), Created: aws.ToTime(got.CreatedAt)}
	d.Cluster, _ = cluster.FromARN(aws.ToString(got.Arn))
	d.Server = aws.ToString(got.Endpoint)
	if ca := got.CertificateAuthority; ca != nil && aws.ToString(ca.Data) != "" {
		d.CA, _ = base64.StdEncoding.DecodeString(*ca.Data)
	}
	d.Private = got.ResourcesVpcConfig != nil && !got.ResourcesVpcConfig.EndpointPublicAccess
	return d, nil
}

// account returns the account that STS says the signer is in.
func (e *Client) account(ctx context.Context, a asker) (string, error) {
	return e.accounts.get(a, func() (string, error) {
		ctx, cancel := context.WithTimeout(ctx, questionDeadline)
		defer cancel()
		config, err := e.signedIn(ctx, a)
		if err != nil {
			return "", err
		}
		return callerAccount(ctx, config)
	})
}

func callerAccount(ctx context.Context, config aws.Config) (string, error) {
	reply, err := sts.NewFromConfig(config).GetCallerIdentity(ctx, nil)
	if err != nil {
		return "", err
	}
	if aws.ToString(reply.Account) == "" {
		return "", errors.New("STS gave an empty answer")
	}
	return *reply.Account, nil
}

// signedIn gets an asker's keys once for all of its questions, none of which waits for them past its deadline.
func (e *Client) signedIn(ctx context.Context, a asker) (aws.Config, error) {
	s, err := e.sessions.get(a, func() (session, error) {
		return Signer{a.region, a.profile, a.role, strings.Split(a.env, "\x00")}.session(ctx, e)
	})
	if err != nil {
		return aws.Config{}, err
	}
	keys, err := s.keys(ctx)
	// With these keys and no provider, an error of the question is never one of the chain.
	s.config.Credentials = credentials.StaticCredentialsProvider{Value: keys}
	return s.config, err
}

// memo computes each value once, however many ask for it at the same time.
type memo[K comparable, V any] struct {
	values sync.Map // K → func() (V, error)
}

func (m *memo[K, V]) get(key K, compute func() (V, error)) (V, error) {
	once, _ := m.values.LoadOrStore(key, sync.OnceValues(compute))
	return once.(func() (V, error))()
}
