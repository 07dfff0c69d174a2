package kubeconfig

import (
	"cmp"
	"fmt"
	"maps"
	"os/exec"
	"slices"
	"strings"
	"time"

	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"

	"kguard/internal/cluster"
	"kguard/internal/route"
	"kguard/internal/store/safefile"
	"kguard/internal/token/issuer"
)

// Context is a context with its cluster and user looked up.
type Context struct {
	Name    string
	Current bool
	// ClusterEntry and UserEntry are the names of the entries that it refers to.
	ClusterEntry, UserEntry string

	Cluster  cluster.Cluster
	ProxyURL string
	Issuer   issuer.Command

	Credential route.Credential
	Guard      Guard
	// Pruned is set for the placeholder: it names the context that was current until it was pruned.
	Pruned string
}

// Guard is how a context is guarded, as far as its entries say.
type Guard struct {
	// Impossible says why no user entry could guard it, and Missing why its own does not.
	Impossible, Missing string
	// Program is the kguard that it runs.
	Program string
}

// CurrentContext returns the name of the current context, which may be undefined.
func (c *Config) CurrentContext() string { return c.merged.CurrentContext }

// Contexts returns every context, sorted by name.
func (c *Config) Contexts() []Context {
	contexts := make([]Context, 0, len(c.merged.Contexts))
	for _, name := range slices.Sorted(maps.Keys(c.merged.Contexts)) {
		context, _ := c.Context(name)
		contexts = append(contexts, context)
	}
	return contexts
}

// Context returns the context called name.
func (c *Config) Context(name string) (Context, bool) {
	entry, ok := c.merged.Contexts[name]
	if !ok {
		return Context{}, false
	}
	context := Context{
		Name:         name,
		Current:      name == c.merged.CurrentContext,
		ClusterEntry: entry.Cluster,
		UserEntry:    entry.AuthInfo,
	}
	user := c.merged.AuthInfos[entry.AuthInfo]
	if user != nil && user.Exec != nil {
		context.Issuer = issuer.Read(Unwrapped(user), ExecEnv(user.Exec))
	}
	if server, ok := c.merged.Clusters[entry.Cluster]; ok {
		context.Cluster = describe(entry.Cluster, server, context.Issuer)
		context.Cluster.Alias = name
		context.ProxyURL = server.ProxyURL
	}
	context.Guard, context.Pruned, context.Credential = guardOf(context, user), prunedBy(user), credentialOf(user)
	return context, true
}

// describe reads what a cluster entry says. The AWS CLI and eksctl put the EKS
// name in the entry's name, which is surer than what its user signs for.
func describe(name string, entry *clientcmdapi.Cluster, command issuer.Command) cluster.Cluster {
	c, named := cluster.FromARN(name)
	c.Server, c.TLSName, c.CA, c.Behind = entry.Server, entry.TLSServerName, entry.CertificateAuthorityData, command.Behind
	if c.Server != "" {
		c.Server = c.URL().String()
	}
	if len(c.CA) == 0 && entry.CertificateAuthority != "" {
		// Without its CA the cluster is still known by its URL.
		c.CA, _ = safefile.ReadAny(entry.CertificateAuthority, maxFile, 5*time.Second)
	}
	if named {
		return c
	}
	if rest, ok := strings.CutSuffix(name, ".eksctl.io"); ok {
		c.Name, c.Region, _ = strings.Cut(rest, ".")
	} else {
		c.Name, c.Region = command.Cluster, cmp.Or(c.EKSRegion(), command.Region)
	}
	return c
}

func guardOf(c Context, user *clientcmdapi.AuthInfo) Guard {
	switch {
	case c.Cluster.Server == "":
		return Guard{Impossible: fmt.Sprintf("its cluster %q is not defined", c.ClusterEntry)}
	case c.Cluster.URL().Scheme == "http":
		return Guard{Impossible: "clients run no plugin for an http:// server"}
	case user == nil:
		return Guard{Impossible: fmt.Sprintf("its user %q is not defined", c.UserEntry)}
	case Bypass(user) != "":
		return Guard{Missing: Bypass(user)}
	case !IsGuard(user) || !user.Exec.ProvideClusterInfo:
		return Guard{Missing: notInstalled}
	}
	for _, v := range user.Exec.Env {
		if v.Name == "KGUARD_MODE" && v.Value != "" && !strings.EqualFold(v.Value, "enforce") {
			return Guard{Missing: "its env sets KGUARD_MODE to " + v.Value}
		}
	}
	return Guard{Program: user.Exec.Command}
}

// Unguardable says why no user entry could guard this context, if that is so.
func (c Context) Unguardable() string { return c.Guard.Impossible }

// Unguarded says why a request through this context would not be judged, and
// is empty if it would be.
func (c Context) Unguarded() string {
	if c.Guard.Program == "" {
		return cmp.Or(c.Guard.Impossible, c.Guard.Missing)
	}
	if _, err := exec.LookPath(c.Guard.Program); err != nil {
		return fmt.Sprintf("%s cannot be run; kguard install mends that", c.Guard.Program)
	}
	return ""
}

const notInstalled = "run kguard install"

// Broken says why a guarded context can give no credential, if it cannot.
func (c *Config) Broken(context Context) string {
	if holder := context.Issuer.Holder; holder != "" && c.merged.AuthInfos[holder] == nil {
		return fmt.Sprintf("it is broken, since the user %s, which held its secret, is gone", holder)
	}
	return ""
}

// Guardable reports whether install --all would guard a context that is not guarded.
func (c *Config) Guardable(context Context) bool {
	if context.Guard.Impossible != "" {
		return false
	}
	_, noSecret := c.Secret(context.UserEntry)
	return context.Guard.Program != "" || context.Guard.Missing == notInstalled || noSecret == nil
}
