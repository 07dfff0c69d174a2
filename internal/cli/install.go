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
	"kguard/internal/kubeconfig"
	"kguard/internal/kubeconfig/guard"
	"kguard/internal/kubeconfig/overlay"
	"kguard/internal/process"
	"kguard/internal/prune"
	"kguard/internal/store"
	"kguard/internal/store/safefile"
)

func newInstallCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "install",
		Short: "Put kguard in front of your kubeconfig's credentials",
		Long: `Has every user in the kubeconfig that gets its token from a command, such as
"aws eks get-token", ask kguard first. It names each entry that it cannot guard.
Comments and all other entries stay as they are. It is safe to run again, and
"kguard uninstall" undoes it.

With --all it also guards the users that have a client certificate or a token,
as kind, k3s, minikube and Talos write them. The secret stays in the same file,
in a user of its own, and kguard hands it out.

With --native, kguard signs EKS tokens itself in place of "aws eks get-token",
wherever the same identity would sign, and says why it left each other entry.`,
		Args: cobra.NoArgs,
	}
	explicit := kubeconfigFlag(cmd)
	dryRun := cmd.Flags().Bool("dry-run", false, "show the changes and write nothing")
	var in guard.Installer
	cmd.Flags().BoolVar(&in.All, "all", false, "also guard the users that have a client certificate or a token")
	cmd.Flags().BoolVar(&in.Native, "native", false, "sign EKS tokens without the AWS CLI, where the same identity would sign")
	cmd.RunE = func(*cobra.Command, []string) error {
		changed, err := install(in, *explicit, *dryRun)
		switch {
		case err != nil:
		case changed == 0:
			say("nothing to change")
		case *dryRun:
			say("dry run: nothing was written")
		}
		return err
	}
	return cmd
}

// install guards the users of a kubeconfig, and returns how many have changed.
func install(in guard.Installer, explicit string, dryRun bool) (changed int, err error) {
	self, lasts, err := process.Self()
	if err != nil {
		return 0, err
	}
	in.Kguard = self
	if err := in.CheckKuberc(); err != nil {
		return 0, fmt.Errorf("nothing was changed, since %w", err)
	}
	paths := ownKubeconfigs(explicit, dryRun)
	if !slices.ContainsFunc(paths, exists) {
		return 0, fmt.Errorf("there is no kubeconfig at %s", strings.Join(paths, " or "))
	}
	in.Custody = prune.Custody(store.Open(), paths)
	if dryRun {
		in.Trash = nil
	}
	// If one file of a list does not parse, none is touched.
	if len(paths) > 1 {
		if _, err := kubeconfig.Load(paths); err != nil {
			return 0, err
		}
	}
	after, changed, err := editUsers(paths, dryRun, in.Install)
	if err != nil {
		return changed, err
	}
	if !lasts {
		note("%s looks like a path that an upgrade replaces; run kguard install again after each", self)
	}
	reportGaps(paths, after)
	if !dryRun {
		cover(in, paths)
	}
	return changed, nil
}

// cover has the daemon guard these files from now on.
func cover(in guard.Installer, paths []string) {
	// First, because the daemon acts as soon as a file is covered.
	for extra, given := range map[store.Extra]bool{store.Native: in.Native, store.All: in.All} {
		if !given {
			continue
		}
		if err := store.Open().SetExtra(paths, extra); err != nil {
			note("cannot record that --%s holds for these kubeconfigs: %s", extra, err)
		}
	}
	noteUnrecorded(store.Open().Cover(paths))
}

// reportGaps names what stays unguarded for a reason that is not in a user entry.
func reportGaps(paths []string, config *kubeconfig.Config) {
	for _, context := range config.Contexts() {
		if why := context.Unguardable(); why != "" {
			say("context %s cannot be guarded: %s", context.Name, why)
		}
	}
	covered, _ := store.Open().Covered()
	for _, path := range overlay.Dir(store.Open().OverlaysDir()).Own(kubeconfig.ProviderPaths()) {
		if exists(path) && !safefile.Includes(slices.Concat(paths, covered), path) {
			note("Terraform's providers read another kubeconfig; to guard it too: %s", escape.Command("kguard", "install", "--kubeconfig", path))
		}
	}
}

func noteUnrecorded(err error) {
	if err != nil {
		note("cannot record which kubeconfigs are covered: %s", err)
	}
}

// editUsers applies an operation to each file, prints what it did to each user,
// and returns what the files then mean and how many users changed.
func editUsers(paths []string, dryRun bool, operation func(*kubeconfig.Document) []guard.Change) (after *kubeconfig.Config, changed int, err error) {
	var files kubeconfig.Files
	var failures []error
	for _, path := range paths {
		var file kubeconfig.File
		var changes []guard.Change
		change := func(d *kubeconfig.Document) error {
			file, changes = d.File, operation(d)
			return nil
		}
		if dryRun {
			err = kubeconfig.Preview(path, change)
		} else {
			_, err = kubeconfig.Edit(path, change)
		}
		if err != nil {
			failures = append(failures, err)
			continue
		}
		files = append(files, file)
		if len(changes) > 0 {
			changed += printChanges(path, changes, dryRun)
		}
	}
	after, err = files.Merge()
	return after, changed, errors.Join(append(failures, err)...)
}

// wouldBe words the actions for a dry run.
var wouldBe = map[guard.Action]string{
	guard.Guarded: "would guard", guard.Converted: "would convert", guard.Repointed: "would repoint",
	guard.Restored: "would restore", guard.Removed: "would remove", guard.Skipped: "would skip",
}

func printChanges(path string, changes []guard.Change, dryRun bool) (changed int) {
	var rows [][]cell
	for _, c := range changes {
		action, detail := cell{string(c.Action), green}, c.Before+" -> "+c.After
		switch c.Action {
		case guard.Skipped:
			action.colour, detail = yellow, c.Why
		case guard.Unchanged:
			// With a reason, the command stays but something else of kguard's has gone.
			action.colour, detail = plain, cmp.Or(c.Why, "already guarded")
			if c.Why != "" {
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
		if dryRun {
			action.text, detail = cmp.Or(wouldBe[c.Action], action.text), strings.Replace(detail, "signs natively", "would sign natively", 1)
		}
		rows = append(rows, []cell{{}, action, {c.User, plain}, {detail, plain}})
	}
	say("%s", path)
	printTable(os.Stdout, rows)
	var objections []string
	for _, c := range changes {
		if c.Objection != "" && !slices.Contains(objections, c.Objection) {
			objections = append(objections, c.Objection)
			note("%s", c.Objection)
		}
	}
	return changed
}
