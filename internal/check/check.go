// Package check owns the rules of `kguard check`. Each finds, in a root's
// configuration, state and plan, one fault that would never reach a plugin.
package check

import (
	"cmp"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"

	"kguard/internal/evidence"
	"kguard/internal/refusal"
	"kguard/internal/status"
	"kguard/internal/terraform/eval"
)

// Report is the outcome of a check. Its JSON only ever gains fields.
type Report struct {
	Findings []Finding `json:"findings"`
	NotRun   []NotRun  `json:"not_run"`
	// PlanFailed is set when the plan stopped short, and so may hide a fault.
	PlanFailed bool `json:"plan_failed"`
	// Routes and Intent are as status has them, but a route that check does not judge is undecided.
	Routes []status.Route `json:"routes"`
	Intent status.Intent  `json:"intent"`
	// Warnings are what the user should know of the verdicts, although it refuses nothing.
	Warnings []string `json:"warnings,omitempty"`

	open bool
}

// Finding is a fault that is certain.
type Finding struct {
	Rule string `json:"rule"`
	// Note is set for what is unwise but works.
	Note    bool   `json:"note"`
	File    string `json:"file"`
	Line    int    `json:"line"`
	Address string `json:"address"`
	Cause   string `json:"cause"`
	// Error is what the user would have met.
	Error string `json:"error"`
	Fix   string `json:"fix"`
	// Code is the HCL that Fix speaks of, where all of it can be named. It can be pasted as it stands.
	Code string `json:"code,omitempty"`
	// Reason is the refusal's, in a wrong-cluster finding.
	Reason refusal.Reason `json:"reason,omitempty"`
	// ByDefault is set when the verdict rests on a variable's default, which a real run may replace.
	ByDefault bool `json:"by_default,omitempty"`

	at site
	// explains is the provider configuration whose refusal would only repeat this finding.
	explains string
}

// NotRun is a rule that lacked its input.
type NotRun struct {
	Rule string `json:"rule"`
	Why  string `json:"why"`
}

// site is where a finding is.
type site struct {
	address string
	line    hcl.Range
	// blocks are those whose comments can silence it: its own, and each module
	// call on the way to it, since an installed module cannot be edited.
	blocks []hcl.Range
}

func withCalls(block hcl.Range, calls []eval.Call) []hcl.Range {
	blocks := []hcl.Range{block}
	for _, call := range calls {
		blocks = append(blocks, call.Range)
	}
	return blocks
}

func atResource(r *eval.Resource) site {
	return site{r.Address, r.Range, withCalls(r.Range, r.Calls())}
}

func atSetting(p *eval.Provider, v eval.Value) site {
	return site{p.Address, cmp.Or(v.Range(), p.Range), withCalls(p.Range, p.Calls())}
}

// rule is one row of the manual's table.
type rule struct {
	name string
	// find also says why the rule could not be run, if it could not.
	find func(*subject) (findings []Finding, notRun string)
}

var rules = []rule{
	{"wrong-account", wrongAccount},
	{"cluster-replaced", clusterReplaced},
	{"ambient-provider", ambientProvider},
	{"aws-auth-race", awsAuthRace},
	{"provider-unknown", providerUnknown},
	{"name-collision", nameCollision},
	{"manifest-before-cluster", manifestBeforeCluster},
	{"unknown-context", unknownContext},
	{"old-exec-version", oldExecVersion},
	{"static-token", staticToken},
	{"exec-identity", execIdentity},
	{"no-current-context", noCurrentContext},
	{"aws-auth-missing", awsAuthMissing},
	{"wrong-provider", wrongProvider},
	// These come after the rules that name a refusal's cause in the code.
	{"wrong-cluster", wrongCluster},
	{"objects-vanished", objectsVanished},
}

// Check runs every rule on the evidence's root. planFile may be empty, and vars then count.
func Check(ev *evidence.Evidence, planFile string, vars []eval.VarOption) (Report, error) {
	r, err := open(ev, planFile, vars)
	if err != nil {
		return Report{}, err
	}
	report := Report{Findings: []Finding{}, NotRun: []NotRun{}, PlanFailed: r.plan != nil && r.plan.Failed}
	if err := r.judge(&report); err != nil {
		return Report{}, err
	}
	for _, rule := range rules {
		findings, notRun := rule.find(r)
		if notRun != "" {
			report.NotRun = append(report.NotRun, NotRun{rule.name, notRun})
		}
		for _, f := range findings {
			if !r.silenced(rule.name, f.at) {
				f.Rule, f.Address, f.File, f.Line = rule.name, f.at.address, from(r.dir, f.at.line.Filename), f.at.line.Start.Line
				report.Findings = append(report.Findings, f)
				if f.explains != "" {
					r.explained[f.explains] = true
				}
			}
		}
	}
	if err := r.config.Err(); err != nil {
		return Report{}, err
	}
	return report, nil
}

// IsOpen reports whether there is a route whose verdict is not known.
func (r Report) IsOpen() bool { return r.open }

// Fails reports whether there is a finding that is more than a note.
func (r Report) Fails() bool {
	return slices.ContainsFunc(r.Findings, func(f Finding) bool { return !f.Note })
}

// silenced looks for a comment "kguard:ignore RULE".
func (r *subject) silenced(rule string, at site) bool {
	for _, block := range at.blocks {
		for _, comment := range r.config.Comments(block, "kguard:ignore") {
			for line := range strings.Lines(strings.ToLower(comment)) {
				_, rest, _ := strings.Cut(line, "kguard:ignore")
				if slices.Contains(strings.FieldsFunc(rest, func(c rune) bool { return c != '-' && (c < 'a' || c > 'z') }), rule) {
					return true
				}
			}
		}
	}
	return false
}
