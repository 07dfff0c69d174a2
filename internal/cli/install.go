package cli

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"kguard/internal/escape"
	"kguard/internal/guard"
	"kguard/internal/kubeconfig"
	"kguard/internal/process"
	"kguard/internal/safefile"
	"kguard/internal/store"
)

func newInstallCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "install",
		Short: "Put kguard in front of every exec user",
		Long: `Wraps the token command of every exec user in the kubeconfig, and names each
entry that cannot be guarded. Comments and all other entries stay as they are.
It is safe to run again, and "kguard uninstall" undoes it.

With --native, kguard signs EKS tokens itself in place of "aws eks get-token",
wherever the same identity would sign, and says why it left each other entry.`,
		Args: cobra.NoArgs,
	}
	explicit := kubeconfigFlag(cmd)
	dryRun := cmd.Flags().Bool("dry-run", false, "show the changes and write nothing")
	native := cmd.Flags().Bool("native", false, "sign EKS tokens without the AWS CLI, where the same identity would sign")
	cmd.RunE = func(*cobra.Command, []string) error {
		self, lasts, err := process.Self()
		if err != nil {
			return err
		}
		paths := ownKubeconfigs(*explicit, *dryRun)
		if !slices.ContainsFunc(paths, func(path string) bool { return mustExist(path) == nil }) {
			return fmt.Errorf("there is no kubeconfig at %s", strings.Join(paths, " or "))
		}
		install := guard.Install
		if *native {
			install = guard.InstallNative
		}
		changed, err := editUsers(paths, *dryRun, func(d *kubeconfig.Document) []guard.Change { return install(d, self) })
		if err != nil {
			return err
		}
		if !lasts {
			note("%s looks like a path that an upgrade replaces; run kguard install again after each", self)
		}
		if err := reportGaps(paths); err != nil {
			return err
		}
		switch {
		case changed == 0:
			say("nothing to change")
		case *dryRun:
			say("dry run: nothing was written")
		}
		if *dryRun {
			return nil
		}
		// First, because the daemon acts as soon as a file is covered.
		if *native {
			if err := store.Open().SetNative(paths); err != nil {
				note("cannot record which kubeconfigs sign natively: %s", err)
			}
		}
		recordCovered(paths, true)
		return nil
	}
	return cmd
}

// reportGaps names what stays unguarded for a reason that is not in a user entry.
func reportGaps(paths []string) error {
	config, err := kubeconfig.Load(paths)
	if err != nil {
		return err
	}
	for _, context := range config.Contexts() {
		if why := context.Unguardable(); why != "" {
			say("context %s cannot be guarded: %s", context.Name, why)
		}
	}
	covered, _ := store.Open().Covered()
	for _, path := range guard.Leads(store.Open().LeadsDir()).Own(kubeconfig.ProviderPaths()) {
		if mustExist(path) == nil && !safefile.Includes(slices.Concat(paths, covered), path) {
			note("Terraform's providers read another kubeconfig; to guard it too: %s", escape.Command("kguard", "install", "--kubeconfig", path))
		}
	}
	return nil
}

func recordCovered(paths []string, covered bool) {
	if err := store.Open().SetCovered(paths, covered); err != nil {
		note("cannot record which kubeconfigs are covered: %s", err)
	}
}

// editUsers applies an operation to each file, prints what it did to each user,
// and returns how many changed. If one file does not parse, none is touched.
func editUsers(paths []string, dryRun bool, operation func(*kubeconfig.Document) []guard.Change) (changed int, err error) {
	if _, err := kubeconfig.Load(paths); err != nil {
		return 0, err
	}
	var failures []error
	for _, path := range paths {
		var changes []guard.Change
		change := func(d *kubeconfig.Document) error {
			changes = operation(d)
			return nil
		}
		if dryRun {
			err = kubeconfig.Preview(path, change)
		} else {
			_, err = kubeconfig.Edit(path, change)
		}
		if err != nil {
			failures = append(failures, err)
		} else if len(changes) > 0 {
			changed += printChanges(path, changes)
		}
	}
	return changed, errors.Join(failures...)
}

func printChanges(path string, changes []guard.Change) (changed int) {
	var rows [][]cell
	for _, c := range changes {
		action, detail := cell{string(c.Action), green}, c.Before+" -> "+c.After
		switch c.Action {
		case guard.Skipped:
			action.colour, detail = yellow, c.Why
		case guard.Unchanged:
			// With a reason, the command stays but something else of kguard's has gone.
			if action.colour, detail = plain, cmp.Or(c.Why, "already guarded"); c.Why != "" {
				changed++
			}
		default:
			changed++
			if c.Why != "" {
				detail = c.Why
			}
		}
		switch {
		case c.NotNative != "":
			detail += "; not native: " + c.NotNative
		case c.Action == guard.Converted:
			detail = "signs natively"
		case c.Native && c.Action != guard.Skipped:
			detail += "; signs natively"
		}
		rows = append(rows, []cell{{}, action, {c.User, plain}, {detail, plain}})
	}
	say("%s", path)
	printTable(os.Stdout, rows)
	return changed
}
