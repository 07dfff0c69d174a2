package caller

import (
	"slices"

	"kguard/internal/process"
	"kguard/internal/safefile"
)

// Runs returns the runs in progress that this user can see.
func Runs() []*Run {
	var runs []*Run
	for _, p := range process.Matching(mayBeRun) {
		if !isRun(p) {
			continue
		}
		if r, err := newRun(p, nil); err == nil {
			runs = append(runs, r)
		}
	}
	return runs
}

// IsIn reports whether the run works in a directory, which a record may have in another case.
func (r *Run) IsIn(dir string) bool { return safefile.SamePath(r.Dir, dir) }

// UsesProviders reports whether the run can reach a cluster.
func (r *Run) UsesProviders() bool {
	return slices.Contains([]string{"plan", "apply", "destroy", "refresh", "import", "test"}, r.Command)
}
