package cli

import (
	"cmp"
	"context"
	"errors"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"kguard/internal/evidence"
	"kguard/internal/remedy"
	"kguard/internal/store"
)

func newProtectCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "protect [[--remove] CLUSTER...]",
		Short: "Make a write to a cluster take a deliberate step",
		Long: `Protects a cluster from your own mistakes. Reading still works, and so does an
ordinary apply in a root that is meant for it. For anything else, such as a destroy,
kguard asks you to type the cluster's name, or refuses.

A CLUSTER is a context name, an EKS name, an ARN, a URL, or a pattern such as 'prod-*'.
With none, it lists what is protected here. For a whole team, set protected in
.kguard.yaml.`,
		ValidArgsFunction: completeClusters(new(string)),
	}
	remove := cmd.Flags().Bool("remove", false, "stop protecting them")
	cmd.Args = func(_ *cobra.Command, args []string) error {
		if *remove && len(args) == 0 {
			return errors.New("--remove wants a cluster")
		}
		return nil
	}
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		setup, err := setupWith("")
		if err != nil {
			return err
		}
		if len(args) == 0 {
			return listProtected(evidence.InDir(cmd.Context(), setup, ".", evidence.Offline))
		}
		if os.Getenv("KGUARD_PROTECTED") != "" {
			note("warning: KGUARD_PROTECTED is set, and counts in place of the settings file")
		}
		if *remove {
			return unprotect(cmd.Context(), args)
		}
		covered, err := remedy.Protect(evidence.InDir(cmd.Context(), setup, ".", evidence.AtRest), args)
		if err != nil {
			return err
		}
		say("protected: %s", strings.Join(args, ", "))
		if len(covered) == 0 {
			note("no context leads there yet")
		}
		for _, c := range covered {
			if why := c.Unguarded(); why != "" {
				note("warning: context %s is not guarded, so nothing protects it: %s", c.Name, why)
			}
		}
		return nil
	}
	return cmd
}

func unprotect(ctx context.Context, names []string) error {
	if err := remedy.Unprotect(store.Open(), names); err != nil {
		return err
	}
	setup, err := setupWith("")
	ev := evidence.InDir(ctx, setup, ".", evidence.AtRest)
	for _, name := range names {
		say("%s is off the list of protected clusters", name)
		c, _ := ev.Kubeconfigs.Lookup(name) // a pattern is no cluster
		if entry, still := ev.ProtectedAs(c); still {
			note("%s is still protected, as %s in %s", name, entry.Name, entry.Where)
		}
	}
	return err
}

func listProtected(ev *evidence.Evidence) error {
	team, err := ev.Team()
	if err != nil {
		return err
	}
	if len(team.Protected) == 0 {
		say("no cluster is protected here")
		return nil
	}
	rows, idle := [][]cell{cells(bold, "PROTECTED", "SET IN", "CONTEXTS")}, ev.Idle()
	for _, entry := range team.Protected {
		contexts := cell{cmp.Or(strings.Join(ev.Covered(entry), ", "), "none on this machine"), plain}
		if slices.Contains(idle, entry) {
			contexts = cell{"none: it matches no cluster", yellow}
		}
		rows = append(rows, append(cells(plain, cmp.Or(entry.Called, entry.Name), entry.Where), contexts))
	}
	printTable(os.Stdout, rows)
	return nil
}
