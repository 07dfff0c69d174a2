package cli

import (
	"fmt"

	"github.com/spf13/cobra"

	"kguard/internal/process"
	"kguard/internal/shim"
)

func newShimsCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "shims",
		Short: "Make the shims and print their directory, for CI",
		Long: `Makes a link named terraform, and one named tofu, for each of those that is installed.
With their directory first on PATH, every run goes through kguard, whatever starts it.`,
		Example: "  kguard shims >> \"$GITHUB_PATH\"\n  export PATH=\"$(kguard shims):$PATH\"",
		Args:    cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			self, _, err := process.Self()
			if err != nil {
				return err
			}
			dir := shim.UsersDir()
			if err := dir.Make(self); err != nil {
				return err
			}
			if len(shim.Installed()) == 0 {
				note("warning: neither terraform nor tofu is on PATH, so nothing is guarded; run this again once one is")
			}
			_, err = fmt.Println(dir)
			return err
		},
	}
}
