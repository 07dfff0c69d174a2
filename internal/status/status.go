// Package status owns the answer to "is it safe to run Terraform here?". It gets
// its verdicts as the plugin does, and says of each whether the plugin will be asked.
package status

import (
	"cmp"
	"slices"
	"time"

	"kguard/config"
	"kguard/internal/cluster"
	"kguard/internal/evidence"
	"kguard/internal/kubeconfig"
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
	verdicts, err := ev.Foresee()
	if err != nil {
		return r, nil, err
	}
	if err := r.judgeContexts(ev, lists); err != nil {
		return r, nil, err
	}
	root, _ := ev.Root()
	for _, v := range verdicts {
		r.Routes = append(r.Routes, RouteOf(root, v))
		r.addProvider(v, r.Routes[len(r.Routes)-1], kubeconfig.Paths(ev.Kubeconfig))
		// status makes no first use: only what it has found is kept.
		learned = append(learned, slices.DeleteFunc(v.Remember, func(m cluster.Memory) bool { return m.Holds == nil })...)
	}
	if r.Warnings = ev.Warnings(verdicts); ev.UnusedPins() != "" && !slices.Contains(r.Warnings, ev.UnusedPins()) {
		r.Warnings = append(r.Warnings, ev.UnusedPins())
	}
	if pin, _ := ev.Pin(); len(pin.Clusters) > 0 { // Foresee has reported its error
		if r.Pin = (&Pin{File: pin.File, Line: pin.Line, Bind: "terraform"}); pin.BindsAll {
			r.Pin.Bind = "all"
		}
	}
	if root != nil {
		r.Answer, r.Root = Safe, &Location{Dir: root.Home, Workspace: root.Workspace, Backend: root.Backend, StateAsOf: ev.StateAsOf()}
	}
	if worst := r.Worst(); worst != nil {
		r.Answer = worst.Answer
	}
	c, _ := ev.Case() // Foresee has reported its error
	if r.Intent = IntentOf(c); c.Unknown != nil {
		r.Answer, r.Warnings = Undecided, append(r.Warnings, c.Unknown.Error())
	}
	if c.Root == nil {
		return r, learned, nil
	}
	// Routes may be missing, or their verdicts rest on an older state.
	if doubt := cmp.Or(c.Root.Gap(), root.CheckConfigured()); doubt != nil {
		if r.Warnings = append(r.Warnings, doubt.Error()); r.Answer.rank() < Undecided.rank() {
			r.Answer = Undecided
		}
	}
	return r, learned, nil
}

// IntentOf returns the intent of a case as it is shown.
func IntentOf(c verdict.Case) Intent {
	intent := c.Intent()
	out := Intent{Rule: 4, Source: cmp.Or(intent.Because, "nothing says which cluster is meant"), Clusters: []cluster.Cluster{}}
	switch {
	case intent.Line == verdict.Hint:
		out.Rule = 1
	case len(c.Bound) > 0:
		out.Rule = 2
	case c.Root == nil:
		out.Rule = 5
	case len(c.Root.Pins)+len(c.Root.Managed) > 0:
		out.Rule = 2
	case intent.Pending:
		out.Rule = 3
	}
	for _, c := range intent.Clusters {
		out.Clusters = append(out.Clusters, c.Identity())
	}
	return out
}

// Pending reports whether the cluster that is meant is yet to be created.
func (i Intent) Pending() bool { return i.Rule == 3 }
