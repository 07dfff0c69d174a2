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
		Short: "Run the daemon in the foreground",
		Long: `Keeps your kubeconfigs in order while it runs. It removes the contexts of destroyed
clusters, refreshes those of re-created ones, and guards new entries in the files
that you ran "kguard install" on. Refusals do not need it.

"kguard service install" runs it in the background for you.`,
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
