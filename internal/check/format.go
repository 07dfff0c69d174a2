package check

import (
	"fmt"
	"strings"

	"github.com/hashicorp/hcl/v2/hclsyntax"
)

// formatted indents code that has one argument or brace to a line, and aligns its equals signs, as terraform fmt does.
// hclwrite would do, but it brings a package whose initialiser is the slowest of all.
func formatted(code string) string {
	lines := strings.Split(strings.TrimSpace(code), "\n")
	names := make([]string, len(lines)+1)
	for i, line := range lines {
		lines[i] = strings.TrimSpace(line)
		if name, _, ok := strings.Cut(lines[i], " = "); ok && hclsyntax.ValidIdentifier(name) && !strings.HasSuffix(lines[i], "{") {
			names[i] = name
		}
	}
	depth, width := 0, 0
	for i, line := range lines {
		if names[i] == "" {
			width = 0
		} else if width == 0 {
			for next := i; names[next] != ""; next++ {
				width = max(width, len(names[next]))
			}
		}
		if strings.HasPrefix(line, "}") {
			depth = max(depth-1, 0)
		}
		if line != "" {
			lines[i] = fmt.Sprintf("%s%-*s%s", strings.Repeat("  ", depth), width, names[i], line[len(names[i]):])
		}
		if strings.HasSuffix(line, "{") {
			depth++
		}
	}
	return strings.Join(lines, "\n")
}
