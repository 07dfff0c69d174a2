// Package verdict owns the rules that judge a route, and what a refusal says. Facts go in and a
// verdict comes out, with no I/O: read rules.go from top to bottom, and then limits.go and table.go.
package verdict

import (
	"fmt"
	"slices"

	"kguard/internal/cluster"
	"kguard/internal/refusal"
	"kguard/internal/route"
)

// Outcome is the answer for a route.
type Outcome int

// The outcomes.
const (
	Unknown Outcome = iota
	Allow
	Refuse
)

func (o Outcome) String() string { return [...]string{"unknown", "allowed", "refused"}[o] }

// Line is the rule that has decided.
type Line int

// The lines. Those from Objects to FirstUse are the table's, in its order.
const (
	Unchecked Line = iota // nothing holds the route to any cluster
	Limit                 // it is outside a limit
	Gate                  // the gate has judged this run
	Objects
	Stored
	Pins
	Managed
	Variable // KGUARD_CLUSTER
	Reads
	Memory
	FirstUse
	Later // only its request will show where it goes, and the plugin judges that
)

// Verdict is the outcome for one route, on the facts that there are.
type Verdict struct {
	// Route is the route that was judged, with its target under the names that the user knows it by.
	Route   route.Route
	Outcome Outcome
	// Line is the rule that decided, and Because what it found, in plain words.
	Line    Line
	Because string
	// Refusal is nil for a pass. For an unknown it is what a caller says who cannot let that pass.
	Refusal *refusal.Refusal
	// Needs are the facts that the rules have looked for in vain, in order. Each could change the verdict.
	Needs []Need
	// Unverified is set for a pass that rests on a first use, now or earlier.
	Unverified bool
	Protection Protection
	// Locked is the protected cluster that it is refused for. A person can open that.
	Locked cluster.Cluster
	// Remember and Forget are what the verdict has learned for the root's memory.
	Remember []cluster.Memory
	Forget   []cluster.Cluster
	// Leaves is set for a move that leaves objects behind.
	Leaves bool
	// Hold is the cluster to which the plugin holds the run, with no more questions. It is set only for a pass that leaves none open.
	Hold cluster.Cluster
}

// JudgeRoutes judges each route of the root.
func JudgeRoutes(f *Facts) (verdicts []Verdict) {
	var routes []route.Route
	if f.Root != nil {
		routes = f.Root.Routes
	} else if f.RootErr != nil {
		routes = []route.Route{route.Unseen()}
	}
	for _, r := range routes {
		verdicts = append(verdicts, Judge(f, r))
	}
	return verdicts
}

// Judge is the one function that judges a route.
func Judge(f *Facts, r route.Route) Verdict {
	t := newTrial(f, r)
	return t.verdict(t.judge())
}

func (t *trial) verdict(by ruling) Verdict {
	v := Verdict{Route: t.route, Outcome: by.outcome, Line: by.line, Because: by.because, Unverified: by.unverified, Locked: by.locked, Leaves: by.leaves}
	v.Route.Target, v.Protection = t.target, t.protection(t.target)
	// A verdict against a route still shows where its objects are.
	v.Remember = slices.DeleteFunc(slices.Clone(by.remember), func(m cluster.Memory) bool { return !by.passes() && m.Basis != cluster.Proved })
	if by.passes() {
		v.Forget = by.forget
		if by.line >= Objects && by.line <= FirstUse && t.unproved == "" && !t.route.Tentative && t.route.Pending == "" && t.target.Server != "" {
			v.Hold = t.target
		}
	} else {
		v.Refusal = t.refusal(by)
	}
	v.Needs = slices.DeleteFunc(*t.needs, func(n Need) bool { return n.beforeRefusing && !by.refuses() })
	return v
}

func (v Verdict) String() string {
	outcome := v.Outcome.String()
	if v.Refusal != nil {
		outcome += " (" + string(v.Refusal.Reason) + ")"
	}
	return fmt.Sprintf("route %q to %s: %s: %s", v.Route.Name, v.Route.Target.Label(), outcome, v.Because)
}

// IsFinal reports whether the verdict is a refusal that no preflight could lift.
func (v Verdict) IsFinal() bool {
	return v.Outcome == Refuse && !slices.ContainsFunc(v.Needs, func(n Need) bool { return n.Fact == Preflight })
}
