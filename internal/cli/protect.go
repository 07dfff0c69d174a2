package cli

import (
	"context"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"kguard/internal/evidence"
	"kguard/internal/remedy"
)

func newProtectCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "protect [--remove] CLUSTER...",
		Short: "Make a write to a cluster take a deliberate step",
		Long: `Protects a cluster from your own mistakes. Commands that only read still work, and
so do the Terraform roots that are meant for it. For anything else, kguard asks you
to type the cluster's name, or refuses until you run "kguard unlock".

A CLUSTER is a context name, an EKS name, an ARN, a URL, or a pattern such as 'prod-*'.`,
		Args:              cobra.MinimumNArgs(1),
		ValidArgsFunction: completeClusters(new(string)),
	}
	remove := cmd.Flags().Bool("remove", false, "stop protecting them")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		setup, err := setupWith("")
		if err != nil {
			return err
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
		if say("protected: %s", strings.Join(args, ", ")); len(covered) == 0 {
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
	if err := remedy.Unprotect(names); err != nil {
		return err
	}
	setup, err := setupWith("")
	ev := evidence.InDir(ctx, setup, ".", evidence.AtRest)
	for _, name := range names {
		say("%s is off the list of protected clusters", name)
		if c, err := ev.Kubeconfigs.Lookup(name); err == nil && ev.ProtectedAs(c) != "" {
			note("%s is still protected, as %s", name, ev.ProtectedAs(c))
		}
	}
	return err
}
