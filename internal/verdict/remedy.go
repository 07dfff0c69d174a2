package verdict

import (
	"kguard/internal/cluster"
	"kguard/internal/safe"
)

// switching returns, for each intended cluster, the way to reach it instead.
func (j judging) switching() []Remedy {
	contexts := j.ev.Contexts()
	// A switch helps only a client that follows a current context.
	var followed []string
	for _, c := range contexts {
		if c.Current && cluster.Same(c.Cluster, j.req.Target) {
			followed = append(followed, c.Kubeconfig)
		}
	}
	var remedies []Remedy
	for _, c := range j.intent.Clusters {
		if cluster.Same(c, j.req.Target) {
			continue
		}
		// A request does not say which kubeconfig it came from, so each that fits gets a line.
		before := len(remedies)
		for _, kubeconfig := range followed {
			if command := switchCommand(c, contexts, kubeconfig); command != "" {
				remedies = append(remedies, Remedy{Purpose: "to switch to " + c.Label(), Command: command})
			}
		}
		if len(remedies) == before {
			remedies = append(remedies, Remedy{Purpose: "to reach " + c.Label(), Advice: "name it in the provider block or the command that made this request"})
		}
	}
	return remedies
}

func switchCommand(c cluster.Cluster, contexts []Context, kubeconfig string) string {
	command := func(words ...string) string {
		if kubeconfig != "" {
			words = append(words, "--kubeconfig", kubeconfig)
		}
		return safe.Command(words...)
	}
	for _, context := range contexts {
		if context.Kubeconfig == kubeconfig && cluster.Same(context.Cluster, c) {
			return command("kubectl", "config", "use-context", context.Name)
		}
	}
	if c.ARN == "" {
		return ""
	}
	return command("aws", "eks", "update-kubeconfig", "--region", c.Region, "--name", c.Name) + " && " + command("kguard", "install")
}
