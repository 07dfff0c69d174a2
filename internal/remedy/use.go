// Package remedy owns the ways in which a user settles a refusal. Use takes the kubeconfig to the
// root's cluster, Pin says which clusters the root is for, and Unlock opens one that Protect has closed.
package remedy

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"slices"
	"time"

	"kguard/internal/cluster"
	"kguard/internal/eks"
	"kguard/internal/evidence"
	"kguard/internal/kubeconfig"
	"kguard/internal/kubeconfig/guard"
	"kguard/internal/kubeconfig/overlay"
	"kguard/internal/probe"
	"kguard/internal/terraform"
	"kguard/internal/token/issuer"
)

// Switched says which context was chosen, and what was done to it.
type Switched struct {
	Context          kubeconfig.Context
	Added, Refreshed bool
}

// Use makes the root's cluster, or the one called name of several, the current
// context. The entry is guarded by the binary at self.
func Use(ctx context.Context, ev *evidence.Evidence, name, self string) (Switched, error) {
	c, err := Pick(ev, name)
	if err != nil {
		return Switched{}, err
	}
	paths := kubeconfig.Paths(ev.Kubeconfig)
	if err := overlay.Dir(ev.Store.OverlaysDir()).Empty(ev.Store, self, paths); err != nil {
		return Switched{}, err
	}
	done, err := entry(ctx, ev, c, self, func(c cluster.Cluster) error {
		profile, role := awsIdentity(ev, c)
		if fate := eksClient(ev).Fate(ctx, c, eks.SignerOf(issuer.Command{Profile: profile, Role: role})).Kind; fate.Ending() {
			return fmt.Errorf("EKS lists %s as %s, so no entry is written for it", c.Label(), fate)
		}
		return nil
	})
	if err == nil {
		done.Context, err = guarded(paths, done.Context.Name, self)
	}
	if err != nil {
		return Switched{}, err
	}
	return done, guard.Switch(paths, done.Context.Name)
}

// Entry returns the context for a cluster. An EKS entry is added or refreshed if need be,
// even for a cluster that is being deleted or has failed, since the command may be what destroys it.
func Entry(ctx context.Context, ev *evidence.Evidence, c cluster.Cluster, self string) (Switched, error) {
	return entry(ctx, ev, c, self, func(cluster.Cluster) error { return nil })
}

// entry writes nothing for a cluster that vet finds fault with.
func entry(ctx context.Context, ev *evidence.Evidence, c cluster.Cluster, self string, vet func(cluster.Cluster) error) (Switched, error) {
	paths := overlay.Dir(ev.Store.OverlaysDir()).Own(kubeconfig.Paths(ev.Kubeconfig))
	config, err := kubeconfig.Load(kubeconfig.Paths(ev.Kubeconfig))
	if err != nil {
		return Switched{}, err
	}
	var done Switched
	context, found, err := findContext(config, c)
	if err == nil && c.ARN != "" && (!found && !c.Addable() || found && isGone(ctx, ev, c, context)) {
		// An ARN is enough to ask EKS for the rest.
		if now, _ := eksClient(ev).Describe(ctx, c, eks.SignerOf(issuer.Command{Profile: profileOf(ev, c)})); now.ARN == c.ARN {
			c = now.Cluster
		} else if !found {
			err = fmt.Errorf("no context points at %s, and EKS does not describe it to you; log in to its account, or set AWS_PROFILE", c.ARN)
		}
	}
	outdated := err == nil && found && c.Addable() && isOutdated(ctx, ev, context, c)
	if outdated || err == nil && !found && c.ARN != "" {
		err = vet(c)
	}
	switch {
	case err != nil:
	case !found && c.ARN != "" && !c.Addable():
		err = fmt.Errorf("EKS gives no endpoint for %s; if it is being created, wait and run this again", c.Label())
	case !found && !c.Addable():
		err = fmt.Errorf("no context points at %s; get one with %s, then run this again", c.Label(), terraform.EntryTool(c))
	case !found:
		profile, role := awsIdentity(ev, c)
		context.Name, err = guard.AddEKS(paths, c, profile, role, self)
		done.Added = true
	case outdated:
		done.Refreshed, err = kubeconfig.Refresh(paths, context.ClusterEntry, c)
	}
	if err != nil {
		return Switched{}, err
	}
	done.Context = context
	if done.Added || done.Refreshed {
		done.Context.Cluster = c
	}
	return done, nil
}

func guarded(paths []string, name, self string) (kubeconfig.Context, error) {
	load := func() (kubeconfig.Context, error) {
		config, err := kubeconfig.Load(paths)
		if err != nil {
			return kubeconfig.Context{}, err
		}
		context, _ := config.Context(name)
		return context, nil
	}
	context, err := load()
	if err != nil || context.Unguarded() == "" || context.Unguardable() != "" {
		return context, err
	}
	if _, err := (guard.Installer{Kguard: self}).InstallUser(paths, context.UserEntry); err != nil {
		return context, err
	}
	return load()
}

// findContext prefers the current context, then one that reaches the cluster,
// then one from the cluster's earlier life.
func findContext(config *kubeconfig.Config, c cluster.Cluster) (context kubeconfig.Context, found bool, err error) {
	var same, earlier []kubeconfig.Context
	var clusters []cluster.Cluster
	for _, context := range config.Contexts() {
		switch {
		case context.Issuer.Cluster != "" && c.Name != "" && context.Issuer.Cluster != c.Name && c.EKSHost() != "":
			// Its user signs for another cluster.
		case cluster.Same(context.Cluster, c), c.HasContext(context.Name, context.Cluster):
			same, clusters = append(same, context), append(clusters, context.Cluster)
		case c.Addable() && context.Cluster.ARN == c.ARN && context.Cluster.Host() == context.Cluster.EKSHost():
			earlier = append(earlier, context)
		}
	}
	if len(same) == 0 {
		same = earlier
	} else if c.Server == "" {
		// A name alone can fit two accounts.
		if _, err := evidence.One(c.Label(), cluster.Distinct(clusters)); err != nil {
			return context, false, err
		}
	}
	if len(same) == 0 {
		return context, false, nil
	}
	return same[max(slices.IndexFunc(same, func(c kubeconfig.Context) bool { return c.Current }), 0)], true, nil
}

// isGone reports whether all that is known of a cluster's address is its entry's, which is no longer in DNS.
func isGone(ctx context.Context, ev *evidence.Evidence, c cluster.Cluster, entry kubeconfig.Context) bool {
	return c.Server == entry.Cluster.Server && !probe.Proxied(c, entry.ProxyURL) && probe.New(ev.Settings.DNSServer).NotFound(ctx, c.Host())
}

// isOutdated reports whether an entry should take c's endpoint and CA. State can be
// the one that is out of date, so an entry that works is never changed, nor is a tunnel.
func isOutdated(ctx context.Context, ev *evidence.Evidence, entry kubeconfig.Context, c cluster.Cluster) bool {
	ctx, cancel := context.WithTimeout(ctx, 3*time.Second)
	defer cancel()
	was := entry.Cluster
	differs := was.Host() != c.Host() || string(was.CA) != string(c.CA)
	if !differs || was.Host() != was.EKSHost() {
		return false
	}
	if probe.Proxied(was, entry.ProxyURL) {
		return was.Host() != c.Host() // its CA may be the proxy's, and the tunnel closed just now
	}
	answer := probe.New(ev.Settings.DNSServer).Reach(ctx, was, "")
	return answer != probe.Alive && answer != probe.Offline
}

// eksClient may run a credential_process, since a person has asked for an entry that will.
func eksClient(ev *evidence.Evidence) *eks.Client {
	return eks.New(probe.New(ev.Settings.DNSServer).Resolver(), true)
}

func profileOf(ev *evidence.Evidence, c cluster.Cluster) string {
	profile, _ := awsIdentity(ev, c)
	return profile
}

// awsIdentity is who a new entry signs as: whoever the root's aws provider does, if that is certain.
func awsIdentity(ev *evidence.Evidence, c cluster.Cluster) (profile, role string) {
	if root, _ := ev.Root(); root != nil {
		if config, err := root.Configuration(); err == nil {
			for _, r := range config.Resources(terraform.IsEKS) {
				if r.Address == c.Source {
					profile, role = r.Provider().Value("profile").Text(), r.Provider().Value("assume_role", "role_arn").Text()
				}
			}
		}
	}
	return cmp.Or(profile, os.Getenv("AWS_PROFILE")), role
}
