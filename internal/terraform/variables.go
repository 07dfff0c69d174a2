package terraform

import (
	"context"
	"encoding/json"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/zclconf/go-cty/cty"
	ctyjson "github.com/zclconf/go-cty/cty/json"

	"kguard/internal/safefile"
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
		if info, err := os.Stat(path); err == nil && info.Mode().IsRegular() && path != "/dev/stdin" && !strings.HasPrefix(path, "/dev/fd/") {
			options = append(options, "-var-file="+o.Value)
		}
	}
	return options
}

// planVariables writes a file of the variables of the plan that is being checked or applied, if there is one.
func (r *Root) planVariables(ctx context.Context, binary string, scratch *scratch) (file string, ok bool) {
	values := map[string]json.RawMessage{}
	for name, value := range r.Values {
		if value != cty.NilVal && value.IsWhollyKnown() {
			values[name], _ = ctyjson.SimpleJSONValue{Value: value}.MarshalJSON() // it came from JSON
		}
	}
	if saved := r.options().SavedPlan; saved != "" {
		var plan struct {
			Variables map[string]struct{ Value json.RawMessage }
		}
		if r.stream(ctx, binary, []string{"show", "-json", saved}, func(printed io.Reader) error {
			return json.NewDecoder(safefile.Reader(printed, eval.MaxPlan)).Decode(&plan)
		}) != nil {
			return "", false
		}
		for name, v := range plan.Variables {
			values[name] = v.Value
		}
	}
	text, err := json.Marshal(values)
	if err != nil || len(values) == 0 {
		return "", false
	}
	dir, err := scratch.subdir("plan")
	file = filepath.Join(dir, "plan.tfvars.json")
	return file, err == nil && os.WriteFile(file, text, 0o600) == nil
}
