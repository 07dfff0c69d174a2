package terraform

import (
	"regexp"

	"kguard/internal/route"
	"kguard/internal/terraform/eval"
)

// scriptSettings tells from their text whether scripts may reach a cluster, and by the current context.
func scriptSettings(config *eval.Config) *route.ScriptSettings {
	scripts := config.Scripts()
	if len(scripts) == 0 {
		return nil
	}
	var (
		clients = regexp.MustCompile(`(?i)\b(kube(ctl|seal|adm|rgrunt)|helm(file)?|flux|istioctl|argo(cd)?|kustomize|linkerd|cilium|kapp|velero|oc)\b`)
		// These do not show what they run.
		opaque = regexp.MustCompile(`\.(sh|bash|py)\b|(^|\s)\.+ ?/|\bmake\b|^\s*$|\bKUBECONFIG\b`)
		// Nor does a file that mentions Kubernetes, or has a line that runs a variable or another file.
		mentions  = regexp.MustCompile(`(?i)kube|k8s|helm|(?m:^\s*("?\$|source\s|\.\s|(exec|eval)\s+"?\$[{@*\w]))`)
		shellFile = regexp.MustCompile(`[\w./+-]+\.sh\b`)
		edits     = regexp.MustCompile(`\bkubectl config\b`)
		switches  = regexp.MustCompile(`update-kubeconfig|use-context|get-credentials|kubectx`)
		chooses   = regexp.MustCompile(`(?i)--(kube-)?context|--server|kubeconfig`)
		helm      = regexp.MustCompile(`\bhelm`)
	)
	var settings route.ScriptSettings
	for _, script := range scripts {
		text := shellFile.ReplaceAllStringFunc(script.Text, func(name string) string {
			content := config.ScriptFile(name)
			if clients.MatchString(content) || opaque.MatchString(content) || mentions.MatchString(content) {
				return name + "\n" + content + "\n"
			}
			return "script"
		})
		text = edits.ReplaceAllString(text, "config")
		switched := switches.MatchString(text)
		settings.Switches = settings.Switches || switched
		switch {
		case clients.MatchString(text) && !chooses.MatchString(text):
			settings.Choice = route.Ambient
			settings.Helm = settings.Helm || helm.MatchString(text)
		case !clients.MatchString(text) && (switched || !opaque.MatchString(text)):
			continue
		}
		settings.Blocks = append(settings.Blocks, script.Block)
	}
	if settings.Switches {
		settings.Choice = route.Uncertain
	} else if len(settings.Blocks) == 0 {
		return nil
	}
	return &settings
}
