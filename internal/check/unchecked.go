package check

import (
	"fmt"
	"path/filepath"
	"regexp"

	"kguard/internal/store/safefile"
)

// unchecked words the error of a root whose code cannot be read, so that nobody takes it for a sound one.
func unchecked(dir string, cause error) error {
	// Terraform 0.12 ended quoted types.
	legacy := regexp.MustCompile(`(?m)^\s*(type\s*=\s*"(string|list|map)"|required_version\s*=\s*"(~>|=)? ?0\.11[."])`)
	files, _ := filepath.Glob(filepath.Join(dir, "*.tf"))
	for _, file := range files {
		if code, err := safefile.ReadFile(file, 1<<20); err == nil && legacy.Match(code) {
			return fmt.Errorf("%w; nothing was checked, and the code looks like Terraform 0.11's, which kguard does not read", cause)
		}
	}
	return fmt.Errorf("%w; nothing was checked", cause)
}
