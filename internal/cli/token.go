package cli

import (
	"errors"

	"github.com/spf13/cobra"

	"kguard/plugin"
)

func newTokenCommand() *cobra.Command {
	var opts plugin.Options
	cmd := &cobra.Command{
		Use:   "token [--server URL] {-- COMMAND... | --cluster-name NAME}",
		Short: "The credential plugin, which kubectl and providers run for you",
		Long: `You do not need to type this: kubectl and Terraform's providers run it, from the
entries that "kguard install" writes. It refuses a request for the wrong cluster.
Otherwise it runs COMMAND, and hands on the credential that this prints. With
--cluster-name it signs an EKS token itself, as the AWS CLI would.`,
		Example: "  kguard token -- aws eks get-token --cluster-name dev\n  kguard token --cluster-name dev --region us-west-2",
		RunE: func(cmd *cobra.Command, args []string) error {
			opts.Command = args
			switch native := opts.ClusterName+opts.Region+opts.Profile+opts.RoleARN != ""; {
			case opts.Pruned != "", opts.SecretUser != "" && !native && len(args) == 0:
			case opts.SecretUser != "":
				opts.Usage = errors.New("token takes --secret-user with no command and no flags for signing; see kguard token --help")
			case native && len(args) > 0:
				opts.Usage = errors.New("token takes a command or the flags for signing, not both; see kguard token --help")
			case opts.ClusterName == "" && (len(args) == 0 || cmd.ArgsLenAtDash() != 0):
				opts.Usage = errors.New("token needs a command after --, or --cluster-name; see kguard token --help")
			}
			return exitStatus(plugin.Run(cmd.Context(), opts))
		},
	}
	cmd.Flags().StringVar(&opts.Server, "server", "", "the cluster's `URL`, for a client that does not send it")
	cmd.Flags().StringVar(&opts.ClusterName, "cluster-name", "", "sign for the EKS cluster of this `name`")
	cmd.Flags().StringVar(&opts.Region, "region", "", "the AWS `region` to sign in")
	cmd.Flags().StringVar(&opts.Profile, "profile", "", "the AWS `profile` to sign with")
	cmd.Flags().StringVar(&opts.RoleARN, "role-arn", "", "the `ARN` of a role to assume first")
	cmd.Flags().StringVar(&opts.SecretUser, "secret-user", "", "hand out the token or certificate of this kubeconfig `user`")
	cmd.Flags().StringVar(&opts.Kubeconfig, "kubeconfig", "", "the `file` that has that user")
	cmd.Flags().StringVar(&opts.Pruned, "pruned", "", "refuse, in place of this `context`, which was pruned")
	cmd.SetFlagErrorFunc(func(cmd *cobra.Command, err error) error {
		return exitStatus(plugin.Run(cmd.Context(), plugin.Options{Usage: err}))
	})
	return cmd
}
