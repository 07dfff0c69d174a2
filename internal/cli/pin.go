package cli

import (
	"errors"

	"github.com/spf13/cobra"

	"kguard/internal/evidence"
	"kguard/internal/remedy"
)

func newPinCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "pin [--add] CLUSTER... | pin --clear",
		Short: "Set this root's clusters in .kguard.yaml",
		Long: `Says which clusters this root and workspace are for, beside those in its state.
A CLUSTER is a context name, an EKS name, an ARN or a URL. It is saved as an ARN
or a URL in .kguard.yaml, which is meant to be committed.`,
	}
	explicit := kubeconfigFlag(cmd)
	cmd.ValidArgsFunction = completeContexts(explicit)
	add := cmd.Flags().Bool("add", false, "keep the clusters that are pinned or remembered")
	drop := cmd.Flags().Bool("clear", false, "drop the pins and the memory")
	cmd.Args = func(_ *cobra.Command, args []string) error {
		if *drop != (len(args) == 0) || *drop && *add {
			return errors.New("pin takes clusters, or else --clear alone")
		}
		return nil
	}
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		setup, err := setupWith(*explicit)
		if err != nil {
			return err
		}
		ev := evidence.InDir(cmd.Context(), setup, ".")
		if *drop {
			pinned, err := remedy.Clear(ev)
			if err == nil {
				say("workspace %s of %s has no pins and no memory", pinned.Root.Workspace, pinned.Root.Home)
			}
			return err
		}
		pinned, err := remedy.Pin(ev, args, *add)
		if err != nil {
			return err
		}
		say("pinned for workspace %s in %s", pinned.Root.Workspace, pinned.File)
		for _, pin := range pinned.Pins {
			say("  %s", pin)
		}
		return nil
	}
	return cmd
}
