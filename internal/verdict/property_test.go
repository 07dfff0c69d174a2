package verdict_test

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"kguard/internal/cluster"
	"kguard/internal/refusal"
	"kguard/internal/route"
	"kguard/internal/verdict"
)

const worlds = 400

// generate returns the world of a seed, and the steps that have made it.
func generate(seed uint64) (w *world, story string) {
	random := rand.New(rand.NewPCG(seed, 0))
	w = newWorld()
	w.contexts = list(dev, prod, hub, otherDev)
	var steps []string
	// One time in n, do is given a cluster.
	maybe := func(n int, step string, do func(c cluster.Cluster)) {
		if random.IntN(n) == 0 {
			c := list(dev, dev, dev, prod, prod, hub, otherDev)[random.IntN(7)]
			steps = append(steps, step+" "+strings.Replace(c.ARN[len("arn:aws:eks:us-west-2:"):], ourAccount+":cluster/", "", 1))
			do(c)
		}
	}
	sometimes := func(n int, step string, do func()) {
		if random.IntN(n) == 0 {
			steps = append(steps, step)
			do()
		}
	}
	type target = cluster.Cluster
	maybe(1, "objects on", func(c target) { w.home = c })
	sometimes(6, "deleted", func() { deleted(w) })
	maybe(3, "namesakes on", func(c target) { w.namesakes = list(c) })
	sometimes(4, "helm", func() { w.helm() })
	sometimes(8, "only a patch", func() { w.provider().Kind = "kubernetes"; w.has(awsAuth) })
	sometimes(3, "no objects", func() { w.has() })
	maybe(1, "context", func(c target) { w.context(c) })
	sometimes(4, "script", func() { w.and(route.Scripts, w.Kubectl) })
	switch random.IntN(7) {
	case 0:
		maybe(1, "host", func(c target) { w.host(c) })
	case 1:
		maybe(1, "variable", func(c target) { w.variable(c) })
	case 2:
		maybe(1, "lookup", func(c target) { w.lookup("data.aws_ssm_parameter.host", c) })
	case 3:
		maybe(1, "read before", func(was target) { maybe(1, "and now", func(now target) { w.reads(was, now) }) })
	}
	maybe(4, "manages", func(c target) { w.manages(c) })
	if len(w.Managed) == 0 {
		maybe(8, "declares", func(c target) { w.declares(c) })
	}
	if len(w.Stored) > 0 {
		maybe(3, "signs in as", func(c target) { w.signsIn(c.Account()) })
	}
	maybe(4, "pin", func(c target) { w.pins(c) })
	maybe(8, "also pin", func(c target) { w.pins(cluster.Distinct(append(w.Pins, c))...) })
	maybe(6, "limit", func(c target) { w.limits(c) })
	maybe(4, "remembers", func(c target) { w.remembers(c) })
	sometimes(4, "proved before", func() {
		if w.Remembered == nil && w.home.Known() {
			w.remembers(w.home, w.provider().Objects...)
		}
	})
	maybe(5, "protected", func(c target) { w.protected = list(c) })
	maybe(8, "down", func(c target) { w.down = list(c) })
	maybe(10, "destroyed", func(c target) { w.destroyed = list(c) })
	maybe(10, "move", func(c target) { w.run.Move = c })
	sometimes(4, "unguarded", func() { w.provider().Guarded = false })
	sometimes(3, "remote", func() { w.remote = true })
	sometimes(2, "recorded", func() { w.recorded = true })
	sometimes(10, "pulls fail", func() { failedPull(w) })
	return w, fmt.Sprintf("seed %d: %s", seed, strings.Join(steps, ", "))
}

var callers = []caller{gate, planGate, plugin, check, status}

// isPutOff reports whether a pass only leaves the matter to a later verdict. There are two of those: a plan
// at the gate leaves out a route with no objects, and a guarded route with none may be left to the plugin.
func isPutOff(by caller, r route.Route, pass verdict.Verdict) bool {
	return !r.HasObjects && (by.name == planGate.name && pass.Line == verdict.Unchecked || r.Guarded && pass.Line == verdict.Later)
}

// hadOtherFacts reports whether a refusal and a pass differ since one caller may not have a fact that the other has.
func hadOtherFacts(r route.Route, refuser caller, refused verdict.Verdict, passer caller, passed verdict.Verdict) bool {
	switch {
	case refused.Refusal.Reason == refusal.NoSuchHost:
		// Check does not ask DNS, a plan asks only to be sure of a refusal, and a host from the code may change before the request.
		return passer.name == check.name || passer.name == planGate.name || r.Choice == route.ByCode && refuser.name == plugin.name
	case refused.Refusal.Reason == refusal.Protected:
		return passer.name == planGate.name // it only reads
	case refuser.name == status.name && passed.Line == verdict.Objects && refused.Line > verdict.Stored:
		return true // status asks no cluster, so it has gone on down the table
	case refuser.name == gate.name && refused.Line == verdict.Objects && r.HasObjects && !r.Objects[0].HasIdentity():
		return true // only a preflight sees an object with no identity
	}
	// A data source is taken to find what it found last time by one who may not plan, or whose run is refused already.
	hasNoPlan := refuser.may&verdict.Preflight == 0 || !refused.IsFinal()
	return hasNoPlan && refused.Route.Tentative && !cluster.Same(refused.Route.Target, passed.Route.Target)
}

// No caller passes a route that another refuses, but for isPutOff and hadOtherFacts. Scripts are
// held to the provider's cluster, so they are compared only where the refuser passes that.
func TestCallersAgree(t *testing.T) {
	compared := 0
	for seed := range uint64(worlds) {
		w, story := generate(seed)
		verdicts := map[string]map[string]verdict.Verdict{}
		for _, by := range callers {
			verdicts[by.name] = w.judge(by)
		}
		for _, r := range w.Routes {
			for _, refuser := range callers {
				refused := verdicts[refuser.name][r.Name]
				checkRemedies(t, refused)
				if refused.Outcome != verdict.Refuse || r.Kind == route.Scripts && verdicts[refuser.name][w.provider().Name].Outcome != verdict.Allow {
					continue
				}
				compared++
				for _, passer := range callers {
					passed := verdicts[passer.name][r.Name]
					if passed.Outcome == verdict.Allow && !isPutOff(passer, r, passed) && !hadOtherFacts(r, refuser, refused, passer, passed) {
						t.Errorf("%s\n%s refuses %s, since %s\n%s passes it, since %s", story, refuser.name, r.Name, refused.Because, passer.name, passed.Because)
					}
				}
			}
		}
	}
	if compared < worlds {
		t.Errorf("only %d refusals were compared", compared)
	}
}

// What a caller refuses, it does not pass once it has lost one kind of fact, or all. There are two exceptions beside
// isPutOff. Where no cluster says anything of the objects, the table lets stored state say where they are. And DNS
// is not among the losses: when it fails, no endpoint counts as gone.
func TestLosingAFactLiftsNoRefusal(t *testing.T) {
	const all = verdict.State | verdict.Fate | verdict.Answer | verdict.Search | verdict.Account | verdict.Preflight
	losses := map[string]func(w *world){
		"the state":     failedPull,
		"EKS":           func(w *world) { w.lost |= verdict.Fate },
		"the way there": func(w *world) { w.lost |= verdict.Answer },
		"the search":    func(w *world) { w.lost |= verdict.Search },
		"the account":   func(w *world) { w.lost |= verdict.Account },
		"the plan":      func(w *world) { w.lost |= verdict.Preflight },
		"all answers":   func(w *world) { w.down = w.contexts },
		"everything":    func(w *world) { w.remote, w.lost = true, all },
	}
	for seed := range uint64(worlds) {
		w, story := generate(seed)
		by := callers[seed%uint64(len(callers))]
		before := w.judge(by)
		for loss, lose := range losses {
			poorer := *w
			after := poorer.with(lose).judge(by)
			for _, r := range w.Routes {
				refused, passed := before[r.Name], after[r.Name]
				byStoredState := refused.Line == verdict.Objects && passed.Line == verdict.Stored
				if refused.Outcome == verdict.Refuse && passed.Outcome == verdict.Allow && !isPutOff(by, r, passed) && !byStoredState {
					t.Errorf("%s\n%s refuses %s, since %s\nwithout %s it passes, since %s", story, by.name, r.Name, refused.Because, loss, passed.Because)
				}
			}
		}
	}
}
