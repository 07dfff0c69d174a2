// Package status owns the answer to "is it safe to run Terraform here?". It gets
// its verdicts as the plugin does, and says of each whether the plugin will be asked.
package status

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"kguard/config"
	"kguard/internal/cluster"
	"kguard/internal/evidence"
	"kguard/internal/kubeconfig"
	"kguard/internal/route"
	"kguard/internal/shim"
	"kguard/internal/terraform"
	"kguard/internal/verdict"
)

// Report is all that status shows. Its JSON only ever gains fields.
type Report struct {
	// Answer is the worst of those of the Routes.
	Answer Answer      `json:"answer"`
	Routes []Route     `json:"routes"`
	Mode   config.Mode `json:"mode"`
	Root   *Location   `json:"root"`
	Intent Intent      `json:"intent"`
	// Pin is the one that applies here, if one does.
	Pin *Pin `json:"pin,omitempty"`
	// Current is kubectl's current context.
	Current *Current `json:"current"`
	// ProviderCurrent is the context that KUBE_CONFIG_PATH and KUBE_CTX give
	// Terraform's providers, if that may be another.
	ProviderCurrent *Current `json:"provider_current,omitempty"`
	// Providers are the other contexts that the root's provider blocks choose.
	Providers []ProviderContext `json:"providers,omitempty"`
	Contexts  []Context         `json:"contexts"`
	Daemon    Daemon            `json:"daemon"`
	// Accounts says which AWS accounts the answer takes for granted.
	Accounts []string `json:"accounts,omitempty"`
	// Others are the root's providers that may reach a cluster, and that kguard does not know.
	Others []string `json:"other_providers,omitempty"`
	// Warnings are what the user should know, although it refuses nothing.
	Warnings []string `json:"warnings,omitempty"`
}

// Pin is where a pin is written, and whom it binds.
type Pin struct {
	File string `json:"file"`
	Line int    `json:"line"`
	Bind string `json:"bind"`
}

// Location is the root that the report is about.
type Location struct {
	Dir       string `json:"dir"`
	Workspace string `json:"workspace"`
	Backend   string `json:"backend"`
	// StateAsOf is when a state that was not pulled just now was last read.
	StateAsOf time.Time `json:"state_as_of,omitzero"`
}

// Intent is which clusters the root or KGUARD_CLUSTER means, and how that is known.
type Intent struct {
	// Rule is 1 for KGUARD_CLUSTER, 2 for pinned or managed clusters, 3 for one that is yet to be created, 4 for other evidence and 5 for no root.
	Rule     int               `json:"rule"`
	Source   string            `json:"source"`
	Clusters []cluster.Cluster `json:"clusters"`
}

// Judge makes the report, but for its table of contexts. It also returns what the verdicts have learned.
func Judge(ev *evidence.Evidence) (r Report, learned []cluster.Memory, err error) {
	r = Report{Answer: Unchecked, Routes: []Route{}, Mode: ev.Settings.Mode, Contexts: []Context{}, Daemon: daemon(ev.Store)}
	lists, err := ev.Kubeconfigs.Lists()
	if err != nil {
		return r, nil, err
	}
	verdicts, err := ev.Routes()
	if err != nil {
		return r, nil, err
	}
	if err := r.judgeContexts(ev, lists); err != nil {
		return r, nil, err
	}
	root, _ := ev.Root()
	r.Routes = RoutesOf(ev, verdicts)
	for _, v := range verdicts {
		r.addProvider(v, routeOf(root, v), kubeconfig.Paths(ev.Kubeconfig))
		if v.Route.Kind == route.Account && v.Outcome == verdict.Unknown && v.Line == verdict.Limit {
			r.Accounts = append(r.Accounts, v.Because)
		}
		// status makes no first use: only what it has found is kept.
		learned = append(learned, slices.DeleteFunc(v.Remember, func(m cluster.Memory) bool { return m.Holds == nil })...)
	}
	r.Warnings = ev.Warnings(verdicts)
	if ev.UnusedPins() != "" && !slices.Contains(r.Warnings, ev.UnusedPins()) {
		r.Warnings = append(r.Warnings, ev.UnusedPins())
	}
	for _, entry := range ev.Idle() {
		r.Warnings = append(r.Warnings, idleWarning(entry))
	}
	if pin, _ := ev.Pin(); len(pin.Clusters) > 0 { // Routes has reported its error
		r.Pin = &Pin{File: pin.File, Line: pin.Line, Bind: "terraform"}
		if pin.BindsAll {
			r.Pin.Bind = "all"
		}
	}
	if root != nil {
		r.Answer, r.Root = Safe, &Location{Dir: root.Home, Workspace: root.Workspace, Backend: root.Backend, StateAsOf: ev.StateAsOf()}
	}
	if worst := r.Worst(); worst != nil {
		r.Answer = worst.Answer
	}
	if r.Intent, err = IntentOf(ev); err != nil {
		return r, nil, err
	}
	// Routes may be missing.
	facts, _ := ev.Facts()
	if gap := facts.Gap(); gap != nil {
		r.Warnings = append(r.Warnings, gap.Error())
		if r.Answer.rank() < Undecided.rank() {
			r.Answer = Undecided
		}
	}
	if root != nil {
		r.addGaps(root, ev.Survey().Config.Others)
	}
	return r, learned, nil
}

// isShimmed reports whether the program that runs a root would be started through a shim.
func isShimmed(root *terraform.Root) bool {
	if root.IsTofu() || len(shim.Programs("terraform")) == 0 {
		return shim.ComesFirst("tofu")
	}
	return shim.ComesFirst("terraform")
}

// addGaps says what no verdict covers.
func (r *Report) addGaps(root *terraform.Root, others []string) {
	r.Others = others
	if len(others) > 0 {
		r.Warnings = append(r.Warnings, "kguard does not know where these providers go, and does not check them: "+strings.Join(others, ", "))
	}
	if root.RunsRemotely() && len(r.Routes) > 0 {
		r.Warnings = append(r.Warnings, "the "+root.Backend+" backend has no preflight, so a run is refused only if its code or state shows it to be wrong")
	}
}

// IntentOf returns the intent as it is shown.
func IntentOf(ev *evidence.Evidence) (Intent, error) {
	intent, err := ev.Intent()
	if err != nil {
		return Intent{}, err
	}
	facts, _ := ev.Facts() // Intent has reported its error
	out := NoIntent()
	out.Source = cmp.Or(intent.Because, out.Source)
	switch {
	case len(facts.Limit) > 0:
		out.Rule = 1
	case len(facts.Bound) > 0 || facts.Root != nil && len(facts.Root.Pins)+len(facts.Root.Managed) > 0:
		out.Rule = 2
	case intent.Pending:
		out.Rule = 3
	case facts.Root != nil:
		out.Rule = 4
	}
	for _, c := range intent.Clusters {
		out.Clusters = append(out.Clusters, c.Identity())
	}
	return out, nil
}

// NoIntent is that of a directory which is no root.
func NoIntent() Intent {
	return Intent{Rule: 5, Source: "nothing says which cluster is meant", Clusters: []cluster.Cluster{}}
}

// Pending reports whether the cluster that is meant is yet to be created.
func (i Intent) Pending() bool { return i.Rule == 3 }
