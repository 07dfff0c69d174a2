package check

import (
	"slices"

	"kguard/internal/cluster"
	"kguard/internal/evidence"
	"kguard/internal/refusal"
	"kguard/internal/route"
	"kguard/internal/status"
	"kguard/internal/verdict"
)

// judge gets the verdict on each route, and adds to the report what status would say of them.
func (r *subject) judge(report *Report) error {
	r.ev.Network = evidence.WithoutDNS(r.ev.Network)
	verdicts, err := r.ev.Foresee()
	if err != nil {
		return err
	}
	c, _ := r.ev.Case() // Foresee has reported its error
	report.Routes, report.Intent = []status.Route{}, status.IntentOf(c)
	for _, v := range verdicts {
		if why := r.leftOpen(v, c.Root); why != "" {
			v = verdict.Verdict{Route: v.Route, Undecided: true, Because: why}
		}
		r.verdicts, report.Routes = append(r.verdicts, v), append(report.Routes, status.RouteOf(r.root, v))
	}
	// A runner has no current context, and where that matters no-current-context says so.
	report.Warnings = r.ev.Warnings(slices.DeleteFunc(verdicts, func(v verdict.Verdict) bool { return v.Route.Adrift() }))
	return nil
}

// leftOpen says why a verdict that status would show is not certain enough for check.
func (r *subject) leftOpen(v verdict.Verdict, root *verdict.RootFacts) string {
	followsContext := v.Route.Through == route.CurrentContext || v.Route.Through == route.Nothing && len(v.Route.Kubeconfigs) > 0
	switch unread := root.Gap(); {
	case followsContext && r.plan == nil:
		return "it follows the current context, which status and exec judge"
	case v.Route.Adrift() && v.Refusal != nil:
		return v.Because // but the run may be given a kubeconfig that this check was not
	case unread != nil && (v.Refusal == nil || v.Refusal.Reason == refusal.UnknownTarget) && v.Line != verdict.Hint:
		return unread.Error()
	case v.Refusal != nil && v.Route.Choice == route.Uncertain:
		return "where it goes is known only once it runs"
	case v.Refusal != nil && v.Refusal.Reason == refusal.NotCreatedYet && v.Route.Through != route.OwnHost && v.Route.Choice == route.ByCode &&
		slices.ContainsFunc(root.Creates, func(c cluster.Cluster) bool { return c.Alias == "" || v.Route.Target.Called(c.Alias) }):
		return "the run may write its context anew once it has created the cluster"
	}
	return ""
}
