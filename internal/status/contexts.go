package status

import (
	"cmp"
	"context"
	"slices"

	"golang.org/x/sync/errgroup"

	"kguard/config"
	"kguard/internal/cluster"
	"kguard/internal/eks"
	"kguard/internal/evidence"
	"kguard/internal/kubeconfig"
	"kguard/internal/probe"
	"kguard/internal/terminal"
	"kguard/internal/verdict"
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
	// SameAs is always empty, since clusters behind one URL are told apart by their commands.
	SameAs string `json:"same_as,omitempty"`
	verdict.Protection
}

// Contexts checks the endpoint of each of kubectl's contexts, until ctx ends.
func Contexts(ctx context.Context, setup evidence.Setup) []Context {
	files, err := kubeconfig.Load(kubeconfig.Paths(setup.Kubeconfig))
	if err != nil {
		return []Context{} // Judge reports it
	}
	settings := setup.Settings
	all := slices.DeleteFunc(files.Contexts(), func(c kubeconfig.Context) bool { return c.Pruned != "" })
	rows := make([]Context, len(all))
	network := probe.New(settings.DNSServer)
	aws := eks.New(network.Resolver(), false)
	ev := evidence.InDir(ctx, setup, "", evidence.AtRest)
	progress := terminal.Start("checking clusters", 0)
	defer progress.End()
	var checks errgroup.Group
	checks.SetLimit(atOnce)
	for i, c := range all {
		why := cmp.Or(files.Broken(c), unguarded(c, settings.Mode))
		rows[i] = Context{
			Name: c.Name, Current: c.Current, Cluster: c.Cluster.Identity(),
			Guarded: why == "", Unguarded: why, Endpoint: probe.Silent, Protection: ev.Protection(c.Cluster),
		}
		if c.Cluster.Server != "" {
			checks.Go(func() error {
				rows[i].Endpoint = network.Reach(ctx, c.Cluster, c.ProxyURL)
				if rows[i].Endpoint == probe.NoSuchHost {
					rows[i].EKS = aws.Fate(ctx, c.Cluster, eks.SignerOf(c.Issuer)).Kind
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
