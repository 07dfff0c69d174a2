package main

import (
	"cmp"
	"runtime/debug"

	"github.com/spf13/cobra"
)

// version is set by the linker. Without it, Go's own record of the build speaks.
var version string

func newVersionCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "version",
		Short: "Print the version and commit",
		Args:  cobra.NoArgs,
		Run: func(*cobra.Command, []string) {
			build, _ := debug.ReadBuildInfo()
			say("kguard %s", describeBuild(version, cmp.Or(build, &debug.BuildInfo{})))
		},
	}
}

func describeBuild(linked string, build *debug.BuildInfo) string {
	name := cmp.Or(linked, build.Main.Version)
	if name == "" || name == "(devel)" {
		name = "devel"
	}
	commit, modified := "unknown", ""
	for _, setting := range build.Settings {
		switch {
		case setting.Key == "vcs.revision":
			commit = setting.Value
		case setting.Key == "vcs.modified" && setting.Value == "true":
			modified = ", modified"
		}
	}
	return name + " (commit " + commit + modified + ")"
}
