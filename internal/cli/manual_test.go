package cli

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"kguard/internal/refusal"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

const repository = "../.."

func page(t *testing.T, name string) string {
	t.Helper()
	text, err := os.ReadFile(filepath.Join(repository, name))
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

func pages(t *testing.T) []string {
	t.Helper()
	names, err := filepath.Glob(filepath.Join(repository, "docs/*.md"))
	if err != nil {
		t.Fatal(err)
	}
	for i, name := range names {
		names[i] = strings.TrimPrefix(name, repository+"/")
	}
	return append(names, "README.md")
}

func captures(pattern, text string) (found []string) {
	for _, match := range regexp.MustCompile(pattern).FindAllStringSubmatch(text, -1) {
		found = append(found, match[1])
	}
	return found
}

func sorted(words []string) []string { return slices.Compact(slices.Sorted(slices.Values(words))) }

// commandFlags returns the flags of each command, by its path.
func commandFlags() map[string][]string {
	all := map[string][]string{}
	var walk func(*cobra.Command)
	walk = func(cmd *cobra.Command) {
		if cmd.HasSubCommands() && cmd.Name() != "completion" {
			for _, sub := range cmd.Commands() {
				walk(sub)
			}
		} else if cmd.IsAvailableCommand() || cmd.Name() == "help" {
			var flags []string
			cmd.Flags().VisitAll(func(f *pflag.Flag) {
				if !f.Hidden {
					flags = append(flags, "--"+f.Name)
				}
			})
			all[cmd.CommandPath()] = sorted(flags)
		}
	}
	walk(newRootCommand(Build{}))
	return all
}

func TestReferenceHasEveryCommandAndFlag(t *testing.T) {
	listed := map[string][]string{}
	for _, row := range regexp.MustCompile("(?m)^\\| `(kguard(?: [a-z]+)+)([^|]*\\|[^|]*)\\|").FindAllStringSubmatch(page(t, "docs/reference.md"), -1) {
		listed[row[1]] = sorted(append(listed[row[1]], captures(`(--[a-z-]+)`, row[2])...))
	}
	if built := commandFlags(); !maps.EqualFunc(listed, built, slices.Equal) {
		t.Errorf("the reference has\n%v\nbut the binary has\n%v", listed, built)
	}
}

func TestReferenceHasEveryExitCode(t *testing.T) {
	want := []string{fmt.Sprint(exitError), fmt.Sprint(exitUsage), fmt.Sprint(exitFindings), fmt.Sprint(exitIncomplete)}
	for _, reason := range refusal.Reasons {
		if code := reason.ExitCode(); code != 0 {
			want = append(want, fmt.Sprintf("%d | `%s`", code, reason))
		}
	}
	if got := captures("(?m)^\\| (\\d+(?: \\| `[a-z]+(?:-[a-z-]+|ed)`)?) \\|", page(t, "docs/reference.md")); !slices.Equal(sorted(got), sorted(want)) {
		t.Errorf("the reference has %q, but the binary has %q", got, want)
	}
}

func TestEveryReasonHasItsHelp(t *testing.T) {
	declared := sorted(captures(`Reason = "([a-z-]+)"`, page(t, "internal/refusal/refusal.go")))
	if sections := captures(`(?m)^## (.*)`, page(t, "docs/refusals.md")); !slices.Equal(sorted(sections), declared) || !slices.Equal(sorted(reasonNames()), declared) {
		t.Errorf("the reasons are %q, but the page has %q and the help lists %q", declared, sections, reasonNames())
	}
	for _, reason := range declared {
		if text := aboutReason(reason); !strings.Contains(text, "\n    ") || strings.ContainsAny(text, "`*#[") {
			t.Errorf("the help for %s has no command to type, or has Markdown:\n%s", reason, text)
		}
		if !strings.Contains(page(t, "docs/reference.md"), "`"+reason+"`") {
			t.Errorf("the reference lacks %s", reason)
		}
	}
}

func TestEveryHelpTextFitsATerminal(t *testing.T) {
	var walk func(*cobra.Command)
	walk = func(cmd *cobra.Command) {
		for line := range strings.Lines(cmd.Long + "\n" + cmd.Example + "\n              " + cmd.Short) {
			if len(line) > 88 && !strings.Contains(cmd.CommandPath(), "completion") {
				t.Errorf("%s: %q is too long", cmd.CommandPath(), line)
			}
		}
		for _, sub := range cmd.Commands() {
			walk(sub)
		}
	}
	walk(newRootCommand(Build{}))
}

func TestReferenceHasEveryRecord(t *testing.T) {
	samples, err := os.ReadDir(filepath.Join(repository, "internal/store/testdata/v1"))
	if err != nil {
		t.Fatal(err)
	}
	listed := captures("(?m)^\\| `([a-z.]+)/?` \\|", page(t, "docs/reference.md"))
	for _, sample := range samples {
		if !slices.Contains(listed, sample.Name()) {
			t.Errorf("the reference lacks the record %s", sample.Name())
		}
	}
}

func TestManualNamesOnlyWhatExists(t *testing.T) {
	commands, targets := commandFlags(), captures(`(?m)^([a-z0-9]+):`, page(t, "Makefile"))
	for _, name := range pages(t) {
		text := page(t, name)
		for _, line := range captures("(?m)(?:^\\$ |`|^ *)(kguard (?:service )?[a-z]+[^`#\n;&|]*)", strings.Join(captures("(?s)(```.*?```|`[^`]+`|\n    kguard [^\n]*)", text), "\n")) {
			command := captures(`^(kguard (?:service )?[a-z]+)`, line)[0]
			flags, exists := commands[command]
			own, _, _ := strings.Cut(line, " -- ")
			if !exists || slices.ContainsFunc(captures(` (--[a-z-]+)`, own), func(flag string) bool { return flag != "--help" && !slices.Contains(flags, flag) }) {
				t.Errorf("%s: %q is no command of the binary", name, line)
			}
		}
		for _, target := range captures("(?m)(?:^|`)make ([a-z0-9]+)", text) {
			if !slices.Contains(targets, target) {
				t.Errorf("%s: there is no make %s", name, target)
			}
		}
	}
}

func TestManualLinksLeadSomewhere(t *testing.T) {
	for _, name := range pages(t) {
		for _, link := range captures(`\]\(([^):]+)\)`, page(t, name)) {
			file, anchor, _ := strings.Cut(link, "#")
			target := name
			if file != "" {
				target = filepath.Join(filepath.Dir(name), file)
			}
			headings := captures(`(?m)^#+ (.*)`, strings.NewReplacer("`", "", "'", "").Replace(strings.ToLower(page(t, target))))
			if anchor != "" && !slices.ContainsFunc(headings, func(h string) bool { return strings.ReplaceAll(h, " ", "-") == anchor }) {
				t.Errorf("%s: %s has no such heading", name, link)
			}
		}
	}
}
