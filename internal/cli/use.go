package cli

import (
	"strings"

	"github.com/spf13/cobra"

	"kguard/internal/evidence"
	"kguard/internal/kubeconfig/guard"
	"kguard/internal/process"
	"kguard/internal/remedy"
)

func newUseCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "use [CLUSTER]",
		Short: "Switch to this root's cluster",
		Long: `Makes the cluster that this root is meant for your current context. If you have no
entry for an EKS cluster, or an outdated one, it writes that. For any other kind it
tells you how to get one. If the root has several clusters, name one.`,
		Args: cobra.MaximumNArgs(1),
	}
	explicit := kubeconfigFlag(cmd)
	cmd.ValidArgsFunction = completeClusters(explicit)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		setup, err := setupWith("")
		if err != nil {
			return err
		}
		setup.Kubeconfig = *explicit // it need not exist yet
		self, _, err := process.Self()
		if err != nil {
			return err
		}
		ev := evidence.InDir(cmd.Context(), setup, ".", evidence.Investigating)
		done, err := remedy.Use(cmd.Context(), ev, strings.Join(args, ""), self)
		switch {
		case err != nil:
			return err
		case done.Added:
			say("added context %s and switched to it", done.Context.Name)
		case done.Refreshed:
			say("refreshed context %s and switched to it", done.Context.Name)
		default:
			say("switched to context %s", done.Context.Name)
		}
		if why := done.Context.Unguarded(); why != "" {
			note("it is not guarded: %s", why)
		} else if err := (guard.Installer{Kguard: self}).CheckKuberc(); err != nil {
			printError(err)
		}
		return nil
	}
	return cmd
}
