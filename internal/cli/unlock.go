package cli

import (
	"errors"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"kguard/internal/evidence"
	"kguard/internal/remedy"
	"kguard/internal/verdict"
)

func newUnlockCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:               "unlock CLUSTER",
		Short:             "Open a protected cluster to every command for a while",
		ValidArgsFunction: completeClusters(new(string)),
	}
	length := cmd.Flags().Duration("for", 15*time.Minute, "how long it stays open")
	cmd.Args = func(cmd *cobra.Command, args []string) error {
		if *length <= 0 {
			return errors.New("--for wants a duration such as 15m")
		}
		return cobra.ExactArgs(1)(cmd, args)
	}
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		setup, err := setupWith("")
		if err != nil {
			return err
		}
		until := time.Now().Add(*length)
		c, err := remedy.Unlock(evidence.InDir(cmd.Context(), setup, ".", evidence.AtRest), args[0], until)
		if err == nil {
			say("%s is unlocked until %s; kguard lock ends that sooner", c.Label(), until.Format("2 Jan, 15:04"))
		}
		return err
	}
	return cmd
}

func newLockCommand() *cobra.Command {
	return &cobra.Command{
		Use:               "lock [CLUSTER]",
		Short:             "End an unlock, or all of them",
		Args:              cobra.MaximumNArgs(1),
		ValidArgsFunction: completeClusters(new(string)),
		RunE: func(cmd *cobra.Command, args []string) error {
			setup, err := setupWith("")
			if err != nil {
				return err
			}
			locked, err := remedy.Lock(evidence.InDir(cmd.Context(), setup, ".", evidence.AtRest), strings.Join(args, ""))
			for _, c := range locked {
				say("%s is locked", c.Label())
			}
			if err == nil && len(locked) == 0 {
				say("nothing was unlocked")
			}
			return err
		},
	}
}

// left is the time until then, such as 14m or 40s.
func left(until time.Time) string {
	if rest := time.Until(until).Round(time.Second); rest < time.Minute {
		return rest.String()
	}
	return strings.TrimSuffix(time.Until(until).Round(time.Minute).String(), "0s")
}

// protectionWords is empty for a cluster that is not protected.
func protectionWords(p verdict.Protection) string {
	switch {
	case !p.UnlockedUntil.IsZero():
		return "protected, unlocked for " + left(p.UnlockedUntil)
	case p.Protected:
		return "protected"
	}
	return ""
}
