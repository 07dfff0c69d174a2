package eval

import (
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"

	"kguard/internal/store/safefile"
)

// Script is a local-exec or an external data source.
type Script struct {
	// Block is its resource's address, and Text what is written out in its command.
	Block, Text string
}

// Scripts returns those that may run.
func (c *Config) Scripts() (scripts []Script) {
	seen := map[string]bool{}
	for _, r := range c.resources(func(b *block) bool { return len(b.commands()) > 0 }) {
		if seen[r.Block] {
			continue
		}
		seen[r.Block] = true
		for _, command := range r.block.commands() {
			scripts = append(scripts, Script{r.Block, r.scope.literals(command)})
		}
	}
	return scripts
}

// ScriptFile returns the content of a file that a command names, from the root, or "" if it cannot be read.
func (c *Config) ScriptFile(name string) string {
	path := c.abs(name)
	c.files[path] = true
	content, _ := safefile.ReadFile(path, maxCode) // the run may write it
	return string(content)
}

func (b *block) commands() (commands []*attribute) {
	if program := b.attrs["program"]; program != nil && b.kind == "data" && b.labels[0] == "external" {
		return []*attribute{program}
	}
	if inJSON := b.attrs["provisioner"]; inJSON != nil {
		return []*attribute{inJSON}
	}
	for _, nested := range b.nested {
		if nested.kind == "provisioner" && slices.Contains(nested.labels, "local-exec") && nested.attrs["command"] != nil {
			commands = append(commands, nested.attrs["command"])
			if environment := nested.attrs["environment"]; environment != nil {
				both := &hclsyntax.TupleConsExpr{Exprs: []hclsyntax.Expression{nativeSyntax(nested.attrs["command"].Expr), nativeSyntax(environment.Expr)}}
				commands[len(commands)-1] = &attribute{Attribute: &hcl.Attribute{Expr: both}}
			}
		}
	}
	return commands
}

// literals returns an attribute's value or, where that is not certain, its strings and keys.
func (s scope) literals(a *attribute) string {
	if value := text(s.eval(a)); value != "" {
		return value
	}
	if words := (Value{Known: true, value: s.eval(a)}); words.value.IsWhollyKnown() && !words.value.IsNull() {
		if all := words.Texts(); len(all) > 0 && !slices.Contains(all, "") {
			return strings.Join(all, " ")
		}
	}
	var parts []string
	_ = hclsyntax.VisitAll(nativeSyntax(a.Expr), func(n hclsyntax.Node) hcl.Diagnostics {
		switch n := n.(type) {
		case *hclsyntax.LiteralValueExpr:
			parts = append(parts, text(n.Val))
		case *hclsyntax.ObjectConsKeyExpr:
			parts = append(parts, hcl.ExprAsKeyword(n.Wrapped))
		case *hclsyntax.ScopeTraversalExpr:
			parts = append(parts, text(s.eval(&attribute{Attribute: &hcl.Attribute{Expr: n}})))
		}
		return nil
	})
	return strings.Join(parts, " ")
}
