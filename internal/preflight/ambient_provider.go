package preflight

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"kguard/internal/terraform"
	"kguard/internal/terraform/module"
)

func ambientProvider(r *root) (findings []Finding, notRun string) {
	managed := slices.DeleteFunc(slices.Clone(r.clusters), func(c *module.Resource) bool { return !c.Certain && !r.blocks[c.Block] })
	if len(managed) == 0 {
		return nil, ""
	}
	for _, c := range r.connections {
		if c.User == nil || !r.ev.Provider(c).Ambient {
			continue
		}
		f := Finding{
			at:    atSetting(c.Provider, module.Value{}),
			Cause: fmt.Sprintf("this root manages %s, but %s uses %s, which names no cluster", managed[0].Address, c.User.Address, c.Provider.Address),
			Error: `"no such host" from the last cluster, or none at all while it writes to the current context's`,
			Fix:   cmp.Or(r.passProvider(c), nameCluster(c, managed)),
		}
		if c.Provider.Range.Filename == "" {
			f.at = atResource(c.User)
		}
		if paths, _ := r.ev.ProviderKubeconfigs(c); len(paths) == 0 {
			f.Error = "dial tcp 127.0.0.1:80: connect: connection refused"
		}
		findings = append(findings, f)
	}
	return findings, ""
}

// passProvider is the fix where the root has a configuration that does name a cluster.
func (r *root) passProvider(c terraform.Connection) string {
	var names []string
	for _, p := range r.config.Providers() {
		if p.Type == c.Provider.Type && r.ev.Provider(c.Of(p)).Names {
			names = append(names, p.Name)
		}
	}
	calls := c.User.Calls()
	switch {
	case len(names) == 0 || len(c.Provider.Calls()) > 0 && c.Provider.Range.Filename != "":
		return ""
	case len(calls) == 0:
		return fmt.Sprintf("set provider = %s in %s", strings.Join(names, " or "), c.User.Block)
	}
	fix := fmt.Sprintf("add providers = { %s = %s } to module.%s", c.Provider.Type, names[0], calls[0].Name)
	if len(names) > 1 {
		fix += ", or pass " + strings.Join(names[1:], " or ")
	}
	return fix
}

func nameCluster(c terraform.Connection, managed []*module.Resource) string {
	block, cluster := "provider "+fmt.Sprintf("%q", c.Provider.Type), managed[0]
	if c.Provider.Type == "helm" {
		block = "the kubernetes settings of " + block
	}
	host, ca := cluster.Reference("endpoint"), cluster.Reference("certificate_authority")
	if cluster.Type != "aws_eks_cluster" || host == "" || ca == "" {
		return fmt.Sprintf("in %s, take host, cluster_ca_certificate and the credentials from %s", block, cluster.Address)
	}
	fix := fmt.Sprintf("in %s, set host = %s and cluster_ca_certificate = base64decode(%s), and get the token in exec", block, host, ca)
	if len(managed) > 1 {
		fix += "; each other cluster needs an alias of its own"
	}
	return fix
}
