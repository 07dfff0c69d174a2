package eks

import (
	"context"
	"errors"

	"github.com/aws/smithy-go"

	"kguard/internal/cluster"
)

// Fate is what EKS knows of the cluster at an endpoint, in full.
type Fate struct {
	Kind cluster.Fate
	// Now is the cluster as EKS has it, if it lives or was re-created.
	Now cluster.Cluster
	// Why says why nothing is known.
	Why string
}

// Fate asks EKS about c. From another account or region a living cluster looks
// exactly like a destroyed one, so that takes an ARN which STS bears out.
func (e *Client) Fate(ctx context.Context, c cluster.Cluster, as Signer) Fate {
	if c.Name == "" || c.ARN == "" && c.EKSHost() == "" {
		return Fate{}
	}
	now, err := e.Describe(ctx, c, as)
	same := err == nil && now.Server != "" && cluster.Same(now.Cluster, c)
	// A successor that is ending is nothing to move to, so its fate is the entry's too.
	ours := same || err == nil && now.ARN == c.ARN && c.EKSRegion() == c.Region
	switch {
	case ours && now.status == "DELETING":
		return Fate{Kind: cluster.Deleting}
	case ours && now.status == "FAILED":
		return Fate{Kind: cluster.Failed}
	case same:
		return Fate{Kind: cluster.Lives, Now: now.Cluster}
	case err != nil && !errors.Is(err, errNoSuchCluster):
		return Fate{Why: whyUnknown(err)}
	case c.ARN == "":
		return Fate{Why: "the entry names no account"}
	case c.EKSRegion() != c.Region:
		return Fate{Why: "the entry's ARN and endpoint are in different regions"}
	case err == nil && now.ARN != c.ARN:
		return Fate{Why: "the profile is for account " + now.Account()}
	case err == nil && (now.Server == "" || now.status == "CREATING"):
		return Fate{Why: "it is being created"}
	case err == nil && c.EKSHost() == "":
		return Fate{Why: "the entry reaches it through another address"}
	case err == nil:
		return Fate{Kind: cluster.Recreated, Now: now.Cluster}
	}
	account, err := e.account(ctx, as.in(c.Region))
	switch {
	case err != nil:
		return Fate{Why: whyUnknown(err)}
	case account != c.Account():
		return Fate{Why: "the profile is for account " + account}
	}
	return Fate{Kind: cluster.Destroyed}
}

// whyUnknown words the error of a question in a few words that quote no credential.
func whyUnknown(err error) string {
	if api, ok := errors.AsType[smithy.APIError](err); ok {
		return api.ErrorCode()
	}
	switch {
	case errors.Is(err, errMayPrompt):
		return errMayPrompt.Error()
	case errors.Is(err, context.DeadlineExceeded):
		return "no answer in time"
	}
	return "no credentials, or no connection"
}
