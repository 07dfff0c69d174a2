package check

import (
	"errors"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"

	"kguard/internal/store/safefile"
	"kguard/internal/terraform/eval"
)

// unchecked words the error of a root whose code cannot be read, so that nobody takes it for a sound one.
func unchecked(dir string, cause error) error {
	if !errors.Is(cause, eval.ErrNotInstalled) && isLegacy(dir) {
		return fmt.Errorf("%w; nothing was checked, and the code looks like Terraform 0.11's, which kguard does not read", cause)
	}
	return fmt.Errorf("%w; nothing was checked", cause)
}

func isLegacy(dir string) bool {
	// Terraform 0.12 ended the quoted types of variables. Other blocks, such as Helm's set, still have them.
	legacy := regexp.MustCompile(`(?m)^\s*(variable\s+"[^"]+"\s*\{[^{}]*\btype\s*=\s*"(string|list|map)"|required_version\s*=\s*"(~>|=)? ?0\.11[."])`)
	files, _ := filepath.Glob(filepath.Join(dir, "*.tf"))
	return slices.ContainsFunc(files, func(file string) bool {
		code, err := safefile.ReadFile(file, 1<<20)
		return err == nil && legacy.Match(code)
	})
}
