package evidence

import (
	"cmp"
	"fmt"
	"slices"

	"kguard/config"
	"kguard/internal/route"
	"kguard/internal/verdict"
)

// Unrecorded warns that a first use cannot be remembered.
func Unrecorded(cause error) string {
	return fmt.Sprintf("kguard cannot write its records (%v), so it will not remember this first use, and any cluster will pass next time; pin this root, or set XDG_STATE_HOME", cause)
}

// Warnings returns what a user should know of the verdicts on a root's routes, although it refuses nothing.
func (e *Evidence) Warnings(verdicts []verdict.Verdict) (warnings []string) {
	for _, v := range verdicts {
		if v.Line == verdict.Later && v.Route.Kind == route.Scripts && e.hasOpenEntries() {
			warnings = append(warnings, "this root's scripts choose their own context, and not every context is guarded; run kguard install --all")
		}
		// A root whose own state decides does not miss a pin.
		if v.Line >= verdict.Reads && v.Line <= verdict.FirstUse && e.UnusedPins() != "" {
			warnings = append(warnings, e.UnusedPins())
		}
		if v.Line != verdict.FirstUse || v.Outcome == verdict.Unknown || !v.Route.Target.Known() {
			continue
		}
		if workspace := e.workspaceOn(v.Route.Target); workspace != "" {
			warnings = append(warnings, fmt.Sprintf("%s is the cluster of workspace %s, and would be this workspace's first use", v.Route.Target.Label(), workspace))
		}
		if err := e.Store.Writable(); err != nil && v.Refusal == nil {
			warnings = append(warnings, Unrecorded(err))
		}
	}
	for _, slip := range e.Misnamed() {
		warnings = append(warnings, slip.String())
	}
	slices.Sort(warnings)
	return slices.Compact(warnings)
}

// UnusedPins says so if a pins file lies above the root and has nothing for it.
func (e *Evidence) UnusedPins() string { return e.unusedPins() }

func (e *Evidence) findUnusedPins() string {
	root, _ := e.Root()
	if root == nil {
		return ""
	}
	if pin, _ := e.Pin(); len(pin.Clusters) > 0 {
		return ""
	}
	if file, entry := config.NearestPin(root.Home, root.Workspace); entry != "" {
		return fmt.Sprintf("%s has no pin for this root and workspace; its nearest entry is %s", file, entry)
	}
	return ""
}

// Misnamed returns the files that are not read for want of the right name.
func (e *Evidence) Misnamed() []config.Slip {
	dir, _ := realPath(".", cmp.Or(e.dir, ".")) // one that is gone has none
	if root, _ := e.Root(); root != nil {
		dir = root.Home
	}
	return config.Misnamed(dir)
}

// hasOpenEntries reports whether a root that is pinned, or a cluster that is protected, could be got round by a context that install would guard.
func (e *Evidence) hasOpenEntries() bool {
	if len(e.known.Root.Pins) == 0 && !e.known.Protects {
		return false
	}
	return slices.ContainsFunc(e.Kubeconfigs.ways(), func(w way) bool { return w.Unguarded() != "" && w.files.Guardable(w.Context) })
}
