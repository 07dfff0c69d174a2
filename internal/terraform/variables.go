package terraform

import (
	"encoding/json"
	"os"
	"path/filepath"
	"regexp"

	ctyjson "github.com/zclconf/go-cty/cty/json"

	"kguard/internal/store/safefile"
	"kguard/internal/terraform/eval"
)

// loadsWithVariables reports whether the root's backend, encryption or module sources may take variables.
// Terraform's must be declared const, and a version without those takes no variables for a pull.
func (r *Root) loadsWithVariables() bool {
	declaresConst := regexp.MustCompile(`(?m)(^\s*|\{\s*)const\s*=\s*true|"const"\s*:\s*true`)
	return r.IsTofu() || hasEntry(r.Dir, func(name string) bool {
		if !isConfigFile(name) {
			return false
		}
		code, _ := safefile.ReadFile(r.path(name), maxRecord) // the pull fails on it too
		return declaresConst.Match(code)
	})
}

// variableOptions returns the run's -var and -var-file options for a pull.
func (r *Root) variableOptions() (options []string) {
	for _, o := range r.options().Vars {
		if !o.File {
			options = append(options, "-var="+o.Value)
			continue
		}
		// A pipe, or one of the run's own descriptors, cannot be read again.
		path := r.path(o.Value)
		if info, err := os.Stat(path); err == nil && info.Mode().IsRegular() && !eval.IsDescriptor(path) {
			options = append(options, "-var-file="+o.Value)
		}
	}
	return options
}

// planVariables writes a file of the variables of the plan that is being checked or applied, if there is one.
func (r *Root) planVariables(scratch *scratch) (file string, ok bool) {
	known := map[string]ctyjson.SimpleJSONValue{}
	for name, value := range r.Values {
		if value.IsWhollyKnown() {
			known[name] = ctyjson.SimpleJSONValue{Value: value}
		}
	}
	text, err := json.Marshal(known)
	if err != nil || len(known) == 0 {
		return "", false
	}
	dir, err := scratch.subdir("plan")
	file = filepath.Join(dir, "plan.tfvars.json")
	return file, err == nil && os.WriteFile(file, text, 0o600) == nil
}
