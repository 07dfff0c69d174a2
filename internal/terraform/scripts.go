package terraform

import (
	"regexp"

	"kguard/internal/route"
	"kguard/internal/terraform/eval"
)

// scriptsChoice tells from their text whether scripts may reach a cluster, and by the current context.
func scriptsChoice(config *eval.Config) (choice *route.Choice) {
	texts := config.Scripts()
	if len(texts) == 0 {
		return nil
	}
	var (
		// These are clients, and commands that do not show what they run.
		reaches = regexp.MustCompile(`(?i)\b(kube(ctl|seal|adm|rgrunt)|helm(file)?|flux|istioctl|argo(cd)?|kustomize|linkerd|cilium|kapp|velero|oc)\b` +
			`|\.(sh|bash|py)\b|(^|\s)\.+ ?/|\bmake\b|^\s*$`)
		// In a file any mention counts, and so does a line that runs a variable or another file.
		mentions  = regexp.MustCompile(`(?i)kube|k8s|helm|(?m:^\s*("?\$|source\s|\.\s|(exec|eval)\s+"?\$[{@*\w]))`)
		shellFile = regexp.MustCompile(`[\w./+-]+\.sh\b`)
		edits     = regexp.MustCompile(`\bkubectl config\b`)
		switches  = regexp.MustCompile(`update-kubeconfig|use-context|get-credentials|kubectx`)
		chooses   = regexp.MustCompile(`(?i)--(kube-)?context|--server|kubeconfig`)
		isGiven   = regexp.MustCompile(`\bKUBECONFIG\b`)
	)
	switched := false
	for _, text := range texts {
		text = shellFile.ReplaceAllStringFunc(edits.ReplaceAllString(text, "config"), func(name string) string {
			if content := config.ScriptFile(name); reaches.MatchString(content) || mentions.MatchString(content) {
				return name
			}
			return "script"
		})
		switched = switched || switches.MatchString(text)
		switch {
		case !reaches.MatchString(text) && (!isGiven.MatchString(text) || switches.MatchString(text)):
		case !chooses.MatchString(text):
			choice = new(route.Ambient)
		case choice == nil:
			choice = new(route.Uncertain)
		}
	}
	if switched && choice != nil {
		return new(route.Uncertain)
	}
	return choice
}
