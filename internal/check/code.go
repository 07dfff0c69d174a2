package check

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"

	"kguard/internal/route"
	"kguard/internal/terraform"
	"kguard/internal/terraform/eval"
)

// The code that a finding offers for pasting. Where a part of it cannot be named for certain, there is none.

// takesObjects reports whether a provider's nested settings are objects, as in helm 3, and not blocks.
func (r *subject) takesObjects(c terraform.Connection) bool {
	outer := c.Path()
	if len(outer) == 0 {
		return false
	}
	if v := c.Value(outer...); v.Set {
		return v.Written() != ""
	}
	return !slices.ContainsFunc(r.ev.Survey().Config.Providers, func(p route.Settings) bool {
		return p.Type == "helm" && p.Address == c.Address && (p.Major == 1 || p.Major == 2)
	})
}

func (r *subject) nested(c terraform.Connection, name, body string) string {
	if r.takesObjects(c) {
		name += " ="
	}
	return fmt.Sprintf("%s {\n%s}\n", name, body)
}

// execCode has a provider get its token from kguard. Its own exec sends no server, so that is among the arguments.
func (r *subject) execCode(c terraform.Connection, host string, args ...string) string {
	args = append([]string{`"token"`, `"--server"`, host}, args...)
	return r.nested(c, "exec", fmt.Sprintf("api_version = %q\ncommand = \"kguard\"\nargs = [%s]\n", v1beta1, strings.Join(args, ", ")))
}

// signing returns the arguments with which kguard signs for an EKS cluster as an aws provider would.
func (r *subject) signing(name string, aws *eval.Provider, c terraform.Connection) []string {
	args := []string{`"--cluster-name"`, name}
	for _, path := range [][]string{{"region"}, {"profile"}, {"assume_role", "role_arn"}} {
		// An expression means the same only in its own module.
		if v := aws.Value(path...); v.Set && slices.Equal(aws.Calls(), c.Calls()) && portable(v) != "" {
			args = append(args, strconv.Quote("--"+strings.ReplaceAll(path[len(path)-1], "_", "-")), portable(v))
		}
	}
	return args
}

// portable returns an argument's expression, if it can stand in another block of its module.
func portable(v eval.Value) string {
	text := v.Written()
	e, diags := hclsyntax.ParseExpression([]byte(text), "", hcl.InitialPos)
	if diags.HasErrors() || slices.ContainsFunc(e.Variables(), func(t hcl.Traversal) bool {
		return slices.Contains([]string{"count", "each", "assume_role"}, t.RootName())
	}) {
		return ""
	}
	return text
}

// settingsFor returns the body of a provider block in the root that goes to a cluster.
func (r *subject) settingsFor(c terraform.Connection, cluster *eval.Resource) string {
	host, ca, name := cluster.Reference("endpoint"), cluster.Reference("certificate_authority"), eksName(cluster)
	if cluster.Type != "aws_eks_cluster" || host == "" || ca == "" || name == cluster.Address || len(c.Calls()) > 0 {
		return ""
	}
	body := fmt.Sprintf("host = %s\ncluster_ca_certificate = base64decode(%s)\n%s", host, ca, r.execCode(c, host, r.signing(name, cluster.Provider(), c)...))
	if outer := c.Path(); len(outer) > 0 {
		return r.nested(c, outer[0], body)
	}
	return body
}

// providersFor returns a provider block with an alias for each cluster.
func (r *subject) providersFor(c terraform.Connection, clusters ...*eval.Resource) string {
	var blocks []string
	for _, cluster := range clusters {
		body := r.settingsFor(c, cluster)
		if body == "" {
			return ""
		}
		blocks = append(blocks, fmt.Sprintf("provider %q {\nalias = %q\n%s}\n", localName(c), aliasFor(cluster), body))
	}
	return formatted(strings.Join(blocks, "\n"))
}

func localName(c terraform.Connection) string {
	name, _, _ := strings.Cut(c.Name, ".")
	return name
}

// aliasFor names a provider after the block or module call of the root that has its cluster.
func aliasFor(cluster *eval.Resource) string {
	name := strings.Split(strings.TrimPrefix(cluster.Address, "data."), ".")[1]
	return strings.Join(strings.FieldsFunc(name, func(c rune) bool { return !hclsyntax.ValidIdentifier("a" + string(c)) }), "_")
}
