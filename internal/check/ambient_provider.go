package check

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"kguard/internal/route"
	"kguard/internal/terraform"
	"kguard/internal/terraform/eval"
)

// dialsLocalhost is how a provider fails that has no cluster to go to.
const dialsLocalhost = "dial tcp 127.0.0.1:80: connect: connection refused"

func ambientProvider(r *subject) (findings []Finding, notRun string) {
	managed := slices.DeleteFunc(slices.Clone(r.clusters), func(c *eval.Resource) bool { return !c.Certain && !r.blocks[c.Block] })
	findings = r.orphaned(managed)
	if len(managed) == 0 {
		return findings, ""
	}
	for _, c := range r.connections {
		if !r.isAmbient(c) {
			continue
		}
		named := r.namedProviders(c)
		for _, user := range r.users(c) {
			meant := meantBy(user, managed)
			if len(named) == 0 {
				// Naming one user's cluster would send the others there too.
				meant = slices.DeleteFunc(slices.Clone(managed), func(cluster *eval.Resource) bool {
					return !slices.ContainsFunc(c.Users, func(u *eval.Resource) bool { return u.DependsOn(cluster) })
				})
				if len(meant) == 0 {
					meant = managed
				}
			}
			f := r.ambient(c, user, meant, named)
			if r.silenced("ambient-provider", f.at) {
				continue
			}
			// Each user needs a provider passed, but one fix to the provider serves them all.
			findings = append(findings, f)
			if len(named) == 0 {
				break
			}
		}
	}
	return findings, ""
}

func (r *subject) ambient(c terraform.Connection, user *eval.Resource, meant []*eval.Resource, named []terraform.Connection) Finding {
	var clusters []string
	for _, cluster := range meant[:min(len(meant), 3)] {
		clusters = append(clusters, cluster.Address)
	}
	f := Finding{
		at:       atResource(user),
		explains: routeName(c.Provider),
		Cause:    fmt.Sprintf("this root manages %s, but %s uses %s, which names no cluster", strings.Join(clusters, " and "), user.Address, c.Address),
		Error:    `"no such host" from the last cluster, or none, as Terraform would write to the current context's`,
		Fix:      nameCluster(c, meant),
	}
	if c.Range.Filename != "" {
		f.at.address, f.at.line, f.at.blocks = c.Address, c.Range, append(f.at.blocks, c.Range)
	}
	switch body := r.settingsFor(c, meant[0]); {
	case len(named) > 0:
		f.Fix = r.passProvider(user, meant, named)
	case len(meant) > 1:
		f.Code = r.providersFor(c, meant...)
	case body != "" && c.Range.Filename == "":
		f.Code = formatted(fmt.Sprintf("provider %q {\n%s}", localName(c), body))
	default:
		f.Code = formatted(body)
	}
	if len(r.route(c).Kubeconfigs) == 0 {
		f.Error = dialsLocalhost
	}
	return f
}

// orphaned finds the objects in state whose provider block is gone.
func (r *subject) orphaned(managed []*eval.Resource) (findings []Finding) {
	state, _ := r.ev.State()
	for _, v := range r.verdicts {
		way, c := v.Route, r.configured[v.Route.Name]
		if len(way.Addresses) == 0 || way.Choice != route.Ambient || way.Through == route.ServiceAccount || c.Provider != nil && c.Range.Filename != "" {
			continue
		}
		// A root may always have left its provider to the environment. One with a cluster and resources has its finding already.
		nowhere := len(way.Kubeconfigs) == 0 && (!r.ev.NoKubeconfig || !c.Used)
		if len(managed) > 0 && len(c.Users) > 0 || len(managed) == 0 && (!nowhere || c.Used && len(state.Read) == 0) {
			continue
		}
		f := Finding{
			at:       r.atRoute(way),
			explains: way.Name,
			Cause:    fmt.Sprintf("state has %s, but no block configures provider %s, so it names no cluster", way.Addresses[0], way.Name),
			Error:    "none: Terraform would look for them on the current context's cluster",
			Fix:      "put the provider block back until its objects are destroyed or, to leave them where they are: " + r.command(append([]string{"state", "rm"}, way.Addresses...)...),
		}
		if way.Name != way.Kind {
			f.Error = "Provider configuration not present"
		} else if nowhere {
			f.Error = dialsLocalhost
		}
		findings = append(findings, f)
	}
	return findings
}

// users returns a resource of the provider for each block of the root that leads to some.
func (r *subject) users(c terraform.Connection) (users []*eval.Resource) {
	seen := map[string]bool{}
	for _, resource := range c.Users {
		block := resource.Block
		if calls := resource.Calls(); len(calls) > 0 {
			block = calls[0].Name
		}
		if !seen[block] {
			seen[block], users = true, append(users, resource)
		}
	}
	return users
}

// meantBy returns the clusters that a resource depends on, or else all.
func meantBy(user *eval.Resource, managed []*eval.Resource) []*eval.Resource {
	if meant := slices.DeleteFunc(slices.Clone(managed), func(c *eval.Resource) bool { return !user.DependsOn(c) }); len(meant) > 0 {
		return meant
	}
	return managed
}

// namedProviders returns the root's configurations that name a cluster and could take c's place.
func (r *subject) namedProviders(c terraform.Connection) (named []terraform.Connection) {
	if len(c.Calls()) > 0 && c.Range.Filename != "" {
		return nil // a module's own block cannot be overridden
	}
	for _, p := range r.config.Providers() {
		if p.Type == c.Type && r.route(terraform.Connection{Provider: p}).Choice > route.Ambient {
			named = append(named, terraform.Connection{Provider: p})
		}
	}
	return named
}

// passProvider names one configuration only where that is certainly the right one.
func (r *subject) passProvider(user *eval.Resource, meant []*eval.Resource, named []terraform.Connection) string {
	var all, fitting []string
	for _, c := range named {
		all = append(all, c.Name)
		if len(meant) == 1 && slices.Equal(r.clustersBehind(c), meant) {
			fitting = append(fitting, c.Name)
		}
	}
	name, choice := "ALIAS", ", where ALIAS is the one for its cluster: "+strings.Join(all, " or ")
	if len(fitting) == 1 {
		name, choice = fitting[0], ""
	}
	if calls := user.Calls(); len(calls) > 0 {
		return fmt.Sprintf("add providers = { %s = %s } to module.%s%s", named[0].Type, name, calls[0].Name, choice)
	}
	return fmt.Sprintf("set provider = %s in %s%s", name, user.Block, choice)
}

func nameCluster(c terraform.Connection, meant []*eval.Resource) string {
	block, cluster := fmt.Sprintf("provider %q", c.Type), meant[0]
	if c.Range.Filename == "" {
		block = "a new " + block + " block"
	}
	if c.Type == "helm" {
		block = "the kubernetes settings of " + block
	}
	if c.Value(c.Path("config_path")...).Set || c.Value(c.Path("config_paths")...).Set {
		block += ", in place of config_path"
	}
	host, ca := cluster.Reference("endpoint"), cluster.Reference("certificate_authority")
	switch {
	case len(meant) > 1:
		return fmt.Sprintf("give each cluster a provider with an alias and that cluster's host, CA and credentials, and pass each module its own, as in providers = { %s = %[1]s.%s }",
			localName(c), aliasFor(cluster))
	case cluster.Type != "aws_eks_cluster" || host == "" || ca == "":
		return fmt.Sprintf("in %s, take host, cluster_ca_certificate and the credentials from %s", block, cluster.Address)
	}
	return fmt.Sprintf("in %s, take the host from %s, and the CA and the token's name from the same cluster", block, host)
}

// eksName is how the root can refer to an EKS cluster's name.
func eksName(cluster *eval.Resource) string {
	return cmp.Or(cluster.Reference("name"), cluster.Reference("id"), cluster.Address)
}
