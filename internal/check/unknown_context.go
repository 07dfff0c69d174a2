package check

import (
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/agext/levenshtein"

	"kguard/internal/evidence"
	"kguard/internal/kubeconfig"
	"kguard/internal/terraform"
)

func unknownContext(r *subject) (findings []Finding, notRun string) {
	for _, c := range r.connections {
		setting := c.Value(c.Path("config_context")...)
		name := setting.Text()
		paths, certain := evidence.Paths(r.root, r.route(c).Kubeconfigs)
		if name == "" || !certain || len(paths) == 0 || r.mayComeInTime(c) {
			continue
		}
		if r.ev.NoKubeconfig {
			return nil, "no --kubeconfig was given to look for contexts in"
		}
		files := strings.Join(paths, ", ")
		if !slices.ContainsFunc(paths, func(path string) bool { _, err := os.Stat(path); return err == nil }) {
			notRun = "there is no kubeconfig at " + files
			continue
		}
		config, err := kubeconfig.Load(paths)
		if err != nil {
			notRun = err.Error()
			continue
		}
		if _, ok := config.Context(name); ok {
			continue
		}
		f := Finding{
			at:    atSetting(c.Provider, setting),
			Cause: fmt.Sprintf("the config_context of %s is %q, and %s has no such context", c.Address, name, files),
			Error: fmt.Sprintf("context %q does not exist", name),
			Fix:   "add that context",
		}
		// A name that is not close is another cluster's, and must not be advised.
		if near, distance := nearest(name, config.Contexts()); near != "" && distance <= 2 {
			f.Fix = fmt.Sprintf("set config_context = %q, the nearest name, or %s", near, f.Fix)
		} else if near != "" {
			f.Fix += fmt.Sprintf("; even the nearest name, %q, is quite another", near)
		}
		findings = append(findings, f)
	}
	return findings, notRun
}

// mayComeInTime reports whether the apply may write the context before it is
// needed. Only Helm reads its kubeconfig that late.
func (r *subject) mayComeInTime(c terraform.Connection) bool {
	if c.Type != "helm" {
		return false
	}
	return slices.ContainsFunc(r.clusters, r.creates) || len(c.Users) > 0 &&
		slices.ContainsFunc(r.config.Blocks(oneOf("null_resource", "terraform_data")), c.Users[0].DependsOn)
}

func nearest(name string, contexts []kubeconfig.Context) (best string, least int) {
	for _, c := range contexts {
		distance := levenshtein.Distance(strings.ToLower(strings.TrimSpace(name)), strings.ToLower(c.Name), nil)
		if c.Cluster.Name == name {
			distance = 0 // the AWS CLI names a context by the ARN
		}
		if best == "" || distance < least {
			best, least = c.Name, distance
		}
	}
	return best, least
}
