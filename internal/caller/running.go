package caller

import (
	"os"
	"slices"

	"kguard/internal/process"
	"kguard/internal/store/safefile"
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

// SwitchedFrom is the variable in which exec notes the context that it has replaced unasked. A shim unsets it, and
// puts that context back. So a run that has it was started past the shims, and its scripts are where nobody sent them.
const SwitchedFrom = "KGUARD_SWITCHED_FROM"

// BelowARun reports whether a run stands between this process and an ancestor, or is that ancestor. It is true if there is no such ancestor.
func BelowARun(ancestorID string) bool {
	p, err := process.Find(os.Getpid())
	for err == nil && p.ID() != ancestorID {
		p, err = process.Find(p.Parent)
		if err == nil && isRun(p) {
			return true
		}
	}
	return err != nil
}
