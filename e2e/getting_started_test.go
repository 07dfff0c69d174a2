//go:build e2e

package e2e

import (
	"os"
	"regexp"
	"strings"
	"testing"

	"kguard/e2e/sample"
)

// shown is a command of a console block, and the output that the page gives for it.
type shown struct{ command, output string }

func consoleOf(page string) (steps []shown) {
	for _, block := range regexp.MustCompile("(?s)```console(\n.*?)```").FindAllStringSubmatch(page, -1) {
		for _, text := range strings.Split(block[1], "\n$ ")[1:] {
			command, output, _ := strings.Cut(text, "\n")
			if strings.HasSuffix(command, "<<'EOF'") {
				command, output = text, ""
			}
			steps = append(steps, shown{command, output})
		}
	}
	return steps
}

// An ellipsis on the page stands for any text. Terraform wraps an error's lines, so spaces are not compared.
func TestGettingStartedGoesAsItsPageShows(t *testing.T) {
	s := theLab.Scenario(t)
	s.Use(s.Dev)
	binary := strings.TrimSpace(s.Run("sh", "-c", "command -v kguard").Succeeds().Output())
	asOnThePage := strings.NewReplacer(s.Path("."), "/home/you", binary, "/home/you/.local/bin/kguard")
	squeezed := func(text string) string { return strings.Join(strings.Fields(text), "") }

	steps := consoleOf(string(sample.Must(os.ReadFile("../docs/getting-started.md"))))
	if len(steps) < 10 {
		t.Fatalf("the page has only these commands: %q", steps)
	}
	// Each step has a new login shell.
	s.Write("cwd", s.Path("."))
	for _, step := range steps {
		r := s.Run("sh", "-ec", "[ ! -e .profile ] || . ./.profile\ncd \"$(cat cwd)\"\n"+step.command+"\npwd >~/cwd")
		if strings.Contains(step.output, "kguard: refused") {
			r.Fails()
		} else {
			r.Succeeds()
		}
		want := strings.ReplaceAll(regexp.QuoteMeta(squeezed(step.output)), "…", ".*")
		if got := asOnThePage.Replace(r.Output()); !regexp.MustCompile("^" + want + "$").MatchString(squeezed(got)) {
			t.Errorf("the page shows\n$ %s\n%s\nbut it printed\n%s", step.command, step.output, got)
		}
	}
	s.Dev.IsEmpty()
	s.Prod.IsEmpty()
}
