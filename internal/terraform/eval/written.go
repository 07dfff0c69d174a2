package eval

import (
	"slices"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"

	"kguard/internal/store/safefile"
)

// Written returns the expression of the argument that was found at a path, as the code has it.
// It is "" for a block, in JSON, and where the argument is part of a larger expression.
func (c *Config) Written(v Value, path ...string) string {
	at := v.Range()
	src, err := safefile.ReadFile(at.Filename, maxCode)
	if err != nil || at.End.Byte > len(src) {
		return ""
	}
	src = append(slices.Clone(at.SliceBytes(src)), '\n')
	file, diags := hclsyntax.ParseConfig(src, "", hcl.InitialPos)
	if diags.HasErrors() {
		return ""
	}
	arguments, _ := file.Body.JustAttributes()
	for i, name := range path {
		if a := arguments[name]; a != nil {
			if e, reached := within(a.Expr, path[i+1:]); reached {
				return string(e.Range().SliceBytes(src))
			}
		}
	}
	return ""
}
