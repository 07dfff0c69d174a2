package cli

import (
	"regexp"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"kguard/internal/kubeconfig"
	"kguard/internal/prune"
	"kguard/internal/store"
)

// Completion only reads. It says nothing of a file that it cannot read, which
// the command itself will report.

// completeContexts offers the contexts of the kubeconfig that the command would use.
func completeContexts(explicit *string) cobra.CompletionFunc {
	return offerOfContexts(explicit, func(c kubeconfig.Context) []string { return []string{c.Name} })
}

// completeClusters offers the names of their clusters too.
func completeClusters(explicit *string) cobra.CompletionFunc {
	return offerOfContexts(explicit, func(c kubeconfig.Context) []string { return []string{c.Name, c.Cluster.Name} })
}

func offerOfContexts(explicit *string, namesOf func(kubeconfig.Context) []string) cobra.CompletionFunc {
	return offer(func() (names []string) {
		config, err := kubeconfig.Load(kubeconfig.Paths(*explicit))
		if err != nil {
			return nil
		}
		for _, context := range config.Contexts() {
			if context.Pruned == "" {
				names = append(names, namesOf(context)...)
			}
		}
		return names
	})
}

// completeTrash offers the contexts that were pruned and are not back yet.
func completeTrash() cobra.CompletionFunc {
	return offer(func() (names []string) {
		trash, _ := store.Open().Trash()
		for _, removal := range trash {
			if !removal.Restored {
				names = append(names, prune.Names(removal.Entries, kubeconfig.KindContext)...)
			}
		}
		return names
	})
}

// offer leaves out each name that a shell would have to quote or that could pass
// for a flag: cobra's scripts expand what they are given, and evaluate the line.
func offer(list func() []string) cobra.CompletionFunc {
	return func(cmd *cobra.Command, args []string, typed string) ([]cobra.Completion, cobra.ShellCompDirective) {
		inert := regexp.MustCompile(`^[\pL\pN][\pL\pM\pN_@%+=:,./-]*$`)
		names := slices.DeleteFunc(list(), func(name string) bool {
			return !strings.HasPrefix(name, typed) || !inert.MatchString(name) || slices.Contains(args, name) ||
				cmd.ValidateArgs(append(slices.Clip(args), name)) != nil
		})
		slices.Sort(names)
		return slices.Compact(names), cobra.ShellCompDirectiveNoFileComp
	}
}
