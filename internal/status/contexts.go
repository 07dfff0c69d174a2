package status

import (
	"context"
	"slices"

	"golang.org/x/sync/errgroup"

	"kguard/config"
	"kguard/internal/cluster"
	"kguard/internal/eks"
	"kguard/internal/kubeconfig"
	"kguard/internal/probe"
)

// atOnce keeps the checks within the open-file limit of a macOS shell.
const atOnce = 100

// Context is a row of the table of contexts.
type Context struct {
	Name    string          `json:"name"`
	Current bool            `json:"current"`
	Cluster cluster.Cluster `json:"cluster"`
	Guarded bool            `json:"guarded"`
	// Unguarded says why it is not guarded.
	Unguarded string         `json:"unguarded,omitempty"`
	Endpoint  probe.Endpoint `json:"endpoint"`
	// EKS is what EKS knows of a cluster whose endpoint is not found.
	EKS cluster.Fate `json:"eks,omitempty"`
	// SameAs names a context of what seems another cluster, which kguard
	// cannot tell from this one.
	SameAs string `json:"same_as,omitempty"`
}

func contexts(ctx context.Context, all []kubeconfig.Context, settings config.Settings) []Context {
	all = slices.DeleteFunc(slices.Clone(all), func(c kubeconfig.Context) bool { return c.Pruned != "" })
	rows := make([]Context, len(all))
	network := probe.New(settings.DNSServer)
	aws := eks.New(network.Resolver(), false)
	var checks errgroup.Group
	checks.SetLimit(atOnce)
	for i, c := range all {
		why := unguarded(c, settings.Mode)
		rows[i] = Context{
			Name: c.Name, Current: c.Current, Cluster: c.Cluster.Identity(),
			Guarded: why == "", Unguarded: why, Endpoint: probe.Silent, SameAs: lookalike(c, all),
		}
		if c.Cluster.Server != "" {
			checks.Go(func() error {
				if rows[i].Endpoint = network.Reach(ctx, c.Cluster, c.ProxyURL); rows[i].Endpoint == probe.NoSuchHost {
					rows[i].EKS = aws.Fate(ctx, c.Cluster, c.Issuer.Signer()).Kind
				}
				return nil
			})
		}
	}
	_ = checks.Wait() // no check fails
	return rows
}

func unguarded(c kubeconfig.Context, mode config.Mode) string {
	if why := c.Unguarded(); why != "" || mode == config.Enforce {
		return why
	}
	return "the mode is " + string(mode)
}

// lookalike finds a context that counts as c's cluster although its user logs in
// to another, as with Teleport, which puts many clusters behind one URL and CA.
func lookalike(c kubeconfig.Context, all []kubeconfig.Context) string {
	if c.Cluster.Server == "" || c.Cluster.EKSHost() != "" {
		return ""
	}
	i := slices.IndexFunc(all, func(other kubeconfig.Context) bool {
		return c.Issuer.Behind != other.Issuer.Behind && c.Issuer.Behind != "" && other.Issuer.Behind != "" && cluster.Same(c.Cluster, other.Cluster)
	})
	if i < 0 {
		return ""
	}
	return all[i].Name
}
