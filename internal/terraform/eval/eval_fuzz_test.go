package eval

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"
)

// FuzzEvaluation wants nothing guessed: what is certain while var.u is unknown must hold whatever var.u turns out to be.
func FuzzEvaluation(f *testing.F) {
	for _, expression := range []string{
		`try(var.u.a, "d")`, `can(regex("^a", var.u))`, `length([var.u, 1])`, `coalesce("", "b", var.u)`, `false && var.u == "a"`,
		`lookup({a = var.u, b = 2}, "b", var.u)`, `[for k, v in {a = var.u} : k]`, `length(toset(["a", var.u]))`,
		`"%{if var.u == ""}x%{endif}"`, `one(distinct(compact(["a", "a"])))`, `anytrue([var.u == "", true])`, `format("%s-%02d", "a", 3)`,
	} {
		f.Add(expression)
	}
	dir := f.TempDir()
	f.Fuzz(func(t *testing.T, expression string) {
		if _, diags := hclsyntax.ParseExpression([]byte(expression), "", hcl.InitialPos); diags.HasErrors() {
			return
		}
		if err := os.WriteFile(filepath.Join(dir, "main.tf"), fmt.Appendf(nil, "variable \"u\" {}\n"+probe, expression), 0o600); err != nil {
			t.Fatal(err)
		}
		with := func(u cty.Value) string {
			c, err := Load(Options{Dir: dir, Workspace: "dev", Values: map[string]cty.Value{"u": u}})
			if err != nil {
				return "unknown"
			}
			return show(c.Resources(every)[0].Value("v"))
		}
		certain := with(cty.DynamicVal)
		// A value of another type can convert its neighbours, so both are strings.
		for _, u := range []string{"", "a"} {
			if got := with(cty.StringVal(u)); certain != "unknown" && got != "unknown" && got != certain {
				t.Fatalf("certain of %q, but it is %q where var.u is %q", certain, got, u)
			}
		}
	})
}
