package check

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"kguard/internal/terraform"
	"kguard/internal/terraform/eval"
)

// wrongProvider finds a module that is for one cluster, and whose provider goes to another. A module that
// registers a spoke in a hub looks much the same, so it takes a further sign that this is a slip.
func wrongProvider(r *subject) (findings []Finding, notRun string) {
	if len(r.clustersIn) == 0 {
		return nil, ""
	}
	for _, c := range r.connections {
		goesTo := r.oneCluster(c.Sources(c.Path("host")...))
		if goesTo == nil {
			continue
		}
		reported := map[string]bool{}
		for _, user := range c.Users {
			calls := user.Calls()
			if len(calls) == 0 || len(c.Calls()) > 0 || reported[calls[0].Name] || mayRegister(user) {
				continue
			}
			meant := r.givenCluster(user)
			if meant == nil || !differ(meant, goesTo) {
				continue
			}
			own, hasOwn := r.providerTo(c.Type, meant)
			if !isAWSAuth(user) && (!hasOwn || own.Used) && !r.hasTwin(c, user, goesTo) {
				continue
			}
			reported[calls[0].Name] = true
			f := Finding{
				at:    site{"module." + calls[0].Name, calls[0].Range, atResource(user).blocks},
				Cause: fmt.Sprintf("module.%s is for %s, but %s uses %s, which goes to %s", calls[0].Name, meant.Address, user.Address, c.Address, goesTo.Address),
				Error: `"already exists", or none, as Terraform would write to the other cluster`,
			}
			if hasOwn {
				f.Fix = fmt.Sprintf("set providers = { %s = %s } in module.%s", localName(c), own.Name, calls[0].Name)
			} else {
				f.Fix = fmt.Sprintf("add a provider for %s, and set providers = { %s = %[2]s.%s } in module.%s", meant.Address, localName(c), aliasFor(meant), calls[0].Name)
				f.Code = r.providersFor(c, meant)
			}
			findings = append(findings, f)
		}
	}
	return findings, ""
}

// mayRegister reports whether a resource is of a kind by which one cluster is told of another.
func mayRegister(user *eval.Resource) bool {
	return user.Data || !isAWSAuth(user) && (strings.Contains(user.Type, "secret") || strings.HasSuffix(user.Type, "_manifest"))
}

// givenCluster returns the one cluster whose name or endpoint a resource's module is given. An aws-auth is also for the one beside it.
func (r *subject) givenCluster(user *eval.Resource) *eval.Resource {
	given := slices.DeleteFunc(user.Given(), func(s eval.Source) bool { return !terraform.IsCluster(s.Type) })
	if isAWSAuth(user) {
		for _, c := range r.clustersUnder[user.Calls()[0]] {
			given = append(given, eval.Source{Address: c.Address, Block: c.Block, Attribute: "name"})
		}
	}
	// With a CA or a credential, the module is told how to reach that cluster from elsewhere.
	reaches := slices.ContainsFunc(given, func(s eval.Source) bool {
		return s.Attribute == "" || strings.Contains(s.Attribute, "certificate") || strings.Contains(s.Attribute, "config") && s.Attribute != "vpc_config" || s.Attribute == "master_auth"
	})
	if reaches || !slices.ContainsFunc(given, func(s eval.Source) bool { return oneOf("name", "id", "endpoint")(s.Attribute) }) {
		return nil
	}
	return r.oneCluster(given)
}

// oneCluster returns the cluster or data source that values are all made from, if that is certain.
func (r *subject) oneCluster(sources []eval.Source) (one *eval.Resource) {
	for _, source := range sources {
		found := r.clustersOf([]eval.Source{source})
		if len(found) == 0 {
			found = slices.DeleteFunc(slices.Clone(r.clustersIn[source.Block]), func(c *eval.Resource) bool { return !source.Matches(c.Address) })
		}
		if len(found) != 1 || !found[0].Certain || one != nil && one != found[0] {
			return nil
		}
		one = found[0]
	}
	return one
}

// differ reports whether two blocks certainly stand for two clusters.
func differ(a, b *eval.Resource) bool {
	nameA, nameB := a.Value("name").Text(), b.Value("name").Text()
	return a != b && (!a.Data && !b.Data || nameA != "" && nameB != "" && nameA != nameB)
}

// providerTo returns the root's configuration of a type that goes to a cluster.
func (r *subject) providerTo(kind string, cluster *eval.Resource) (terraform.Connection, bool) {
	for _, p := range r.config.Providers() {
		if c, ok := r.configured[routeName(p)]; ok && p.Type == kind && r.oneCluster(c.Sources(c.Path("host")...)) == cluster {
			return c, true
		}
	}
	return terraform.Connection{}, false
}

// hasTwin reports whether another call of a resource's module has the same provider, and is for that provider's cluster.
func (r *subject) hasTwin(c terraform.Connection, user, goesTo *eval.Resource) bool {
	return slices.ContainsFunc(c.Users, func(other *eval.Resource) bool {
		return other.Type == user.Type && other.Range.Start == user.Range.Start && filepath.Base(other.Range.Filename) == filepath.Base(user.Range.Filename) &&
			len(other.Calls()) > 0 && r.givenCluster(other) == goesTo
	})
}
