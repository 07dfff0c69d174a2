package status

import (
	"cmp"
	"os"
	"strings"

	"kguard/internal/evidence"
	"kguard/internal/kubeconfig"
	"kguard/internal/safefile"
	"kguard/internal/verdict"
)

// ProviderContext is a context that a provider block chooses for itself, and its verdict.
type ProviderContext struct {
	Provider   string `json:"provider"`
	Kubeconfig string `json:"kubeconfig"`
	Current
}

// judgeContexts judges each context that a run here would use.
func (r *Report) judgeContexts(ev *evidence.Evidence, kubeconfigs evidence.Kubeconfigs) (err error) {
	if r.Current, err = r.named(ev, kubeconfigs.Main, kubeconfigs.Main.Current); err != nil {
		return err
	}
	if chosen := os.Getenv("KUBE_CTX"); chosen != "" || kubeconfigs.Provider != nil {
		files := cmp.Or(kubeconfigs.Provider, kubeconfigs.Main)
		name := cmp.Or(chosen, files.Current)
		if r.ProviderCurrent, err = r.named(ev, files, name); err != nil {
			return err
		} else if r.ProviderCurrent == nil {
			r.ProviderCurrent = &Current{Context: cmp.Or(name, "none"), Answer: Undefined}
		}
	}
	main := kubeconfig.Paths(ev.Kubeconfig)
	for _, c := range ev.ChosenContexts() {
		if c.Context.Current && safefile.SameFiles(main, c.Paths) {
			continue // it is kubectl's
		}
		current, err := r.judgeContext(ev, c.Context)
		if err != nil {
			return err
		}
		r.Providers = append(r.Providers, ProviderContext{c.Provider, strings.Join(c.Paths, ":"), *current})
	}
	return nil
}

func (r *Report) named(ev *evidence.Evidence, files *kubeconfig.Index, name string) (*Current, error) {
	c, ok := files.Context(name)
	if !ok {
		return nil, nil
	}
	return r.judgeContext(ev, c)
}

func (r *Report) judgeContext(ev *evidence.Evidence, c kubeconfig.Context) (*Current, error) {
	v, err := ev.JudgeContext(c)
	if err != nil {
		return nil, err
	}
	current := &Current{Context: c.Name, Guarded: unguarded(c, r.Mode) == "", Refusal: v.Refusal}
	switch {
	case v.Refusal != nil && current.Guarded:
		current.Answer = Refused
	case v.Refusal != nil:
		current.Answer = Unsafe
	case v.Intent.Rule == verdict.None:
		current.Answer = Unchecked
	case v.Undecided:
		current.Answer = Undecided
	case v.Unverified(c.Cluster):
		current.Answer = Unverified
	default:
		current.Answer = Safe
	}
	return current, nil
}

// Foremost returns the one context to show in a prompt: a provider's that is
// wrong or unguarded, else the current one.
func (r Report) Foremost() *Current {
	current := cmp.Or(r.ProviderCurrent, r.Current)
	for _, p := range r.Providers {
		if p.Refusal != nil || !p.Guarded && (current == nil || current.Refusal == nil) {
			current = &p.Current
		}
	}
	return current
}
