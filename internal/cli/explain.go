package cli

import (
	"fmt"
	"os"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"kguard/internal/store"
	"kguard/internal/terminal"
)

func newExplainCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "explain",
		Short: "Show the latest refusals again",
		Long: `Shows the latest five refusals, newest first, each with its evidence and what to
type next. Use it when Terraform has hidden one, or in warn mode to see what would
have been refused. With -o json it gives the latest fifty.`,
		Args: cobra.NoArgs,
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
			fmt.Print(terminal.Refusal(os.Stdout, r.Refusal, r.Issued))
			for _, c := range r.Intended {
				say("  intended: %s", strings.TrimSpace(c.Label()+" "+c.Locator()))
			}
			if r.Request.Known() {
				say("  request:  %s", strings.TrimSpace(r.Request.Label()+" "+r.Request.Locator()))
			}
		}
		return nil
	}
	return cmd
}
