package cli

import (
	"fmt"
	"regexp"
	"strings"

	"github.com/spf13/cobra"

	"kguard/docs"
	"kguard/internal/refusal"
)

func newHelpCommand() *cobra.Command {
	var topic *cobra.Command
	return &cobra.Command{
		Use:   "help [COMMAND | REASON]",
		Short: "Explain a command, or the reason for a refusal",
		Long:  "Explains a command, or what the reason in a refusal means and what to type next.\nIt needs no network.",
		ValidArgsFunction: func(cmd *cobra.Command, args []string, typed string) ([]cobra.Completion, cobra.ShellCompDirective) {
			parent, _, _ := cmd.Root().Find(args)
			return offer(func() (names []string) {
				for _, sub := range parent.Commands() {
					if sub.IsAvailableCommand() {
						names = append(names, sub.Name())
					}
				}
				if len(args) == 0 {
					names = append(names, reasonNames()...)
				}
				return names
			})(cmd, args, typed)
		},
		Args: func(cmd *cobra.Command, args []string) (err error) {
			if aboutReason(strings.Join(args, " ")) != "" {
				return nil
			}
			if topic, _, err = cmd.Root().Find(args); err != nil {
				return fmt.Errorf("%q is no command, and none of the reasons %s", args[0], strings.Join(reasonNames(), ", "))
			}
			return nil
		},
		RunE: func(_ *cobra.Command, args []string) error {
			if text := aboutReason(strings.Join(args, " ")); text != "" {
				fmt.Print(text)
				return nil
			}
			topic.InitDefaultHelpFlag()
			return topic.Help()
		},
	}
}

func reasonNames() (names []string) {
	for _, reason := range refusal.Reasons {
		names = append(names, string(reason))
	}
	return names
}

// aboutReason returns a reason's section of the manual as plain text, or "" if name is none.
func aboutReason(name string) string {
	name = strings.ToLower(name)
	_, rest, found := strings.Cut(docs.Refusals, "\n## "+name+"\n")
	if !found {
		return ""
	}
	section, _, _ := strings.Cut(rest, "\n## ")
	section = regexp.MustCompile(`\[([^]]+)\]\([^)]*\)`).ReplaceAllString(section, "$1")
	return name + "\n" + strings.NewReplacer("**", "", "`", `"`).Replace(strings.TrimRight(section, "\n")) + "\n"
}
