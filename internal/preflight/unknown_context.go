package preflight

import (
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/agext/levenshtein"

	"kguard/internal/kubeconfig"
)

func unknownContext(r *root) (findings []Finding, notRun string) {
	for _, c := range r.connections {
		setting := c.Provider.Value(c.Path("config_context")...)
		name := setting.Text()
		paths, certain := r.ev.ProviderKubeconfigs(c)
		// Helm reads its kubeconfig only when it needs it, and by then the apply may have written the context.
		if name == "" || !certain || len(paths) == 0 || c.Provider.Type == "helm" && slices.ContainsFunc(r.clusters, r.creates) {
			continue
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
			Cause: fmt.Sprintf("the config_context of %s is %q, and %s has no such context", c.Provider.Address, name, files),
			Error: fmt.Sprintf("context %q does not exist", name),
			Fix:   "add that context",
		}
		if near := nearest(name, config.Contexts()); near != "" {
			f.Fix = fmt.Sprintf("set config_context = %q, the nearest name, or %s", near, f.Fix)
		}
		findings = append(findings, f)
	}
	return findings, notRun
}

func nearest(name string, contexts []kubeconfig.Context) (best string) {
	least := 0
	for _, c := range contexts {
		distance := levenshtein.Distance(strings.ToLower(strings.TrimSpace(name)), strings.ToLower(c.Name), nil)
		if c.Cluster.Name == name {
			distance = 0 // the AWS CLI names a context by the ARN
		}
		if best == "" || distance < least {
			best, least = c.Name, distance
		}
	}
	return best
}
