package caller

import (
	"slices"

	"kguard/internal/process"
)

// Runs returns the runs in progress that this user can see.
func Runs() []*Run {
	var runs []*Run
	for _, p := range process.Matching(mayBeRun) {
		if !isRun(p) {
			continue
		}
		if r, err := newRun(p); err == nil {
			runs = append(runs, r)
		}
	}
	return runs
}

// UsesProviders reports whether the run can reach a cluster.
func (r *Run) UsesProviders() bool {
	return slices.Contains([]string{"plan", "apply", "destroy", "refresh", "import", "test"}, r.Command)
}
