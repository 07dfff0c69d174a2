package eval

import (
	"github.com/hashicorp/hcl/v2/hclsyntax"

	"kguard/internal/store/safefile"
)

// Written returns the argument's expression, as the code has it.
// It is "" for a block, in JSON, and where the argument is part of a larger expression.
func (v Value) Written() string {
	if _, native := v.written.(hclsyntax.Expression); !native {
		return ""
	}
	src, _ := safefile.ReadFile(v.where.Filename, maxCode) // a file that is gone has none
	return string(v.written.Range().SliceBytes(src))
}
