package eks

import (
	"cmp"
	"context"
	"encoding/base64"
	"errors"
	"net"
	"sync"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	awshttp "github.com/aws/aws-sdk-go-v2/aws/transport/http"
	"github.com/aws/aws-sdk-go-v2/config"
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

	sessions  memo[asker, aws.Config]
	accounts  memo[asker, string]
	described memo[question, Described]
}

type asker struct {
	identity identity
	region   string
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

// Described is a cluster as EKS has it now. It has no server while it is being created.
type Described struct {
	cluster.Cluster
	Created time.Time
}

var errNoSuchCluster = errors.New("EKS has no such cluster")

// Describe asks for the cluster of c's name and region.
func (e *Client) Describe(ctx context.Context, c cluster.Cluster, as Signer) (Described, error) {
	q := question{asker{as.identity(), cmp.Or(c.EKSRegion(), as.Region)}, c.Name}
	return e.described.get(q, func() (Described, error) {
		ctx, cancel := context.WithTimeout(ctx, questionDeadline)
		defer cancel()
		cfg, err := e.session(ctx, q.asker)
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
	d := Described{Created: aws.ToTime(got.CreatedAt)}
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
		cfg, err := e.session(ctx, s)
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

func (e *Client) session(ctx context.Context, s asker) (aws.Config, error) {
	return e.sessions.get(s, func() (aws.Config, error) {
		client := awshttp.NewBuildableClient().WithDialerOptions(func(d *net.Dialer) { d.Resolver = e.resolver })
		return s.identity.config(ctx, s.region, e.mayRun, config.WithHTTPClient(client), config.WithRetryMaxAttempts(2))
	})
}

// memo computes each value once, however many ask for it at the same time.
type memo[K comparable, V any] struct {
	values sync.Map // K → func() (V, error)
}

func (m *memo[K, V]) get(key K, compute func() (V, error)) (V, error) {
	once, _ := m.values.LoadOrStore(key, sync.OnceValues(compute))
	return once.(func() (V, error))()
}
