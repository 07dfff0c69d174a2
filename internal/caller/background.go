package caller

import (
	"slices"
	"strings"

	"kguard/internal/process"
)

// runThatLeft returns the run whose script left one of these processes, the client and
// its ancestors, in the background. Such an orphan has lost its parent and kept its group.
func runThatLeft(ancestors []process.Process) (run process.Process, found bool) {
	for i, p := range ancestors {
		adopted := !p.InParentsSession()
		if !adopted && p.Parent != 1 {
			continue
		}
		// A person's shell leads its group, and so does each job that it starts.
		if p.Group == p.PID {
			break
		}
		env, _ := envOf(p, withSelf(ancestors[:i]...)) // one that cannot be read has none
		return runBeside(p, env, adopted)
	}
	return process.Process{}, false
}

// runBeside picks among the runs in p's group. Unless p is known to be adopted, it may be
// the own child of a container's first process, and only its output can tie it to a run.
func runBeside(p process.Process, env process.Env, adopted bool) (run process.Process, found bool) {
	runs := slices.DeleteFunc(process.InGroup(p.Group), func(run process.Process) bool {
		return p.Before(run) || !isRun(run)
	})
	if i := slices.IndexFunc(runs, p.WritesTo); i >= 0 {
		return runs[i], true
	}
	runs = slices.DeleteFunc(runs, func(run process.Process) bool { return !inherits(env, run) })
	if len(runs) > 1 {
		runs = slices.DeleteFunc(runs, func(run process.Process) bool { return !sameDir(p, run) })
	}
	if !adopted || len(runs) != 1 {
		return process.Process{}, false
	}
	return runs[0], true
}

// inherits reports whether an environment has the run's Terraform variables, which tell Terragrunt's units apart.
func inherits(own process.Env, run process.Process) bool {
	runs, err := run.Env()
	return err == nil && !slices.ContainsFunc(runs.Prefixed("TF_"), func(variable string) bool {
		name, _, _ := strings.Cut(variable, "=")
		// A shell may drop a name that it could not use itself.
		return !strings.Contains(name, "-") && !slices.Contains(own, variable)
	})
}

func sameDir(a, b process.Process) bool {
	dirA, _ := a.Dir()
	dirB, err := b.Dir()
	return err == nil && dirA == dirB
}
