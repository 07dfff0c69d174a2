package evidence

import (
	"maps"
	"slices"

	"kguard/config"
	"kguard/internal/kubeconfig"
	"kguard/internal/route"
	"kguard/internal/verdict"
)

// Routes judges each route of the root.
func (e *Evidence) Routes() ([]verdict.Verdict, error) {
	return e.settle(verdict.JudgeRoutes)
}

// Request judges a request for a token.
func (e *Evidence) Request(req verdict.Request) (verdict.Verdict, error) {
	return e.settleOne(func(f *verdict.Facts) verdict.Verdict { return verdict.JudgeRequest(f, req) })
}

// Route judges a route that the root may not have.
func (e *Evidence) Route(r route.Route) (verdict.Verdict, error) {
	return e.settleOne(func(f *verdict.Facts) verdict.Verdict { return verdict.Judge(f, r) })
}

// Context judges a script that would go through a context.
func (e *Evidence) Context(context kubeconfig.Context) (verdict.Verdict, error) {
	r := route.ScriptThrough(e.Kubeconfigs.entry(context))
	r.Guarded = r.Guarded && e.Settings.Mode == config.Enforce
	return e.Route(r)
}

// Intent returns which clusters the root, or KGUARD_CLUSTER, means.
func (e *Evidence) Intent() (intent verdict.Intent, err error) {
	_, err = e.settleOne(func(f *verdict.Facts) verdict.Verdict {
		intent = verdict.IntentOf(f)
		return verdict.Verdict{Needs: intent.Needs, Because: intent.Because}
	})
	return intent, err
}

func (e *Evidence) settleOne(judge func(*verdict.Facts) verdict.Verdict) (verdict.Verdict, error) {
	verdicts, err := e.settle(func(f *verdict.Facts) []verdict.Verdict { return []verdict.Verdict{judge(f)} })
	if err != nil {
		return verdict.Verdict{}, err
	}
	return verdicts[0], nil
}

// settle judges until no verdict asks for a fact that this caller may fetch. Its error is bad input, which earns no token either.
func (e *Evidence) settle(judge func(*verdict.Facts) []verdict.Verdict) ([]verdict.Verdict, error) {
	facts, err := e.Facts()
	if err != nil {
		return nil, err
	}
	for {
		verdicts := judge(facts)
		needs := e.next(verdicts)
		if len(needs) == 0 {
			for _, v := range verdicts {
				e.logf("%s", v)
			}
			return verdicts, nil
		}
		for _, need := range needs {
			if key := need.Key(); e.tried[key] == 0 {
				e.tried[key] = need.Fact
				e.logf("fetching %s", need)
				e.fetch(need)
			}
		}
	}
}

// next returns the needs of the first kind that is open, since a cheaper or a more basic fact may spare the others.
func (e *Evidence) next(verdicts []verdict.Verdict) (needs []verdict.Need) {
	may := e.May
	if slices.ContainsFunc(verdicts, verdict.Verdict.IsFinal) {
		may &^= verdict.Preflight | verdict.OwnPlan // the run is refused already
	}
	for _, v := range verdicts {
		for _, need := range v.Needs {
			switch {
			case may&need.Fact == 0 || e.tried[need.Key()] != 0:
			case len(needs) == 0 || need.Fact < needs[0].Fact:
				needs = []verdict.Need{need}
			case need.Fact == needs[0].Fact:
				needs = append(needs, need)
			}
		}
	}
	return needs
}

func (e *Evidence) fetch(need verdict.Need) {
	f, key := e.known, need.Key()
	if need.Fact != verdict.DNS && need.Fact != verdict.Protected {
		f.Contexts = e.Kubeconfigs.Contexts() // it may come to a refusal, whose remedies name them
	}
	switch need.Fact {
	case verdict.State:
		e.pull()
	case verdict.DNS:
		f.NotInDNS[key] = e.network.notFound(need.Cluster.Host())
	case verdict.Aliases:
		f.Identities[key] = e.identity(need.Cluster, need.Among)
	case verdict.Fate:
		f.Fates[key] = e.network.fate(need.Cluster)
	case verdict.Protected:
		f.Protections[key] = e.Protection(need.Cluster)
	case verdict.Answer:
		if proof, asked := e.ask(need.Cluster, need.Objects); asked {
			f.Proofs[key] = proof
		}
	case verdict.Search:
		f.Searches[key] = e.search(need.Objects, need.Among, need.Cluster)
	case verdict.Account:
		f.Accounts[key] = e.account(need.Route, need.Cluster.Region)
	case verdict.Preflight:
		e.preflight()
	case verdict.OwnPlan:
		e.ownPlan()
	}
}

// reopen lets facts of a kind be fetched again, since what they rested on has changed.
func (e *Evidence) reopen(kind verdict.Fact) {
	maps.DeleteFunc(e.tried, func(_ verdict.Key, was verdict.Fact) bool { return was == kind })
}
