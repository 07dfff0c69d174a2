package cli

import (
	"log/slog"
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"

	"kguard/daemon"
)

func newDaemonCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "daemon",
		Short: "Prune and guard by itself, in the foreground",
		Long: `Watches the kubeconfigs and the roots that kguard has seen. It prunes after a
destroy, refreshes re-created clusters, and guards new entries in the files that
"kguard install" covered. "kguard service install" keeps it running.`,
		Args: cobra.NoArgs,
	}
	explicit := kubeconfigFlag(cmd)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		// The handler stays to the end: an edit holds a signal back, and sends it again.
		ctx, _ := signal.NotifyContext(cmd.Context(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
		return daemon.Run(ctx, daemon.Options{Kubeconfig: *explicit, Log: slog.New(slog.NewTextHandler(os.Stderr, nil))})
	}
	return cmd
}
