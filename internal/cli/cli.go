// Package cli owns the command line. It holds flags and printing only, one file per command.
package cli

import (
	"errors"
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"kguard/internal/escape"
)

const (
	exitError = 1
	exitUsage = 2
)

// exitStatus ends a command that has already said all it has to say.
type exitStatus int

func (s exitStatus) Error() string { return fmt.Sprintf("exit status %d", int(s)) }

// Run runs the command that args name, and returns its exit code.
func Run(build Build, args []string) int {
	root := &cobra.Command{Use: "kguard", SilenceErrors: true, SilenceUsage: true, CompletionOptions: cobra.CompletionOptions{DisableDefaultCmd: true}}
	if len(args) > 0 && args[0] == "token" {
		root.AddCommand(newTokenCommand()) // every kubectl call would pay for making the others
	} else {
		root = newRootCommand(build)
	}
	root.SetArgs(args)
	// cobra reports every fault of usage before it calls this.
	started := false
	root.PersistentPreRun = func(*cobra.Command, []string) { started = true }

	cmd, err := root.ExecuteC()
	if status, ok := errors.AsType[exitStatus](err); ok {
		return int(status)
	}
	switch {
	case err == nil:
		return 0
	case !started:
		fmt.Fprintf(os.Stderr, "kguard: %s; see %s --help\n", escape.Line(err.Error()), cmd.CommandPath())
		return exitUsage
	}
	printError(err)
	return exitError
}

func newRootCommand(build Build) *cobra.Command {
	root := &cobra.Command{
		Use:   "kguard",
		Short: "Stop Terraform from touching the wrong Kubernetes cluster",
		Long: `kguard stands in front of a kubeconfig's token commands. It works out which
cluster a Terraform run intends, and refuses a token for any other.

Start with "kguard install", then run "kguard status" in a Terraform root.`,
		SilenceErrors:      true,
		SilenceUsage:       true,
		DisableSuggestions: true,
	}
	root.AddCommand(
		newTokenCommand(),
		newInstallCommand(),
		newUninstallCommand(),
		newStatusCommand(),
		newExplainCommand(),
		newUseCommand(),
		newPinCommand(),
		newProtectCommand(),
		newUnlockCommand(),
		newLockCommand(),
		newPruneCommand(),
		newRestoreCommand(),
		newCheckCommand(),
		newExecCommand(),
		newEnvCommand(),
		newDaemonCommand(),
		newServiceCommand(),
		newVersionCommand(build),
	)
	rejectUnknownTopics(root)
	return root
}

// rejectUnknownTopics makes a mistyped word after "help", or after a command
// that only groups others, bad usage. cobra would print help and succeed.
func rejectUnknownTopics(root *cobra.Command) {
	root.InitDefaultHelpCmd()
	root.InitDefaultCompletionCmd()
	for _, cmd := range root.Commands() {
		if cmd.Name() == "help" {
			cmd.Args = func(_ *cobra.Command, args []string) error {
				_, _, err := root.Find(args)
				return err
			}
		} else if !cmd.Runnable() {
			cmd.Args = cobra.NoArgs
			cmd.RunE = func(cmd *cobra.Command, _ []string) error { return cmd.Help() }
		}
	}
}
