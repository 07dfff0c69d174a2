package caller

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/kballard/go-shellquote"

	"kguard/internal/process"
	"kguard/internal/store/safefile"
)

// Run is a running terraform or tofu.
type Run struct {
	process.Process
	// Dir is its root. Terraform changes to it, also for -chdir.
	Dir string
	Env process.Env
	// Command is the subcommand, such as "apply".
	Command string

	Options  []Option
	operands []string
	// planned is the program of a run that has yet to start.
	planned string
}

// Option is an option of a run's subcommand, without its dashes.
type Option struct{ Name, Value string }

func (o Option) String() string {
	if o.Value == "" {
		return "-" + o.Name
	}
	return "-" + o.Name + "=" + o.Value
}

// newRun reads a run. Its heirs are the processes below it, if any are known, with its own child last.
func newRun(p process.Process, heirs []process.Process) (*Run, error) {
	dir, err := p.Dir()
	if err != nil {
		return nil, fmt.Errorf("the directory of %s cannot be read: %w", p.Name(), err)
	}
	env, err := envOf(p, heirs)
	if err != nil {
		return nil, fmt.Errorf("the environment of %s cannot be read: %w", p.Name(), err)
	}
	r := &Run{Process: p, Dir: safefile.Spelled(dir), Env: env}
	if len(p.Args) > 0 {
		r.readArgs(p.Args[1:])
	}
	return r, nil
}

// envOf returns a process's environment. macOS gives an empty one, and no error, for a restricted
// program such as its own shells. The nearest heir that shows one has then inherited it.
func envOf(p process.Process, heirs []process.Process) (process.Env, error) {
	env, err := p.Env()
	for i := len(heirs) - 1; err == nil && len(env) == 0 && i >= 0; i-- {
		env, _ = heirs[i].Env() // the next may show one
	}
	return env, err
}

// withSelf puts this process, whose environment is never hidden from it, below the client and its ancestors.
func withSelf(ancestors ...process.Process) []process.Process {
	return append([]process.Process{{PID: os.Getpid()}}, ancestors...)
}

// readArgs reads a command line, with the arguments that TF_CLI_ARGS adds to it.
func (r *Run) readArgs(args []string) {
	i := slices.IndexFunc(args, func(arg string) bool { return !strings.HasPrefix(arg, "-") })
	if i < 0 {
		return
	}
	r.Command = args[i]
	// Terraform does not start if these do not split.
	own, _ := shellquote.Split(r.Env.Get("TF_CLI_ARGS_" + r.Command))
	common, _ := shellquote.Split(r.Env.Get("TF_CLI_ARGS"))
	args = slices.Concat(own, common, args[i+1:])

	takesValue := []string{
		"var", "var-file", "state", "state-out", "backup", "out", "target", "exclude", "replace",
		"parallelism", "lock-timeout", "generate-config-out", "target-file", "exclude-file", "deprecation", "invoke",
		"config", "filter", "test-directory",
	}
	for ; len(args) > 0; args = args[1:] {
		if !strings.HasPrefix(args[0], "-") {
			r.operands = append(r.operands, args[0])
			continue
		}
		name, value, inline := strings.Cut(strings.TrimLeft(args[0], "-"), "=")
		if !inline && len(args) > 1 && slices.Contains(takesValue, name) {
			args = args[1:]
			value = args[0]
		}
		r.Options = append(r.Options, Option{name, value})
	}
}

// Applies reports whether the run can create resources.
func (r *Run) Applies() bool { return r.Command == "apply" || r.Command == "test" }

// Writes reports whether the run can change its state.
func (r *Run) Writes() bool {
	return slices.Contains([]string{"apply", "destroy", "refresh", "import"}, r.Command)
}

// Destroys reports whether the run is a destroy, or the plan of one. Only its file says so of a saved plan.
func (r *Run) Destroys() bool { return r.Command == "destroy" || r.flag("destroy", false) }

// Refreshes is false for -refresh=false.
func (r *Run) Refreshes() bool { return r.flag("refresh", true) }

// TakesInput is false for -input=false.
func (r *Run) TakesInput() bool { return r.flag("input", true) }

// IsPartial reports whether the run may leave a provider unused.
func (r *Run) IsPartial() bool {
	narrows := func(name string) bool { return r.Option(name) != "" }
	return !r.Refreshes() || slices.ContainsFunc([]string{"target", "exclude", "target-file", "exclude-file"}, narrows)
}

// Imports returns the address that the run imports, if it is an import.
func (r *Run) Imports() string {
	if r.Command != "import" || len(r.operands) == 0 {
		return ""
	}
	return r.operands[0]
}

// flag returns the last value of an option that is true or false.
func (r *Run) flag(name string, byDefault bool) bool {
	for _, o := range slices.Backward(r.Options) {
		if o.Name == name {
			value, err := strconv.ParseBool(o.Value)
			return value || err != nil
		}
	}
	return byDefault
}

// OnlyPlans reports whether the run is a plan that saves nothing, and so can change nothing.
func (r *Run) OnlyPlans() bool {
	return r.Command == "plan" && !slices.ContainsFunc(r.Options, func(o Option) bool {
		return o.Name == "out" || o.Name == "state-out" || o.Name == "generate-config-out"
	})
}

// NextPlan returns the plan that a shell with this environment would start.
func NextPlan(env process.Env) *Run {
	r := &Run{Env: env}
	r.readArgs([]string{"plan"})
	return r
}

// SavedPlan returns the path of the plan file that the run applies, if there is one.
func (r *Run) SavedPlan() string {
	if r.Command != "apply" || len(r.operands) == 0 {
		return ""
	}
	path := r.operands[0]
	if !filepath.IsAbs(path) {
		path = filepath.Join(r.Dir, path)
	}
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() {
		return "" // Terraform says so itself
	}
	return path
}

// Option returns the last value of an option.
func (r *Run) Option(name string) string {
	for _, o := range slices.Backward(r.Options) {
		if o.Name == name {
			return o.Value
		}
	}
	return ""
}

// Whole returns the Terragrunt whose unit the run is, or else the run's own process.
func (r *Run) Whole() process.Process {
	for p, err := process.Find(r.Parent); err == nil && p.PID > 0; p, err = process.Find(p.Parent) {
		if strings.HasPrefix(p.Name(), "terragrunt") {
			return p
		}
	}
	return r.Process
}
