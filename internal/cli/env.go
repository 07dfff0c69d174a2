package cli

import (
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"kguard/internal/escape"
)

func newEnvCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "env",
		Short: "Print the variables that put a shell on this root's cluster",
		Long: `Prints shell assignments that make this root's cluster the current context, for this
shell alone. Put this line in a root's .envrc, or type it:

  eval "$(kguard env)"`,
		Args: cobra.NoArgs,
	}
	cluster := clusterFlag(cmd)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		g, err := newGate(*cluster)
		if err != nil {
			return err
		}
		changed, err := g.Env(cmd.Context())
		for _, name := range changed {
			if value := os.Getenv(name); value != "" {
				fmt.Printf("export %s=%s\n", name, escape.Command(value))
			} else {
				fmt.Printf("unset %s\n", name)
			}
		}
		return err
	}
	return cmd
}
