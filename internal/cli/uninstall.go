package cli

import (
	"github.com/spf13/cobra"

	"kguard/config"
	"kguard/internal/escape"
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
	cmd.RunE = func(*cobra.Command, []string) error {
		if err := mustExist(*explicit); err != nil {
			return err
		}
		paths := ownKubeconfigs(*explicit, false)
		before, err := kubeconfig.Load(paths)
		if err != nil {
			return err
		}
		wasPruned := before.CurrentContext() == kubeconfig.Placeholder
		custody := prune.Custody(store.Open(), paths)
		// First, or the daemon would guard each file again as it is written.
		noteUnrecorded(store.Open().Uncover(paths))
		after, changed, err := editUsers(paths, false, custody.Uninstall)
		if err != nil {
			return err
		}
		if changed == 0 {
			say("nothing to change")
		}
		if wasPruned {
			if current := after.CurrentContext(); current != "" {
				note("the current context is now %s, from a later file; check that before the next run", current)
			} else {
				note("no context is current now; choose one before the next run, or a Helm provider takes its releases for gone")
			}
		}
		if settings, _ := config.Load(); changed > 0 && len(settings.Protected) > 0 {
			note("nothing keeps kubectl from a protected cluster through these entries any more")
		}
		noteStillCovered()
		return nil
	}
	return cmd
}

func noteStillCovered() {
	covered, _ := store.Open().Covered()
	for _, path := range covered {
		if exists(path) {
			note("another kubeconfig is still guarded: %s", escape.Command("kguard", "uninstall", "--kubeconfig", path))
		}
	}
}
