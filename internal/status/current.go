package status

import (
	"cmp"
	"os"
	"path/filepath"

	"kguard/internal/evidence"
	"kguard/internal/kubeconfig"
	"kguard/internal/refusal"
	"kguard/internal/route"
	"kguard/internal/store/safefile"
	"kguard/internal/verdict"
)

// Current is a context, and the verdict on a script that would go through it.
type Current struct {
	Context string           `json:"context"`
	Guarded bool             `json:"guarded"`
	Answer  Answer           `json:"answer"`
	Refusal *refusal.Refusal `json:"refusal,omitempty"`
	verdict.Protection
}

// ProviderContext is a context that a provider block chooses for itself, and that route's verdict.
type ProviderContext struct {
	Provider   string `json:"provider"`
	Kubeconfig string `json:"kubeconfig"`
	Current
}

// judgeContexts judges the contexts that kubectl and the environment make current.
func (r *Report) judgeContexts(ev *evidence.Evidence, lists evidence.Lists) (err error) {
	if r.Current, err = judgeContext(ev, lists.Main, lists.Main.Current); err != nil {
		return err
	}
	if chosen := os.Getenv("KUBE_CTX"); chosen != "" || lists.Provider != nil {
		files := cmp.Or(lists.Provider, lists.Main)
		name := cmp.Or(chosen, files.Current)
		r.ProviderCurrent, err = judgeContext(ev, files, name)
		r.ProviderCurrent = cmp.Or(r.ProviderCurrent, &Current{Context: cmp.Or(name, "none"), Answer: Undefined})
	}
	return err
}

func judgeContext(ev *evidence.Evidence, files *kubeconfig.Index, name string) (*Current, error) {
	c, ok := files.Context(name)
	if !ok {
		return nil, nil
	}
	v, err := ev.Context(c)
	return &Current{Context: name, Guarded: v.Route.Guarded, Answer: answerOf(v), Refusal: refusalOf(v), Protection: v.Protection}, err
}

// addProvider lists a route among Providers if its block leads it to a context other than kubectl's.
func (r *Report) addProvider(v verdict.Verdict, shown Route, main []string) {
	paths := filepath.SplitList(shown.Kubeconfig)
	chooses := v.Route.Choice == route.ByCode || !safefile.SameFiles(paths, kubeconfig.ProviderPaths())
	isKubectls := r.Current != nil && r.Current.Context == shown.Context && safefile.SameFiles(paths, main)
	if v.Route.IsProvider() && v.Route.Through != route.OwnHost && v.Route.Context.Cluster.Known() && chooses && !isKubectls {
		r.Providers = append(r.Providers, ProviderContext{v.Route.Address, shown.Kubeconfig, Current{shown.Context, shown.Guarded, shown.Answer, shown.Refusal, shown.Protection}})
	}
}
