package cli

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"kguard/internal/escape"
	"kguard/internal/evidence"
	"kguard/internal/route"
	"kguard/internal/status"
	"kguard/internal/verdict"
)

const (
	// statusDeadline bounds all questions to the network together.
	statusDeadline = 3 * time.Second
	// promptDeadline is how long a shell prompt waits for state that is being rewritten.
	promptDeadline = 100 * time.Millisecond
)

func newStatusCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "status [DIR]",
		Short: "Say whether it is safe to run Terraform here",
		Long: `Shows each route of this root: each provider that talks to Kubernetes, and its
scripts. For each it says which cluster it would reach, what guards it, and whether
that is the right cluster. Your contexts follow, with which of them are alive.

It runs no other program, so of a remote state it knows only what the last run
read. --pull reads that state now. It exits 0 whatever the answer.`,
	}
	explicit, output := kubeconfigFlag(cmd), outputFlag(cmd)
	vars := variableFlags(cmd)
	short := cmd.Flags().Bool("short", false, "one line for a shell prompt, with no network")
	pull := cmd.Flags().Bool("pull", false, "read remote state now, and ask clusters for the objects in it")
	cmd.Args = func(cmd *cobra.Command, args []string) error {
		if *short && *pull {
			return errors.New("--short uses no network, so it cannot --pull")
		}
		return cobra.MaximumNArgs(1)(cmd, args)
	}
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		setup, err := setupWith(*explicit)
		dir := cmp.Or(strings.Join(args, ""), ".")
		if err := cmp.Or(err, mustExist(dir)); err != nil {
			return err
		}
		if len(args) > 0 {
			setup.Settings.TFDir = "" // the root that was typed beats one that is set
		}
		about := func(ctx context.Context, may verdict.Fact) *evidence.Evidence {
			ev := evidence.InDir(ctx, setup, dir, may)
			if root, _ := ev.Root(); root != nil { // Judge reports the error
				root.Vars = *vars
			}
			return ev
		}
		var report status.Report
		if *short {
			ctx, cancel := context.WithTimeout(cmd.Context(), promptDeadline)
			defer cancel()
			report, _, err = status.Judge(about(ctx, evidence.Offline))
		} else {
			report, err = withContexts(cmd.Context(), setup, func(ctx context.Context) (status.Report, error) {
				if *pull {
					return pulledStatus(about(cmd.Context(), evidence.Investigating))
				}
				report, _, err := status.Judge(about(ctx, evidence.AtRest))
				return report, err
			})
		}
		switch {
		case err != nil:
			return err
		case *output == "json":
			return printJSON(report)
		case *short:
			printShort(report)
		case len(args) > 0 && report.Root != nil:
			printStatus(report, "KGUARD_TF_DIR="+escape.Command(report.Root.Dir)+" ")
		default:
			printStatus(report, "")
		}
		return nil
	}
	return cmd
}

func pulledStatus(ev *evidence.Evidence) (status.Report, error) {
	report, learned, err := status.Judge(ev)
	_ = ev.Record(learned, nil) // the report says so where that matters
	return report, err
}

// withContexts checks the endpoints of all contexts while a report is made.
func withContexts(ctx context.Context, setup evidence.Setup, judge func(context.Context) (status.Report, error)) (status.Report, error) {
	ctx, cancel := context.WithTimeout(ctx, statusDeadline)
	defer cancel()
	table := make(chan []status.Context, 1)
	go func() { table <- status.Contexts(ctx, setup) }()
	report, err := judge(ctx)
	report.Contexts = <-table
	return report, err
}

// printShort prints the worst route or, where there is none, the context that a provider or kubectl would follow.
func printShort(r status.Report) {
	c := cmp.Or(r.ProviderCurrent, r.Current)
	if worst := r.Worst(); worst != nil && (configured(*worst) || worst.Answer == status.Unsafe) {
		c = &status.Current{Context: worst.Context, Guarded: worst.Guarded || worst.Shimmed, Answer: r.Answer, Refusal: worst.Refusal, Protection: worst.Protection}
		if worst.Through == route.OwnHost || c.Context == "" {
			c.Context = goesTo(*worst)
		}
	}
	if c == nil {
		return
	}
	words := []string{escape.Prompt(c.Context)}
	switch {
	case c.Refusal != nil:
		words = append(words, string(c.Refusal.Reason))
	case c.Answer == status.Safe:
		words = append(words, "ok")
	case c.Answer == status.Unverified, c.Answer == status.Undecided, c.Answer == status.Unsafe:
		words = append(words, string(c.Answer))
	}
	switch {
	case !c.UnlockedUntil.IsZero():
		words = append(words, "unlocked", left(c.UnlockedUntil))
	case c.Protected && !slices.Contains(words[1:], "protected"):
		words = append(words, "protected")
	}
	if !c.Guarded {
		words = append(words, "unguarded")
	}
	say("%s", strings.Join(words, " "))
}
