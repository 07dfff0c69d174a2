package cli

import (
	"context"

	"github.com/spf13/cobra"

	"kguard/internal/escape"
	"kguard/internal/evidence"
	"kguard/internal/kubeconfig"
	"kguard/internal/prune"
	"kguard/internal/store"
)

func newUninstallCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "uninstall",
		Short: "Take kguard out of the kubeconfig again",
		Long:  "Gives every guarded user its own command, certificate or token back.\nRun it before you remove the binary.",
		Args:  cobra.NoArgs,
	}
	explicit := kubeconfigFlag(cmd)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		changed, err := uninstall(cmd.Context(), *explicit)
		if err == nil && changed == 0 {
			say("nothing to change")
		}
		return err
	}
	return cmd
}

// uninstall gives the users of a kubeconfig their credentials back, and returns how many have changed.
func uninstall(ctx context.Context, explicit string) (int, error) {
	if err := mustExist(explicit); err != nil {
		return 0, err
	}
	paths := ownKubeconfigs(explicit, false)
	before, err := kubeconfig.Load(paths)
	if err != nil {
		return 0, err
	}
	wasPruned := before.CurrentContext() == kubeconfig.Placeholder
	custody := prune.Custody(store.Open(), paths)
	// First, or the daemon would guard each file again as it is written.
	noteUnrecorded(store.Open().Uncover(paths))
	after, changed, err := editUsers(paths, false, custody.Uninstall)
	if err != nil {
		return 0, err
	}
	if wasPruned {
		if current := after.CurrentContext(); current != "" {
			note("the current context is now %s, from a later file; check that before the next run", current)
		} else {
			note("no context is current now; choose one before the next run, or a Helm provider takes its releases for gone")
		}
	}
	if setup, err := setupWith(explicit); err == nil { // broken settings must not keep anyone from leaving
		noteUnprotected(evidence.InDir(ctx, setup, ".", evidence.AtRest), before)
	}
	noteStillCovered()
	return changed, nil
}

func noteUnprotected(ev *evidence.Evidence, before *kubeconfig.Config) {
	for _, context := range before.Contexts() {
		if context.Guard.Program != "" && ev.Protection(context.Cluster).Protected {
			note("%s is protected, but nothing keeps kubectl from it through context %s any more", context.Cluster.Label(), context.Name)
		}
	}
}

func noteStillCovered() {
	covered, _ := store.Open().Covered()
	for _, path := range covered {
		if exists(path) {
			note("another kubeconfig is still guarded: %s", escape.Command("kguard", "uninstall", "--kubeconfig", path))
		}
	}
}
