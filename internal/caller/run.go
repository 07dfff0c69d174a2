package caller

import (
	"fmt"
	"slices"
	"strings"

	"github.com/kballard/go-shellquote"

	"kguard/internal/process"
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

func newRun(p process.Process) (*Run, error) {
	dir, err := p.Dir()
	if err != nil {
		return nil, fmt.Errorf("the directory of %s cannot be read: %w", p.Name(), err)
	}
	env, err := p.Env()
	if err != nil {
		return nil, fmt.Errorf("the environment of %s cannot be read: %w", p.Name(), err)
	}
	r := &Run{Process: p, Dir: dir, Env: env}
	if len(p.Args) > 0 {
		r.readArgs(p.Args[1:])
	}
	return r, nil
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
		"parallelism", "lock-timeout", "generate-config-out",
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

// NextPlan returns the plan that a shell with this environment would start.
func NextPlan(env process.Env) *Run {
	r := &Run{Env: env}
	r.readArgs([]string{"plan"})
	return r
}

// SavedPlan returns the plan file that the run applies, if any.
func (r *Run) SavedPlan() string {
	if r.Command != "apply" || len(r.operands) == 0 {
		return ""
	}
	return r.operands[0]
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
