package cli

import (
	"context"
	"runtime"

	"github.com/spf13/cobra"

	"kguard/config"
	"kguard/packaging"
	"kguard/packaging/service"
)

func newServiceCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "service",
		Short: "Have a daemon prune, and guard new entries, in the background",
	}
	cmd.AddCommand(&cobra.Command{
		Use:   "install",
		Short: "Start the daemon now and at each login",
		Long: `Writes a systemd user unit, or on macOS a launchd agent, and starts it. The daemon
gets this shell's KUBECONFIG, PATH and AWS profile, but no keys or passwords.
Run it again after you change those, or upgrade kguard.`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error { return installService(cmd.Context()) },
	}, &cobra.Command{
		Use:   "uninstall",
		Short: "Stop the daemon and remove its service",
		Long:  "Stops the daemon, and removes its unit or agent. Kubeconfigs stay guarded.",
		Args:  cobra.NoArgs,
		RunE:  func(cmd *cobra.Command, _ []string) error { return uninstallService(cmd.Context()) },
	})
	return cmd
}

func installService(ctx context.Context) error {
	// The daemon would fail on these too, but where nobody is looking.
	if _, err := config.Load(); err != nil {
		return err
	}
	program, lasts, err := service.Program()
	if err != nil {
		return err
	}
	environment, withheld, err := service.Environment()
	if err != nil {
		return err
	}
	s, err := service.For(runtime.GOOS)
	if err != nil {
		return err
	}
	if err := s.Install(ctx, packaging.Daemon{Program: program, Environment: environment}); err != nil {
		return err
	}
	say("installed and started %s", s.Path)
	say("to read its log: %s", s.LogCommand)
	for _, name := range withheld {
		note("the daemon runs without %s, since credentials are not written to its service", name)
	}
	if !lasts {
		note("%s looks like a path that an upgrade replaces; run kguard service install again after each", program)
	}
	return nil
}

func uninstallService(ctx context.Context) error {
	s, err := service.For(runtime.GOOS)
	if err != nil {
		return err
	}
	switch found, err := s.Uninstall(ctx); {
	case err != nil:
		return err
	case found:
		say("stopped and removed %s", s.Path)
	default:
		say("nothing to change: there is no %s", s.Path)
	}
	return nil
}
