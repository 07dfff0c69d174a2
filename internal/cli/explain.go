package cli

import (
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"kguard/internal/store"
)

func newExplainCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "explain",
		Short: "Show the latest refusals, with evidence and remedy",
		Long:  "Shows the latest five refusals, newest first. With -o json it gives all that are kept.",
		Args:  cobra.NoArgs,
	}
	output := outputFlag(cmd)
	cmd.RunE = func(*cobra.Command, []string) error {
		refusals, err := store.Open().Refusals()
		if err != nil {
			return err
		}
		if *output == "json" {
			return printJSON(struct {
				Refusals []store.Refusal `json:"refusals"`
			}{append([]store.Refusal{}, refusals...)})
		}
		if len(refusals) == 0 {
			say("no refusals are recorded")
		}
		for i, r := range refusals[:min(len(refusals), 5)] {
			if i > 0 {
				say("")
			}
			where := ""
			if r.Root != "" {
				where = fmt.Sprintf(" in %s (workspace %s)", r.Root, r.Workspace)
			}
			say("%s  %s%s", r.Time.Local().Format(time.DateTime), r.Client, where)
			fmt.Print(r.Text(r.Issued))
		}
		return nil
	}
	return cmd
}
