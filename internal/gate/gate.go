// Package gate owns what exec, env and the shims do before a command runs. It judges a Terraform run
// whatever its credentials, and sets a context only for a command that was asked to have one.
package gate

import (
	"context"
	"os"
	"path/filepath"
	"slices"

	"kguard/internal/caller"
	"kguard/internal/cluster"
	"kguard/internal/evidence"
	"kguard/internal/kubeconfig/overlay"
	"kguard/internal/process"
	"kguard/internal/refusal"
	"kguard/internal/terraform"
)

// Gate stands before one command. It steers by changing this process's environment.
type Gate struct {
	evidence.Setup
	// SettingsErr says why the settings could not be loaded. That stops only what would be judged or steered.
	SettingsErr error
	// Cluster is what --cluster names, and Move what --move does.
	Cluster, Move string
	// Self is the path of kguard, and Note says one line to the user.
	Self string
	Note func(format string, args ...any)

	// overlay is set once there is one.
	overlay overlay.Overlay
	move    cluster.Cluster
	// confirmed is set once a person has let a run start that could not be judged.
	confirmed bool
}

// Exec judges or steers a command, and runs it. It returns only a refusal, a failure or the exit code of a command that has run.
func (g *Gate) Exec(ctx context.Context, argv []string) (code int, refused *refusal.Refusal, err error) {
	command, err := findCommand(argv)
	if err != nil {
		return 0, nil, err
	}
	if command.admitted {
		return 0, nil, command.become()
	}
	run := caller.Planned(command.program, argv)
	if isPlain := run != nil && !run.UsesProviders() && g.Cluster == ""; g.SettingsErr != nil && !isPlain {
		return 0, nil, g.SettingsErr
	}
	g.Collect()
	owner, err := process.Find(os.Getpid())
	if err != nil {
		return 0, nil, err
	}
	if err := g.takeMove(ctx); err != nil {
		return 0, nil, err
	}
	// These come first, so that a wrapper meets in kguard's own calls what it will in the run.
	if err := g.putShimsFirst(); err != nil {
		g.Note("warning: a Terraform that this command starts will not be checked first: %s", err)
	}
	command.mark()
	terragrunt := filepath.Base(argv[0]) == "terragrunt"
	switch {
	case run != nil && run.UsesProviders() && terraform.IsRoot(run.Dir):
		g.takeBackForRun()
		refused, err = g.admit(ctx, run, owner)
	case run != nil || terragrunt:
		g.takeBackForRun()
		if g.Cluster != "" {
			err = g.steerDir(ctx, owner, byExec)
		}
	default:
		err = g.steerDir(ctx, owner, byExec)
	}
	if refused != nil || err != nil {
		return 0, refused, err
	}
	if terragrunt {
		if err := g.shimChosenProgram(command.argv); err != nil {
			return 0, nil, err
		}
	}
	code, err = g.start(command, run != nil || terragrunt)
	return code, nil, err
}

// Env steers for the shell that this process was started from, and returns the variables that have changed.
func (g *Gate) Env(ctx context.Context) (changed []string, err error) {
	if g.SettingsErr != nil {
		return nil, g.SettingsErr
	}
	g.Collect()
	shell, err := process.Session()
	if err != nil {
		return nil, err
	}
	before := process.Env(os.Environ())
	if err := g.steerDir(ctx, shell, byEnv); err != nil {
		return nil, err
	}
	return slices.DeleteFunc(slices.Clone(steeringVariables), func(name string) bool { return before.Get(name) == os.Getenv(name) }), nil
}
