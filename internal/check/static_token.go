package check

import (
	"fmt"
	"slices"

	"kguard/internal/terraform"
	"kguard/internal/terraform/eval"
)

const (
	eksToken = "aws_eks_cluster_auth"
	gkeToken = "google_client_config"
)

func staticToken(r *subject) (findings []Finding, notRun string) {
	for _, c := range r.connections {
		source, ok := r.tokenSource(c)
		if !ok {
			continue
		}
		lapse := "expires in a saved plan"
		if !source.Data {
			lapse = "is not renewed during a long apply" // an ephemeral one is never saved
		}
		f := Finding{
			Note:  true,
			at:    atSetting(c.Provider, c.Value(c.Path("token")...)),
			Cause: fmt.Sprintf("the token of %s comes from %s, so it bypasses the guard and %s", c.Address, source.Block, lapse),
			Error: "Unauthorized, once the token has expired",
			Fix:   "replace token with an exec block that runs kguard token, with the host as --server and the name in " + source.Block + " as --cluster-name",
		}
		args := r.signingLike(source, c)
		if source.Type == gkeToken {
			f.Fix = "replace token with an exec block that runs gke-gcloud-auth-plugin through kguard token, with the host as --server"
			args = []string{`"--"`, `"gke-gcloud-auth-plugin"`}
		}
		if host := c.Value(c.Path("host")...).Written(); host != "" && args != nil {
			f.Code = formatted(r.execCode(c, host, args...))
		}
		findings = append(findings, f)
	}
	return findings, ""
}

// tokenSource returns what issues a provider's token, also where other data sources hand that on.
func (r *subject) tokenSource(c terraform.Connection) (eval.Source, bool) {
	seen := map[string]bool{}
	for queue := c.Sources(c.Path("token")...); len(queue) > 0; queue = queue[1:] {
		switch source := queue[0]; {
		case source.Type == eksToken, source.Type == gkeToken:
			if slices.Contains([]string{"token", "access_token", ""}, source.Attribute) {
				return source, true
			}
		case source.Data && !seen[source.Address]:
			seen[source.Address] = true
			if data := r.instanceOf(source); data != nil {
				queue = append(queue, data.Sources()...)
			}
		}
	}
	return eval.Source{}, false
}

// signingLike returns the arguments with which kguard signs the token of an aws_eks_cluster_auth, or nil.
func (r *subject) signingLike(source eval.Source, c terraform.Connection) []string {
	if auth := r.instanceOf(source); auth != nil && slices.Equal(auth.Calls(), c.Calls()) && portable(auth.Value("name")) != "" {
		return r.signing(portable(auth.Value("name")), auth.Provider(), c)
	}
	if cluster := r.oneCluster(c.Sources(c.Path("host")...)); cluster != nil && len(c.Calls()) == 0 && eksName(cluster) != cluster.Address {
		return r.signing(eksName(cluster), cluster.Provider(), c)
	}
	return nil
}

func (r *subject) instanceOf(source eval.Source) *eval.Resource {
	for _, resource := range r.config.Resources(oneOf(source.Type)) {
		if source.Matches(resource.Address) {
			return resource
		}
	}
	return nil
}
