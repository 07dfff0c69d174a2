package cli

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"kguard/internal/check"
	"kguard/internal/escape"
	"kguard/internal/evidence"
	"kguard/internal/terraform/eval"
)

const (
	exitFindings   = 3
	exitIncomplete = 4
)

// checkFormat is the value of check's -o, which has more formats than the other commands'.
type checkFormat struct{ format }

func (f *checkFormat) Set(value string) error {
	value = strings.ToLower(value)
	if !slices.Contains([]string{"text", "json", "sarif", "github"}, value) {
		return errors.New("want text, json, sarif or github")
	}
	f.format = format(value)
	return nil
}

func newCheckCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "check [PLAN]",
		Short: "Find a wrong cluster, and other faults, in code or a plan",
		Long: `Finds providers that would reach the wrong cluster, and other faults that would
stop an apply. It reads this root's code and state and, if you give one, a saved
plan or its JSON. It changes nothing, and exits 3 if it finds a fault. A comment
"kguard:ignore RULE" on a block silences that rule there.

"check --recursive [DIR]" checks every root and Terragrunt unit below a directory,
with no network, and with no kubeconfig unless you give --kubeconfig. It says how
many roots it could not fully check. With --strict it says why, and exits 4.`,
		Example: "  terraform plan -out=tfplan && kguard check tfplan\n  kguard check --var-file prod.tfvars\n  kguard check --recursive -o github",
	}
	explicit, output := kubeconfigFlag(cmd), &checkFormat{"text"}
	cmd.Flags().VarP(output, "output", "o", "text, json, sarif or github")
	move := moveFlag(cmd)
	recursive := cmd.Flags().Bool("recursive", false, "check every root below a directory, given in place of PLAN")
	strict := cmd.Flags().Bool("strict", false, "exit 4 if a root was not fully checked, and say why")
	vars := variableFlags(cmd)
	cmd.Args = func(cmd *cobra.Command, args []string) error {
		if *recursive && (len(*vars) > 0 || *move != "") {
			return errors.New("--var, --var-file and --move are for one root, so they cannot go with --recursive")
		}
		return cobra.MaximumNArgs(1)(cmd, args)
	}
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		setup, err := setupWith(*explicit)
		if err != nil {
			return err
		}
		if *recursive {
			return checkTree(cmd.Context(), setup, cmp.Or(strings.Join(args, ""), "."), output.format, *strict)
		}
		if info, err := os.Stat(strings.Join(args, "")); err == nil && info.IsDir() {
			return fmt.Errorf("%s is not a plan but a directory; try %s", args[0], escape.Command("kguard", "check", "--recursive", args[0]))
		}
		ev := evidence.InDir(cmd.Context(), setup, ".", evidence.Checking)
		if *move != "" {
			if ev.Run.Move, err = ev.Kubeconfigs.Lookup(*move); err != nil {
				return fmt.Errorf("--move: %w", err)
			}
		}
		return checkRoot(ev, strings.Join(args, ""), *vars, output.format, *strict)
	}
	return cmd
}

func variableFlags(cmd *cobra.Command) *[]eval.VarOption {
	var vars []eval.VarOption
	cmd.Flags().Func("var", "a variable, as `NAME=VALUE`", func(value string) error {
		if !strings.Contains(value, "=") {
			return errors.New("want NAME=VALUE")
		}
		vars = append(vars, eval.VarOption{Value: value})
		return nil
	})
	cmd.Flags().Func("var-file", "a `file` of variables", func(value string) error {
		path, err := filepath.Abs(value)
		vars = append(vars, eval.VarOption{File: true, Value: path})
		return cmp.Or(err, mustExist(value))
	})
	return &vars
}

func checkRoot(ev *evidence.Evidence, plan string, vars []eval.VarOption, output format, strict bool) error {
	report, err := check.Check(ev, plan, vars)
	if err != nil {
		return err
	}
	checked := check.Of(ev, report)
	switch output {
	case "text":
		root, _ := ev.Root() // Check has reported its error
		printReport(inRepository(root.Home)+", workspace "+root.Workspace, checked)
	case "json":
		err = printJSON(report)
	default:
		err = printAnnotations(check.Tree{Roots: []check.Checked{checked}, Strict: true}, output)
	}
	switch {
	case err != nil:
	case report.Fails():
		return exitStatus(exitFindings)
	case plan != "" && report.IsOpen(), strict && !checked.Complete:
		return exitStatus(exitIncomplete)
	}
	return err
}

func printAnnotations(tree check.Tree, output format) error {
	if output == "sarif" {
		return printJSON(tree.SARIF())
	}
	for _, command := range tree.GitHub() {
		say("%s", command)
	}
	say("%s", treeAnswer(tree).text)
	return nil
}
