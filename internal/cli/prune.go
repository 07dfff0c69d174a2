package cli

import (
	"bufio"
	"cmp"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"kguard/internal/cluster"
	"kguard/internal/escape"
	"kguard/internal/kubeconfig"
	"kguard/internal/probe"
	"kguard/internal/process"
	"kguard/internal/prune"
	"kguard/internal/terminal"
)

func newPruneCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "prune [CONTEXT...]",
		Short: "Remove the contexts of clusters that are gone",
		Long: `Checks whether each cluster in your kubeconfig still exists, and shows what it
found. It asks before it removes one that is gone, or refreshes the address of one
that was re-created. A cluster that only seems to be gone is a suspect, and is
removed only if you name one of its contexts. "kguard restore" undoes a removal.`,
	}
	explicit := kubeconfigFlag(cmd)
	cmd.ValidArgsFunction = completeContexts(explicit)
	dryRun := cmd.Flags().Bool("dry-run", false, "show what would happen and write nothing")
	yes := cmd.Flags().BoolP("yes", "y", false, "do not ask")
	cmd.RunE = func(cmd *cobra.Command, names []string) error {
		setup, err := setupWith(*explicit)
		if err != nil {
			return err
		}
		self, _, err := process.Self()
		if err != nil && !*dryRun {
			return err
		}
		p := prune.Pruner{
			Paths: ownKubeconfigs(*explicit, *dryRun), Store: setup.Store, Network: probe.New(setup.Settings.DNSServer),
			Kguard: self, MayRun: true, AtOnce: 100,
		}

		var findings []prune.Finding
		if len(names) > 0 {
			findings, err = p.SurveyNamed(cmd.Context(), names)
		} else {
			findings, err = p.Survey(cmd.Context(), func(cluster.Cluster) bool { return true })
		}
		if err != nil {
			return err
		}
		due := printFindings(findings)
		switch {
		case len(due) == 0:
			say("nothing to change")
		case *dryRun:
			for _, f := range due {
				say("would %s %s", f.Action, f.Label())
			}
			say("dry run: nothing was written")
		case !*yes && !terminal.Is(os.Stdin):
			note("nothing was changed: there is no terminal to ask on; add --yes")
		case !*yes && !confirm("Go ahead?"):
			note("nothing was changed")
		default:
			err = applyFindings(p, due)
		}
		if len(names) > 0 && len(due) < len(findings) {
			return cmp.Or(err, fmt.Errorf("%s is kept: its signs do not show that it is gone", firstKept(findings)))
		}
		return err
	}
	return cmd
}

// printFindings prints the table, and returns the findings that call for a change.
func printFindings(findings []prune.Finding) (due []prune.Finding) {
	if len(findings) == 0 {
		return nil
	}
	colours := map[prune.Action]colour{prune.Remove: red, prune.Refresh: green, prune.Suspect: yellow}
	rows := [][]cell{cells(bold, "CLUSTER", "CONTEXTS", "ACTION", "SIGNS")}
	suspect := ""
	for _, f := range findings {
		contexts := cmp.Or(strings.Join(f.ContextNames(), ", "), "-")
		rows = append(rows, []cell{{f.Label(), plain}, {contexts, plain}, {string(f.Action), colours[f.Action]}, {f.Signs.String(), plain}})
		if f.Action == prune.Remove || f.Action == prune.Refresh {
			due = append(due, f)
		} else if f.Action == prune.Suspect && len(f.Contexts) > 0 {
			suspect = f.Contexts[0].Name
		}
	}
	printTable(os.Stdout, rows)
	if suspect != "" {
		note("a suspect may be alive: connect and log in to find out or, if you know that it is gone, name its context, such as %s", escape.Operand(suspect))
	}
	return due
}

func firstKept(findings []prune.Finding) string {
	return findings[slices.IndexFunc(findings, func(f prune.Finding) bool { return f.Action == prune.Keep })].Label()
}

func confirm(question string) bool {
	fmt.Fprint(os.Stderr, question, " [y/N] ")
	answer, _ := bufio.NewReader(os.Stdin).ReadString('\n')
	answer = strings.ToLower(strings.TrimSpace(answer))
	return answer == "y" || answer == "yes"
}

func applyFindings(p prune.Pruner, due []prune.Finding) (failed error) {
	p.Store.ExpireTrash()
	outcomes := p.Apply(due)
	after, loadErr := kubeconfig.Load(p.Paths)
	undo := ""
	for _, o := range outcomes {
		if len(o.Removed) > 0 {
			say("removed %s: %s", o.Label(), listEntries(o.Removed))
			undo = append(prune.Names(o.Removed, kubeconfig.KindContext), o.Label())[0]
			if loadErr == nil && len(p.Paths) > 1 {
				noteSurfaced(after, o.Removed)
			}
		}
		if o.Err != nil {
			note("cannot %s %s: %s", o.Action, o.Label(), o.Err)
			failed = exitStatus(exitError)
		} else if o.Action == prune.Refresh {
			say("refreshed %s: %s", o.Label(), o.Signs.Successor.Server)
		}
	}
	if undo != "" && loadErr == nil && after.CurrentContext() == kubeconfig.Placeholder {
		note("the current context is now %s, which refuses every request; switch to another before the next run", kubeconfig.Placeholder)
	}
	if undo != "" {
		note("to undo a removal: kguard restore %s", escape.Operand(undo))
	}
	return failed
}

// noteSurfaced names the contexts that a later file of the list defines too.
func noteSurfaced(config *kubeconfig.Config, removed []kubeconfig.Entry) {
	for _, name := range prune.Names(removed, kubeconfig.KindContext) {
		if c, ok := config.Context(name); ok {
			note("context %s now means a later file's entry of that name, for %s", name, c.Cluster.Server)
		}
	}
}

func listEntries(entries []kubeconfig.Entry) string {
	var names []string
	for _, e := range entries {
		names = append(names, string(e.Kind)+" "+e.Name)
	}
	return strings.Join(names, ", ")
}
