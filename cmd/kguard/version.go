package main

import "github.com/spf13/cobra"

// version is set by the linker.
var version = "devel"

func newVersionCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "version",
		Short: "Print the version",
		Args:  cobra.NoArgs,
		Run:   func(*cobra.Command, []string) { say("kguard %s", version) },
	}
}
