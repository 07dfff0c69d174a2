package prune

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"kguard/internal/cluster"
	"kguard/internal/eks"
	"kguard/internal/kubeconfig"
	"kguard/internal/probe"
	"kguard/internal/store"
	"kguard/internal/terminal"
)

const reachDeadline = 3 * time.Second

// Pruner prunes one list of kubeconfigs.
type Pruner struct {
	// Paths are the files, as in KUBECONFIG.
	Paths   []string
	Store   store.Store
	Network probe.Network
	// Kguard is the program that a placeholder runs.
	Kguard string
	// MayRun allows an AWS profile's credential_process, which could prompt.
	MayRun bool
	// Unattended does not remove what the user has restored.
	Unattended bool
	// AtOnce is how many clusters are checked side by side.
	AtOnce int
}

// Finding is a cluster entry, its signs, and what follows from them.
type Finding struct {
	kubeconfig.ClusterEntry
	Signs  Signs
	Action Action
}

// Label is the name by which the user knows the cluster.
func (f Finding) Label() string { return cmp.Or(f.Cluster.Name, f.Name) }

// ContextNames returns the names of the contexts that use the entry.
func (f Finding) ContextNames() []string {
	var names []string
	for _, c := range f.Contexts {
		names = append(names, c.Name)
	}
	return names
}

// Survey checks the cluster entries that want accepts, and changes nothing.
func (p Pruner) Survey(ctx context.Context, want func(cluster.Cluster) bool) ([]Finding, error) {
	config, err := kubeconfig.Load(p.Paths)
	if err != nil {
		return nil, err
	}
	entries := slices.DeleteFunc(config.Clusters(), func(e kubeconfig.ClusterEntry) bool {
		return e.Cluster.Server == "" || !want(e.Cluster)
	})
	return p.survey(ctx, entries), ctx.Err()
}

// SurveyNamed checks the clusters of contexts that the user wants removed.
func (p Pruner) SurveyNamed(ctx context.Context, contexts []string) ([]Finding, error) {
	config, err := kubeconfig.Load(p.Paths)
	if err != nil {
		return nil, err
	}
	var names []string
	for _, name := range contexts {
		c, ok := config.Context(name)
		if !ok {
			return nil, fmt.Errorf("no context %q in %s", name, strings.Join(p.Paths, ", "))
		}
		if c.Cluster.Server == "" {
			return nil, fmt.Errorf("context %q has no cluster to check", name)
		}
		names = append(names, c.ClusterEntry)
	}
	findings := p.survey(ctx, slices.DeleteFunc(config.Clusters(), func(e kubeconfig.ClusterEntry) bool { return !slices.Contains(names, e.Name) }))
	for i, f := range findings {
		findings[i].Action = f.Signs.named()
	}
	return findings, ctx.Err()
}

func (p Pruner) survey(ctx context.Context, entries []kubeconfig.ClusterEntry) []Finding {
	if len(entries) == 0 {
		return nil
	}
	s := surveyor{network: p.Network, eks: eks.New(p.Network.Resolver(), p.MayRun), history: readHistory(ctx, p.Store)}
	findings := make([]Finding, len(entries))
	var checks errgroup.Group
	checks.SetLimit(p.AtOnce)
	progress := new(terminal.Progress)
	if !p.Unattended {
		progress = terminal.Start("checking clusters", len(entries))
	}
	defer progress.End()
	for i, entry := range entries {
		checks.Go(func() error {
			signs := s.signs(ctx, entry)
			findings[i] = Finding{ClusterEntry: entry, Signs: signs, Action: signs.Action()}
			progress.Step()
			return nil
		})
	}
	_ = checks.Wait() // no check fails
	return findings
}

// surveyor gathers signs.
type surveyor struct {
	network probe.Network
	eks     *eks.Client
	history history
}

func (s surveyor) signs(ctx context.Context, e kubeconfig.ClusterEntry) Signs {
	past := s.history.of(e.Cluster)
	signs := Signs{State: past.left, Private: past.known.Private, Answer: s.reach(ctx, e.Cluster, e.ProxyURL)}
	if e.Insecure && signs.Answer == probe.Untrusted {
		signs.Answer = probe.Alive // the entry trusts whatever answers
	}
	if signs.Answer == probe.Alive {
		return signs // that settles it, so no AWS profile is woken
	}
	signs.Busy, signs.EKS = past.busy, s.fate(ctx, e, past.known)
	switch signs.Answer {
	case probe.NoSuchHost:
		signs.Endpoint = probe.ControlName(e.Cluster) != "" // any other name may be behind a VPN
	case probe.Refused:
		// Any other loopback address may be a tunnel that is closed.
		signs.Endpoint = e.Cluster.IsLoopback() && past.known.Server != "" && past.known.Address() == e.Cluster.Address()
	}
	signs.Successor = s.successor(ctx, e, signs, past)
	return signs
}

func (s surveyor) reach(ctx context.Context, c cluster.Cluster, proxyURL string) probe.Endpoint {
	ctx, cancel := context.WithTimeout(ctx, reachDeadline)
	defer cancel()
	return s.network.Reach(ctx, c, proxyURL)
}

// fate asks EKS as each of the entry's users, until one gets an answer.
func (s surveyor) fate(ctx context.Context, e kubeconfig.ClusterEntry, known cluster.Cluster) eks.Fate {
	c := e.Cluster
	if c.ARN == "" && known.ARN != "" {
		// eksctl's entries name no account, but a state that had the cluster does.
		c.Name, c.Region, c.ARN = known.Name, known.Region, known.ARN
	}
	var fate eks.Fate
	for _, context := range e.Contexts {
		fate = s.eks.Fate(ctx, c, eks.SignerOf(context.Issuer))
		if fate.Kind != cluster.FateUnknown {
			break
		}
	}
	return fate
}

// successor returns the endpoint and CA that an entry which does not answer should take, if any.
func (s surveyor) successor(ctx context.Context, e kubeconfig.ClusterEntry, signs Signs, past past) cluster.Cluster {
	direct := e.Cluster.Host() == e.Cluster.EKSHost()
	now := past.known
	switch kind := signs.EKS.Kind; {
	case kind == cluster.Recreated && direct:
		return signs.EKS.Now
	case kind == cluster.FateUnknown && direct && past.successor.Server != "" && signs.Endpoint && !signs.Private:
		past.successor.Source = "state has it re-created"
		return past.successor
	case kind == cluster.Lives:
		now = signs.EKS.Now
	}
	if len(now.CA) == 0 || len(e.Cluster.CA) == 0 || bytes.Equal(now.CA, e.Cluster.CA) {
		return cluster.Cluster{}
	}
	// The entry's CA may be that of a proxy which opens TLS, so the new one has to work.
	rotated := cluster.Cluster{Server: e.Cluster.Server, TLSName: e.Cluster.TLSName, CA: now.CA, Source: "its CA was rotated"}
	if signs.Answer != probe.Untrusted || s.reach(ctx, rotated, e.ProxyURL) != probe.Alive {
		return cluster.Cluster{}
	}
	return rotated
}
