// Package gate owns what exec and env do before a command runs. It steers the command to the
// directory's cluster, and judges a Terraform run's routes whatever their credentials.
package gate

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"kguard/internal/caller"
	"kguard/internal/evidence"
	"kguard/internal/kubeconfig/overlay"
	"kguard/internal/process"
	"kguard/internal/refusal"
	"kguard/internal/terraform"
)

// Gate stands before one command. It steers by changing this process's environment.
type Gate struct {
	evidence.Setup
	// Cluster is what --cluster names.
	Cluster string
	// Self is the path of kguard, and Note says one line to the user.
	Self string
	Note func(format string, args ...any)

	// overlay is set once there is one.
	overlay overlay.Overlay
}

// Exec steers, judges and runs a command. It returns only a refusal, a failure or the exit code of a command that has run.
func (g *Gate) Exec(ctx context.Context, argv []string) (code int, refused *refusal.Refusal, err error) {
	g.Collect()
	self, err := process.Find(os.Getpid())
	if err != nil {
		return 0, nil, err
	}
	run := caller.Planned(argv)
	terragrunt := filepath.Base(argv[0]) == "terragrunt"
	if g.Cluster != "" {
		g.Settings.Clusters = nil // the flag beats the variable
	}
	switch {
	case run != nil && run.UsesProviders() && terraform.IsRoot(run.Dir):
		refused, err = g.admit(ctx, run, self)
	case run != nil && g.Cluster == "":
		err = g.unsteer() // a kubernetes backend would follow another root's KUBE_CTX
	case terragrunt:
		err = g.admitUnits(ctx, argv, self)
	case g.Cluster == "" && slices.ContainsFunc(argv[1:], func(arg string) bool { return strings.HasPrefix(arg, "-chdir=") }):
		g.Note("warning: not steered or judged, since %s stands in front of Terraform; put it in front of kguard exec", filepath.Base(argv[0]))
	default:
		_, err = g.steerDir(ctx, self)
	}
	if err == nil && g.Cluster != "" {
		err = g.set(clusterVariable, g.Cluster)
	}
	if refused != nil || err != nil {
		return 0, refused, err
	}
	code, err = g.start(argv, run != nil || terragrunt)
	return code, nil, err
}

// Env steers for the shell that this process was started from, and returns the variables that have changed.
func (g *Gate) Env(ctx context.Context) (changed []string, err error) {
	g.Collect()
	shell, err := process.Session()
	if err != nil {
		return nil, err
	}
	before := process.Env(os.Environ())
	if steered, err := g.steerDir(ctx, shell); !steered || err != nil {
		return nil, err
	}
	for _, name := range steeringVariables {
		if before.Get(name) != os.Getenv(name) || os.Getenv(name) != "" && name == kubeconfigVariable {
			changed = append(changed, name)
		}
	}
	return changed, nil
}
