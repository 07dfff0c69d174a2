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
		if err != nil {
			return err
		}
		for _, name := range changed {
			if value := os.Getenv(name); value != "" {
				fmt.Printf("export %s=%s\n", name, escape.Command(value))
			} else {
				fmt.Printf("unset %s\n", name)
			}
		}
		return nil
	}
	return cmd
}

// failEval makes the eval around a failed env fail too. A shell ignores the exit code of what it evaluates the output of.
func failEval(cmd *cobra.Command, err error) {
	if err != nil && cmd.Name() == "env" {
		fmt.Println("false")
	}
}
