package cli

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"

	"github.com/spf13/cobra"

	"kguard/internal/gate"
	"kguard/internal/process"
	"kguard/internal/store"
	"kguard/internal/terminal"
)

// The exit codes with which a shell reports a command that it cannot start.
const (
	exitCannotRun = 126
	exitNotFound  = 127
)

func newExecCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "exec [--cluster CLUSTER] [--move CLUSTER] [-- COMMAND...]",
		Short: "Run a command only if its Terraform would reach the right cluster",
		Long: `For Terraform, OpenTofu and Terragrunt, it first checks where each provider would
go, however that logs in, and does not start a run that would reach the wrong
cluster. It changes where a run goes only if you give --cluster. After "kguard setup",
plain terraform and tofu do the same.

Any other command, or your shell, gets this root's cluster as its current context.
A Terraform that it starts is checked, on the context that you had before.`,
	}
	cmd.Flags().SetInterspersed(false)
	cluster, move := clusterFlag(cmd), moveFlag(cmd)
	after := cmd.Flags().String(gate.AfterFlag, "", "")
	cmd.Flags().Lookup(gate.AfterFlag).Hidden = true
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if *after != "" {
			self, _, err := process.Self()
			if err != nil {
				return err
			}
			g := gate.Gate{Self: self, Note: note}
			g.Store = store.Open()
			g.CollectAfter(*after)
			return nil
		}
		if len(args) == 0 {
			args = []string{cmp.Or(os.Getenv("SHELL"), "/bin/sh")}
		}
		g, err := newGate(*cluster)
		if err != nil {
			return err
		}
		g.Move = *move
		code, refused, err := g.Exec(cmd.Context(), args)
		if notStarted, ok := errors.AsType[*exec.Error](err); ok && notStarted.Name == args[0] {
			printError(err)
			if errors.Is(err, fs.ErrPermission) {
				return exitStatus(exitCannotRun)
			}
			return exitStatus(exitNotFound)
		}
		if refused != nil {
			fmt.Fprint(os.Stderr, terminal.Refusal(os.Stderr, *refused, false))
			code = refused.Reason.ExitCode()
		}
		return cmp.Or(err, error(exitStatus(code)))
	}
	return cmd
}

func clusterFlag(cmd *cobra.Command) *string {
	cluster := cmd.Flags().String("cluster", "", "the `cluster` to use in place of the directory's: a context, a name, an ARN or a URL")
	_ = cmd.RegisterFlagCompletionFunc("cluster", completeClusters(new(string))) // the flag is there
	return cluster
}

func moveFlag(cmd *cobra.Command) *string {
	cluster := cmd.Flags().String("move", "", "the `cluster` to which this state's objects are meant to go, or were restored")
	_ = cmd.RegisterFlagCompletionFunc("move", completeClusters(new(string))) // the flag is there
	return cluster
}

func newGate(cluster string) (*gate.Gate, error) {
	setup, settingsErr := setupWith("")
	if settingsErr != nil {
		settingsErr = fmt.Errorf("%w (KGUARD_MODE=off gets past this)", settingsErr)
	}
	self, _, err := process.Self()
	return &gate.Gate{Setup: setup, SettingsErr: settingsErr, Cluster: cluster, Self: self, Note: note}, err
}
