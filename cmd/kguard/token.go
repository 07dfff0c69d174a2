package main

import (
	"errors"

	"github.com/spf13/cobra"

	"kguard/plugin"
)

func newTokenCommand() *cobra.Command {
	var opts plugin.Options
	cmd := &cobra.Command{
		Use:   "token [--server URL] -- COMMAND...",
		Short: "Judge a request, then get the credential from COMMAND",
		Long: `The exec credential plugin. Clients run it from the kubeconfig entries that
"kguard install" writes. It refuses a request for a cluster that the calling run
does not intend, and otherwise runs COMMAND and hands on its reply.`,
		Example: "  kguard token -- aws eks get-token --cluster-name dev",
		RunE: func(cmd *cobra.Command, args []string) error {
			opts.Command = args
			if len(args) == 0 || cmd.ArgsLenAtDash() != 0 {
				opts.Usage = errors.New("token needs a command after --; see kguard token --help")
			}
			return exitStatus(plugin.Run(cmd.Context(), opts))
		},
	}
	cmd.Flags().StringVar(&opts.Server, "server", "", "the cluster's `URL`, for a client that does not send it")
	cmd.SetFlagErrorFunc(func(cmd *cobra.Command, err error) error {
		return exitStatus(plugin.Run(cmd.Context(), plugin.Options{Usage: err}))
	})
	return cmd
}
