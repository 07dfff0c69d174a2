package cli

import (
	"errors"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"kguard/config"
	"kguard/internal/evidence"
	"kguard/internal/remedy"
)

func newPinCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "pin [--add] CLUSTER... | pin --clear",
		Short: "Say which cluster a root, or a directory of them, is for",
		Long: `Says which cluster this root is for, where its state does not show that.
A CLUSTER is a context name, an EKS name, an ARN or a URL. The pin goes into
.kguard.yaml, which you should commit. It rules out other clusters, and never
overrules the objects in a state.

With no flags, the pin is for this root, its workspace and its backend. With --path,
--workspace or --backend it covers all that match.`,
		Example: "  kguard pin dev\n  kguard pin --add hub\n  kguard pin --path 'live/prod/**' --bind all prod",
	}
	explicit := kubeconfigFlag(cmd)
	cmd.ValidArgsFunction = completeClusters(explicit)
	add := cmd.Flags().Bool("add", false, "allow these clusters beside those that the root already uses")
	drop := cmd.Flags().Bool("clear", false, "remove the pin, and forget which clusters the root has used")
	var wider config.Wider
	cmd.Flags().StringVar(&wider.Path, "path", "", "pin the directories that match this `pattern`, from here")
	cmd.Flags().StringVar(&wider.Workspace, "workspace", "", "pin the workspaces that match this `pattern`")
	wider.Backend = map[string]string{}
	cmd.Flags().Func("backend", "pin the states whose backend has a setting that matches, as `KEY=PATTERN`", func(value string) error {
		key, pattern, _ := strings.Cut(value, "=")
		wider.Backend[strings.ToLower(key)] = pattern
		if pattern == "" {
			return errors.New("want KEY=PATTERN, such as 'key=prod/*'")
		}
		return nil
	})
	cmd.Flags().StringVar(&wider.Bind, "bind", "", "`all` holds kubectl and helm in those directories to the pin too; terraform is the default")
	_ = cmd.RegisterFlagCompletionFunc("bind", cobra.FixedCompletions([]string{"all", "terraform"}, cobra.ShellCompDirectiveNoFileComp)) // the flag is there
	cmd.Args = func(_ *cobra.Command, args []string) error {
		if !slices.Contains([]string{"", "all", "terraform"}, wider.Bind) {
			return errors.New("--bind wants all or terraform")
		}
		if *drop != (len(args) == 0) || *drop && *add {
			return errors.New("pin takes clusters, or else --clear alone")
		}
		return nil
	}
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		setup, err := setupWith(*explicit)
		if err != nil {
			return err
		}
		ev := evidence.InDir(cmd.Context(), setup, ".", evidence.AtRest)
		var pinned remedy.Pinned
		if *drop {
			pinned, err = remedy.Clear(ev, wider)
		} else {
			pinned, err = remedy.Pin(ev, args, *add, wider)
		}
		if err == nil {
			printPinned(pinned, ev)
		}
		if err == nil && !*drop && wider.Path != "" && pinned.LacksRoots() {
			note("no root matches %s yet", wider.Path)
		}
		return err
	}
	return cmd
}

// withName adds to a URL what the user calls its cluster. An ARN has that in it.
func withName(ev *evidence.Evidence, pin string) string {
	if c, err := ev.Kubeconfigs.Lookup(pin); err == nil && !strings.Contains(pin, c.Label()) {
		return pin + " (" + c.Label() + ")"
	}
	return pin
}

func printPinned(pinned remedy.Pinned, ev *evidence.Evidence) {
	if pinned.Upgraded {
		note("%s is now a version 2 file, which older releases of kguard cannot read", pinned.File)
	}
	inForce, _ := ev.Pin() // it has just been read
	switch {
	case len(pinned.Clusters) > 0:
		say("pinned for %s in %s", pinned.Pin, pinned.File)
		for _, pin := range pinned.Clusters {
			say("  %s", withName(ev, pin))
			if c, err := ev.Kubeconfigs.Lookup(pin); err == nil && len(pinned.Clusters) == 1 && ev.Protection(c).Protected {
				note("%s is protected, and this pin lets Terraform change it from there", c.Label())
			}
		}
		if len(pinned.Backend) > 0 && pinned.Root != nil && len(inForce.Clusters) == 0 {
			note("that does not match the backend which this root has now")
		}
		for _, pin := range pinned.Dropped {
			note("what this pin covers was pinned to %s before", withName(ev, pin))
		}
	case len(inForce.Clusters) > 0 && pinned.File == "":
		say("there is no pin for just %s; the one at %s applies here, and stays", pinned.Pin, inForce.Where())
	case len(inForce.Clusters) > 0:
		say("cleared %s; the pin at %s applies here", pinned.Pin, inForce.Where())
	case pinned.Root != nil:
		say("workspace %s of %s has no pins and no memory", pinned.Root.Workspace, pinned.Root.Home)
	default:
		say("%s has no pin", pinned.Pin)
	}
}
