package cli

import (
	"cmp"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"kguard/internal/escape"
	"kguard/internal/kubeconfig"
	"kguard/internal/prune"
	"kguard/internal/store"
	"kguard/internal/store/safefile"
)

func newRestoreCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "restore [CONTEXT]",
		Short: "Bring back what was pruned, or list the trash",
		Long: `Puts a pruned context back into its file, with all that was removed with it. It
never overwrites a newer entry of the same name. With no argument it lists the
trash, which keeps a removal for 90 days.`,
		Args: cobra.MaximumNArgs(1),
	}
	explicit := kubeconfigFlag(cmd)
	cmd.ValidArgsFunction = completeTrash()
	cmd.RunE = func(_ *cobra.Command, args []string) error {
		if len(args) == 0 {
			return listTrash()
		}
		restored, conflicts, err := prune.Restore(store.Open(), ownKubeconfigs(*explicit, false), args[0])
		printRestored(restored)
		if err == nil && len(conflicts) > 0 {
			return fmt.Errorf("a newer entry has the same name, so these stay in the trash: %s", listEntries(conflicts))
		}
		return err
	}
	return cmd
}

func printRestored(restored []kubeconfig.Entry) {
	covered, _ := store.Open().Covered()
	byFile := map[string][]kubeconfig.Entry{}
	for _, e := range restored {
		byFile[e.File] = append(byFile[e.File], e)
	}
	for _, file := range slices.Sorted(maps.Keys(byFile)) {
		say("restored in %s: %s", file, listEntries(byFile[file]))
		config, err := kubeconfig.Load([]string{file})
		if err == nil && !safefile.Includes(covered, file) && slices.ContainsFunc(prune.Names(byFile[file], kubeconfig.KindUser), config.RunsGuard) {
			note("its user still runs kguard; to take that out: %s", escape.Command("kguard", "uninstall", "--kubeconfig", file))
		}
	}
}

func listTrash() error {
	trash, err := store.Open().Trash()
	if len(trash) == 0 {
		if err == nil {
			say("the trash is empty")
		}
		return err
	}
	rows := [][]cell{cells(bold, "REMOVED", "CLUSTER", "CONTEXTS", "SIGNS")}
	for _, r := range trash {
		if r.Restored {
			r.Signs += " (since restored)"
		}
		contexts := cmp.Or(strings.Join(prune.Names(r.Entries, kubeconfig.KindContext), ", "), "-")
		label := cmp.Or(r.Cluster.Name, strings.Join(prune.Names(r.Entries, kubeconfig.KindCluster), ", "), r.Cluster.Alias)
		rows = append(rows, cells(plain, r.Time.Local().Format(time.DateTime), label, contexts, r.Signs))
	}
	printTable(os.Stdout, rows)
	return err
}
