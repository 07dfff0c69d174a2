package check

import (
	"strings"

	"github.com/hashicorp/hcl/v2/hclwrite"
)

// formatted lays out code as terraform fmt does.
func formatted(code string) string {
	return strings.TrimSpace(string(hclwrite.Format([]byte(code))))
}
