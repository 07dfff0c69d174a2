package cli

import (
	"cmp"
	"runtime/debug"

	"github.com/spf13/cobra"
)

// Build is what the linker says of this binary. Where it is empty, Go's own record of the build speaks.
type Build struct{ Version, Commit string }

func newVersionCommand(linked Build) *cobra.Command {
	return &cobra.Command{
		Use:   "version",
		Short: "Print the version and commit",
		Args:  cobra.NoArgs,
		Run: func(*cobra.Command, []string) {
			say("kguard %s", linked)
		},
	}
}

func (b Build) String() string {
	build, _ := debug.ReadBuildInfo()
	return describeBuild(b.Version, b.Commit, cmp.Or(build, &debug.BuildInfo{}))
}

func describeBuild(version, commit string, build *debug.BuildInfo) string {
	name := cmp.Or(version, build.Main.Version)
	if name == "" || name == "(devel)" {
		name = "devel"
	}
	revision, dirty := "unknown", ""
	for _, setting := range build.Settings {
		switch {
		case setting.Key == "vcs.revision":
			revision = setting.Value
		case setting.Key == "vcs.modified" && setting.Value == "true":
			dirty = "-dirty"
		}
	}
	return name + " (commit " + cmp.Or(commit, revision+dirty) + ")"
}
