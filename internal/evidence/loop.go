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
func (e *Evidence) Intent() (verdict.Intent, error) {
	facts, err := e.Facts()
	if err != nil {
		return verdict.Intent{}, err
	}
	intent := verdict.IntentOf(facts)
	for e.fetchNext(intent.Needs, e.May) {
		intent = verdict.IntentOf(facts)
	}
	e.logf("intent: %s", intent.Because)
	return intent, nil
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
	verdicts := judge(facts)
	for e.fetchNext(e.needsOf(verdicts)) {
		verdicts = judge(facts)
	}
	for _, v := range verdicts {
		e.logf("%s", v)
	}
	return verdicts, nil
}

// needsOf returns what verdicts ask for, and the kinds of fact that are still worth fetching for them.
func (e *Evidence) needsOf(verdicts []verdict.Verdict) (needs []verdict.Need, may verdict.Fact) {
	for _, v := range verdicts {
		needs = append(needs, v.Needs...)
	}
	if slices.ContainsFunc(verdicts, verdict.Verdict.IsFinal) {
		return needs, e.May &^ (verdict.Preflight | verdict.OwnPlan) // the run is refused already
	}
	return needs, e.May
}

// fetchNext fetches the needs that come next, and reports whether there were any.
func (e *Evidence) fetchNext(needs []verdict.Need, may verdict.Fact) bool {
	next := e.next(needs, may)
	for _, need := range next {
		if key := need.Key(); e.tried[key] == 0 {
			e.tried[key] = need.Fact
			e.logf("fetching %s", need)
			e.fetch(need)
		}
	}
	return len(next) > 0
}

// next returns the needs of the first kind that is open, since a cheaper or a more basic fact may spare the others.
func (e *Evidence) next(needs []verdict.Need, may verdict.Fact) (next []verdict.Need) {
	for _, need := range needs {
		switch {
		case may&need.Fact == 0 || e.tried[need.Key()] != 0:
		case len(next) == 0 || need.Fact < next[0].Fact:
			next = []verdict.Need{need}
		case need.Fact == next[0].Fact:
			next = append(next, need)
		}
	}
	return next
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
