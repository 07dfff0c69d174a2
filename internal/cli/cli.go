// Package cli owns the command line. It holds flags and printing only, one file per command.
package cli

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/agext/levenshtein"
	"github.com/spf13/cobra"

	"kguard/config"
	"kguard/internal/escape"
	"kguard/internal/evidence"
	"kguard/internal/shim"
	"kguard/internal/store"
)

const (
	exitError = 1
	exitUsage = 2
)

// exitStatus ends a command that has already said all it has to say.
type exitStatus int

func (s exitStatus) Error() string { return fmt.Sprintf("exit status %d", int(s)) }

// Run runs a command line, and returns its exit code.
func Run(build Build, argv []string) int {
	args := argv[1:]
	if shim.IsName(argv[0]) {
		args = append([]string{"exec", "--", filepath.Base(argv[0])}, args...)
	}
	root := newRootCommand(build)
	root.SetArgs(args)
	// cobra reports every fault of usage before it calls this.
	started := false
	root.PersistentPreRun = func(*cobra.Command, []string) { started = true }

	cmd, err := root.ExecuteC()
	failEval(cmd, err)
	if status, ok := errors.AsType[exitStatus](err); ok {
		return int(status)
	}
	switch {
	case err == nil:
		return 0
	case !started:
		if near := nearestCommand(root, args[0]); cmd == root && near != "" {
			err = fmt.Errorf("%w; the nearest is %s", err, near)
		}
		fmt.Fprintf(os.Stderr, "kguard: %s; see %s --help\n", escape.Line(err.Error()), cmd.CommandPath())
		return exitUsage
	}
	printError(err)
	return exitError
}

// nearestCommand returns what a word that is no command may stand for, or "".
func nearestCommand(root *cobra.Command, word string) string {
	near := root.SuggestionsFor(word)
	switch {
	case word == "unpin":
		return "pin --clear"
	case word == "unprotect":
		return "protect --remove"
	case len(near) == 0 || strings.HasPrefix(word, "-"):
		return ""
	}
	return slices.MinFunc(near, func(a, b string) int { return levenshtein.Distance(word, a, nil) - levenshtein.Distance(word, b, nil) })
}

func newRootCommand(build Build) *cobra.Command {
	root := &cobra.Command{
		Use:   "kguard",
		Short: "Stop Terraform from touching the wrong Kubernetes cluster",
		Long: `kguard works out which Kubernetes cluster a Terraform run is meant for, and stops
it from reaching any other. A root is a directory that you run Terraform in.

Start with "kguard setup". From then on, a run that would reach the wrong cluster is
refused, and "kguard status" in a root says where its runs would go.

A refusal names its reason. "kguard help REASON" says what to do about each:
  ` + strings.Join(reasonNames()[:4], ", ") + ",\n  " + strings.Join(reasonNames()[4:], ", "),
		SilenceErrors:      true,
		SilenceUsage:       true,
		DisableSuggestions: true, // cobra's own take several lines

		SuggestionsMinimumDistance: 2,
	}
	cobra.EnableCommandSorting = false
	group := func(name string, commands ...*cobra.Command) {
		root.AddGroup(&cobra.Group{ID: name, Title: name + ":"})
		for _, cmd := range commands {
			cmd.GroupID = name
		}
		root.AddCommand(commands...)
	}
	group("Everyday Commands", newSetupCommand(), newDoctorCommand(), newStatusCommand(), newUseCommand(), newExplainCommand(), newPinCommand())
	group("Protection Commands", newProtectCommand(), newUnlockCommand(), newLockCommand())
	group("Commands for CI and Scripts", newShimsCommand(), newCheckCommand(), newExecCommand(), newEnvCommand())
	group("Kubeconfig Commands", newPruneCommand(), newRestoreCommand(), newInstallCommand(), newUninstallCommand(), newServiceCommand())
	group("Commands That Only kubectl and the Service Run", newTokenCommand(), newDaemonCommand())
	root.AddCommand(newVersionCommand(build))
	root.Version = build.String()
	root.SetVersionTemplate("kguard {{.Version}}\n")
	root.Flags().Bool("version", false, "print the version and commit")
	root.SetHelpCommand(newHelpCommand())
	rejectUnknownSubcommands(root)
	return root
}

// rejectUnknownSubcommands makes a mistyped word bad usage, after a command that only groups others.
// cobra would print help and succeed.
func rejectUnknownSubcommands(root *cobra.Command) {
	root.InitDefaultHelpCmd()
	root.InitDefaultCompletionCmd()
	for _, cmd := range root.Commands() {
		if !cmd.Runnable() {
			cmd.Args = cobra.NoArgs
			cmd.RunE = func(cmd *cobra.Command, _ []string) error { return cmd.Help() }
		}
	}
}

// setupWith loads the settings, beside the value of --kubeconfig.
func setupWith(kubeconfig string) (evidence.Setup, error) {
	settings, err := config.Load()
	return evidence.Setup{Settings: settings, Store: store.Open(), Kubeconfig: kubeconfig}, cmp.Or(err, mustExist(kubeconfig))
}
