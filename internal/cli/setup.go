package cli

import (
	"context"
	"fmt"
	"os"
	"slices"

	"github.com/spf13/cobra"

	"kguard/internal/kubeconfig"
	"kguard/internal/kubeconfig/guard"
	"kguard/internal/process"
	"kguard/internal/shim"
	"kguard/packaging/startup"
)

func newSetupCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "setup",
		Short: "Put kguard in front of every run on this machine",
		Long: `Guards your kubeconfig, makes shims named terraform and tofu, puts them first on PATH
in bash, zsh and fish, and installs the service. It says what it has changed, and can
be run again. "kguard doctor" says whether it has worked.`,
		Args: cobra.NoArgs,
	}
	var s machineSetup
	cmd.Flags().BoolVar(&s.dryRun, "dry-run", false, "show the changes and write nothing")
	cmd.Flags().BoolVar(&s.noService, "no-service", false, "leave the service as it is")
	undo := cmd.Flags().Bool("undo", false, "remove the service, the shims and kguard's lines, and unguard the kubeconfig")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		if *undo {
			s.undo(cmd.Context())
		} else if err := s.do(cmd.Context()); err != nil {
			return err
		}
		if s.dryRun {
			say("dry run: nothing was written")
		}
		if s.failed {
			return exitStatus(exitError)
		}
		return nil
	}
	return cmd
}

// A machineSetup goes on past a step that fails.
type machineSetup struct {
	dryRun, noService bool
	// failed is set once a step has, without which the machine is not covered.
	failed bool
}

func (s *machineSetup) check(err error) bool {
	if err != nil {
		printError(err)
		s.failed = true
	}
	return err == nil
}

// did says what was done to a file, or would be.
func (s *machineSetup) did(past, plain, what string) {
	if s.dryRun {
		past = "would " + plain
	}
	say("%s %s", past, what)
}

func (s *machineSetup) do(ctx context.Context) error {
	self, lasts, err := process.Self()
	if err != nil {
		return err
	}
	if slices.ContainsFunc(kubeconfig.Paths(""), exists) {
		_, err := install(guard.Installer{All: true}, "", s.dryRun)
		s.check(err)
	} else {
		note("there is no kubeconfig yet; the service guards it once there is one, as does this command")
		if !s.dryRun {
			cover(guard.Installer{All: true}, ownKubeconfigs("", false))
		}
	}
	dir := shim.UsersDir()
	s.makeShims(dir, self)
	hooks := startup.Hooks{Shims: string(dir), Kguard: self}
	if !s.dryRun {
		s.check(hooks.Write())
	}
	for _, f := range startup.Files() {
		lines := hooks.Line(f)
		changes, err := f.Add(lines, s.dryRun)
		if !s.check(err) {
			fmt.Fprintf(os.Stderr, "kguard: add these lines to it yourself:\n%s", startup.Marked("", lines))
		} else if changes {
			s.did("put", "put", "the shims first on PATH in "+f.Path)
		}
	}
	switch {
	case s.noService:
	case s.dryRun:
		say("would install the service")
	default:
		if err := installService(ctx); err != nil {
			note("the service, which guards new kubeconfig entries and prunes dead ones, is not installed: %s", err)
		}
	}
	if !lasts {
		note("%s looks like a path that an upgrade replaces; run kguard setup again after each", self)
	}
	if !s.dryRun {
		say("before you ever remove kguard, run kguard setup --undo")
	}
	if !s.dryRun && slices.ContainsFunc(shim.Installed(), func(name string) bool { return !shim.ComesFirst(name) }) {
		say("open a new shell, and then run kguard doctor")
	}
	return nil
}

func (s *machineSetup) makeShims(dir shim.Dir, self string) {
	lacking, installed := dir.Lacks(self), shim.Installed()
	if s.dryRun || s.check(dir.Make(self)) {
		for _, name := range lacking {
			s.did("made", "make", dir.Path(name))
		}
	}
	if len(installed) == 0 {
		note("neither terraform nor tofu is on PATH; your shell makes its shim once it is")
	}
	s.removeShims(dir, slices.DeleteFunc(dir.Links(), func(name string) bool { return slices.Contains(installed, name) }))
}

func (s *machineSetup) removeShims(dir shim.Dir, names []string) {
	for _, name := range names {
		if s.dryRun || s.check(os.Remove(dir.Path(name))) {
			s.did("removed", "remove", dir.Path(name))
		}
	}
}

func (s *machineSetup) undo(ctx context.Context) {
	switch {
	case s.noService:
	case s.dryRun:
		say("would remove the service")
	default:
		s.check(uninstallService(ctx))
	}
	for _, f := range startup.All() {
		changes, err := f.Remove(s.dryRun)
		if !s.check(err) {
			note("take the lines between kguard's markers out of it yourself")
		} else if changes {
			s.did("took", "take", "kguard's lines out of "+f.Path)
		}
	}
	dir := shim.UsersDir()
	s.removeShims(dir, dir.Links())
	if s.dryRun {
		say("would do as kguard uninstall does")
		return
	}
	// Shells that are still open make the shims again only while this is there.
	_ = os.Remove(string(dir)) // the user may keep something else in it
	s.check(startup.Hooks{Shims: string(dir)}.Remove())
	_, err := uninstall(ctx, "")
	s.check(err)
}
