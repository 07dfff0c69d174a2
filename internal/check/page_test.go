package check_test

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"kguard/e2e/world"
)

func TestMain(m *testing.M) { world.Main(m, nil) }

var (
	ruleHeading = regexp.MustCompile("^`([a-z-]+)`")
	diffExample = regexp.MustCompile("(?s)```diff\n(.*?)```")
)

// TestCheckPage runs both sides of each example in docs/check.md, in the setting that the page gives it.
func TestCheckPage(t *testing.T) {
	page, err := os.ReadFile("../../docs/check.md")
	if err != nil {
		t.Fatal(err)
	}
	// Each is the set-up of the wrong side and of the right side.
	const replaced = "state terraform.tfstate dev object:dev\nplan plan.json aws_eks_cluster.dev="
	const bare = "state terraform.tfstate dev\nplan plan.json aws_eks_cluster.dev="
	settings := map[string][2]string{
		"provider-unknown": {
			"state terraform.tfstate dev object:dev\nplan -failed plan.json aws_eks_cluster.dev=update data.aws_eks_cluster.dev=read",
			replaced + "update",
		},
		"name-collision": {bare + "create,delete", bare + "delete,create"},
	}
	params, rules := world.Params(t.TempDir()), 0
	for section := range strings.SplitSeq(string(page), "\n### ") {
		rule, example := ruleHeading.FindStringSubmatch(section), diffExample.FindStringSubmatch(section)
		if rule == nil || example == nil {
			continue
		}
		rules++
		for side, want := range []string{rule[1], ""} {
			setting := settings[rule[1]][side]
			if setting != "" {
				want += " -- plan.json"
			}
			var script strings.Builder
			fmt.Fprintf(&script, "cluster dev prod\n%s\nfinds %s\n-- main.tf --\n", setting, want)
			for line := range strings.Lines(example[1]) {
				if line[0] != "+-"[side] {
					script.WriteString(strings.TrimLeft(line, "+-"))
				}
			}
			name := rule[1] + []string{"_wrong", "_right"}[side] + ".txtar"
			if err := os.WriteFile(filepath.Join(params.Dir, name), []byte(script.String()), 0o600); err != nil {
				t.Fatal(err)
			}
		}
	}
	if rules != 8 {
		t.Fatalf("the page has examples of %d rules, want 8", rules)
	}
	testscript.Run(t, params)
}
