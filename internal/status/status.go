// Package status owns the answer to "is it safe to run Terraform here?". It reaches
// its verdicts as the plugin does, but issues no token, runs no program and writes no record.
package status

import (
	"context"
	"errors"
	"sync"
	"time"

	"kguard/config"
	"kguard/internal/cluster"
	"kguard/internal/evidence"
	"kguard/internal/refusal"
	"kguard/internal/verdict"
)

const (
	// deadline bounds all endpoint checks together.
	deadline = 3 * time.Second
	// offlineDeadline is how long a shell prompt waits for state that is being rewritten.
	offlineDeadline = 100 * time.Millisecond
)

// Report is all that status shows. Its JSON only ever gains fields.
type Report struct {
	Mode   config.Mode `json:"mode"`
	Root   *Location   `json:"root"`
	Intent Intent      `json:"intent"`
	// Current is kubectl's current context.
	Current *Current `json:"current"`
	// ProviderCurrent is the context that KUBE_CONFIG_PATH and KUBE_CTX give
	// Terraform's providers, if that may be another.
	ProviderCurrent *Current `json:"provider_current,omitempty"`
	// Providers are the other contexts that the root's provider blocks choose.
	Providers []ProviderContext `json:"providers,omitempty"`
	Contexts  []Context         `json:"contexts"`
	Daemon    Daemon            `json:"daemon"`
	// Warnings are dangers that no verdict covers.
	Warnings []string `json:"warnings,omitempty"`
}

// Location is the root that the report is about.
type Location struct {
	Dir       string `json:"dir"`
	Workspace string `json:"workspace"`
	Backend   string `json:"backend"`
	// StateAsOf is when a state that status may not pull was last read.
	StateAsOf time.Time `json:"state_as_of,omitzero"`
}

// Intent is what the root or the hint intends, and where that came from.
type Intent struct {
	Rule     verdict.Rule      `json:"rule"`
	Source   string            `json:"source"`
	Clusters []cluster.Cluster `json:"clusters"`
}

// Answer says whether it is safe to run Terraform with a context.
type Answer string

// The answers.
const (
	Safe       Answer = "safe"       // it is an intended cluster
	Refused    Answer = "refused"    // kguard would refuse it
	Unsafe     Answer = "unsafe"     // it should be refused, and nothing would refuse it
	Unchecked  Answer = "unchecked"  // no intent is known
	Undecided  Answer = "undecided"  // it takes a state pull or a proof, which only a real request makes
	Unverified Answer = "unverified" // it passes, or passed, on first use alone
	Undefined  Answer = "undefined"  // there is no such context
)

// Current is a current context and its verdict.
type Current struct {
	Context string           `json:"context"`
	Guarded bool             `json:"guarded"`
	Answer  Answer           `json:"answer"`
	Refusal *refusal.Refusal `json:"refusal,omitempty"`
}

// Gather makes the report. With sources.Offline it leaves out the table of contexts.
func Gather(ctx context.Context, sources evidence.Sources) (Report, error) {
	limit := deadline
	if sources.Offline {
		limit = offlineDeadline
	}
	ctx, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	sources.Passive = true
	ev := evidence.New(ctx, sources)
	kubeconfigs, err := ev.Kubeconfigs()
	if err != nil {
		return Report{}, err
	}

	r := Report{Mode: sources.Settings.Mode, Contexts: []Context{}, Daemon: daemon(sources.Store)}
	var table sync.WaitGroup
	if !sources.Offline {
		table.Go(func() { r.Contexts = contexts(ctx, kubeconfigs.Main.Contexts, sources.Settings) })
	}
	err = r.judge(ev, kubeconfigs)
	table.Wait()
	return r, err
}

func (r *Report) judge(ev *evidence.Evidence, kubeconfigs evidence.Kubeconfigs) error {
	intent, err := verdict.Intend(ev)
	if _, unknown := errors.AsType[*verdict.UnknownError](err); err != nil && !unknown {
		return err
	}
	r.Root, r.Intent = describe(ev, intent, err)
	for _, provider := range ev.AdriftReleases() {
		r.Warnings = append(r.Warnings, "no context is current, so "+provider+" would take its releases for gone; switch to their cluster first")
	}
	return r.judgeContexts(ev, kubeconfigs)
}
