package status

import (
	"kguard/internal/evidence"
	"kguard/internal/verdict"
)

// describe words an intent. unknown is why it could not be made out, if it could not.
func describe(ev *evidence.Evidence, intent verdict.Intent, unknown error) (*Location, Intent) {
	var root *Location
	if located, _ := ev.Located(); located != nil {
		root = &Location{Dir: located.Home, Workspace: located.Workspace, StateAsOf: ev.StateAsOf()}
		root.Backend = located.Backend
	}
	out := Intent{Rule: intent.Rule, Clusters: intent.Shown()}
	switch r := intent.Root; {
	case unknown != nil:
		out.Source = "unknown: " + unknown.Error()
	case intent.Rule == verdict.Named:
		out.Source = "named by " + ev.NamedBy()
	case intent.Rule == verdict.None:
		out.Source = "none: only the endpoint is checked"
	case r.Unread:
		out.Source = "so far: no run has read the state yet, and status never pulls it"
	case intent.Rule == verdict.Managed && len(r.Pins) == 0:
		out.Source = "managed in the root's state"
	case intent.Rule == verdict.Managed && len(r.Managed) == 0:
		out.Source = "pinned"
	case intent.Rule == verdict.Managed:
		out.Source = "managed in the root's state, and pinned"
	case intent.Rule == verdict.Creates:
		out.Source = "yet to be created: no cluster that exists now is meant"
	case len(intent.Clusters) > 0:
		out.Source = "remembered for this root"
	case r.Provable:
		out.Source = "the cluster that proves to hold the objects in the root's state"
	case len(intent.Expected) > 0:
		out.Source = "named by the root's data sources or provider blocks"
	case r.NeedsPin:
		out.Source = "none: this root gives no evidence, and first_use demands a pin"
	default:
		out.Source = "first use: this root gives no evidence, so its first run's clusters are remembered"
	}
	return root, out
}
