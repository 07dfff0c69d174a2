package cli

import (
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"kguard/internal/check"
	"kguard/internal/evidence"
	"kguard/internal/terraform/eval"
)

const exitFindings = 3

func newCheckCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "check [PLAN]",
		Short: "Find, before an apply, the faults that never reach a plugin",
		Long: `Reads this root's configuration, modules and state, the kubeconfig and, if given,
a saved plan or its JSON. It changes nothing, and exits 3 if it has findings.
A comment "kguard:ignore RULE" on a block silences that rule there.`,
		Args: cobra.MaximumNArgs(1),
	}
	explicit, output := kubeconfigFlag(cmd), outputFlag(cmd)
	var vars []eval.VarOption
	cmd.Flags().Func("var", "a variable, as `NAME=VALUE`", func(value string) error {
		vars = append(vars, eval.VarOption{Value: value})
		return nil
	})
	cmd.Flags().Func("var-file", "a `file` of variables", func(value string) error {
		vars = append(vars, eval.VarOption{File: true, Value: value})
		return mustExist(value)
	})
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		setup, err := setupWith(*explicit)
		if err != nil {
			return err
		}
		ev := evidence.InDir(cmd.Context(), setup, ".")
		ev.States = ev.Pulled()
		report, err := check.Check(ev, strings.Join(args, ""), vars)
		if err != nil {
			return err
		}
		if *output == "json" {
			err = printJSON(report)
		} else {
			printReport(report)
		}
		if err == nil && report.Fails() {
			return exitStatus(exitFindings)
		}
		return err
	}
	return cmd
}

func printReport(r check.Report) {
	for _, f := range r.Findings {
		if f.Note {
			f.Rule += " (note)"
		}
		say("%s:%d: %s: %s", f.File, f.Line, f.Rule, f.Cause)
		say("  error: %s", f.Error)
		say("  fix:   %s", f.Fix)
	}
	for _, warning := range r.Warnings {
		say("warning: %s", warning)
	}
	var summary []string
	if len(r.Findings) == 0 {
		summary = []string{"no findings"}
	}
	if r.PlanFailed {
		summary = append(summary, "the plan failed, so it shows only some of its changes")
	}
	for rest := slices.Clone(r.NotRun); len(rest) > 0; {
		why := rest[0].Why
		var names []string
		rest = slices.DeleteFunc(rest, func(n check.NotRun) bool {
			if n.Why == why {
				names = append(names, n.Rule)
			}
			return n.Why == why
		})
		summary = append(summary, fmt.Sprintf("not run: %s (%s)", strings.Join(names, ", "), why))
	}
	if len(summary) > 0 {
		say("%s", strings.Join(summary, "; "))
	}
}
