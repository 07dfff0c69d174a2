package verdict

import (
	"errors"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"kguard/internal/cluster"
	"kguard/internal/refusal"
)

// A mix is a request for dev, with evidence drawn at random. Its methods say what the
// manual says of it, by comparing strings and with none of the code that judges.
type mix struct {
	facts
	req Request
}

var (
	mixTarget = eks("dev", "d2")
	mixStart  = time.Date(2026, 1, 1, 12, 0, 0, 0, time.UTC)
)

func pick[T any](r *rand.Rand, from ...T) T { return from[r.IntN(len(from))] }

func newMix(r *rand.Rand) mix {
	one := func(in int) bool { return r.IntN(in) == 0 }
	old, prod, foreign := eks("dev", "d1"), eks("prod", "p"), eks("dev", "f")
	foreign.ARN = strings.Replace(foreign.ARN, "1111", "9999", 1)
	some := func(in int, bare bool) (clusters []cluster.Cluster) {
		for ; one(in); in = 3 {
			c := pick(r, mixTarget, old, prod, foreign, cluster.Cluster{Server: "https://127.0.0.1:6443"})
			switch {
			case bare && c.ARN != "" && one(3):
				c.Server = ""
			case one(4):
				c = cluster.Cluster{Server: strings.ToUpper(c.Server)}
			}
			c.Source = pick(r, "a", "b")
			clusters = append(clusters, c)
		}
		return clusters
	}
	byName := func() (clusters []cluster.Cluster) {
		for one(4) {
			clusters = append(clusters, cluster.Cluster{Name: pick(r, "dev", "prod", ""), Source: pick(r, "a", "b")})
		}
		return clusters
	}

	m := mix{req: requestFor(mixTarget), facts: facts{
		named: some(8, true), notFound: one(12), eks: pick(r, cluster.Cluster{}, mixTarget, old, foreign),
		born:      pick(r, time.Time{}, mixStart.Add(-61*time.Second), mixStart.Add(-59*time.Second), mixStart.Add(time.Minute)),
		elsewhere: one(4), proof: pick(r, NoAnswer, Holds, Lacks), gone: one(4),
		declared: Declared{Creates: byName(), Reads: byName()},
		contexts: []Context{{Name: "dev", Cluster: mixTarget, Current: one(2)}, {Name: "prod", Cluster: prod}},
	}}
	m.req.Signs, m.req.Proxied, m.req.Provider = pick(r, "dev", "dev", "dev", "", "prod"), one(8), pick(r, "", "helm", "kubernetes")
	for one(2) {
		p := pick(r, Provider{}, Provider{Ambient: true}, Provider{Names: true}, Provider{Names: true, Cluster: pick(r, mixTarget, prod)})
		p.Type, p.User, p.Proxied = pick(r, "helm", "kubernetes"), pick(r, "", "x.y"), one(8)
		m.declared.Providers = append(m.declared.Providers, p)
	}
	if one(10) {
		return m
	}
	m.root = &RootFacts{
		Run: "now", Applying: one(2), Started: mixStart, NeedsPin: one(5), HasObjects: one(2),
		Pins: some(6, true), Managed: some(5, false), Read: some(3, false),
	}
	for i := range m.root.Pins {
		m.root.Pins[i].Source = "pins"
	}
	m.root.Provable = m.root.HasObjects && !one(4)
	if one(10) {
		m.root.Managed = list(prod, mixTarget)
		m.root.Managed[0].Source = "c"
	}
	for _, c := range some(3, false) {
		m.root.Remembered = append(m.root.Remembered, cluster.Memory{
			Cluster: c, Basis: pick(r, cluster.Proved, cluster.Declares, cluster.Succeeds, cluster.FirstUse), Run: pick(r, "now", "then", ""),
		})
	}
	if one(10) {
		m.root.Unreadable = errors.New("locked")
	}
	return m
}

func hasTarget(clusters []cluster.Cluster) bool {
	return slices.ContainsFunc(clusters, func(c cluster.Cluster) bool { return strings.EqualFold(c.Server, mixTarget.Server) })
}

// intent is the table of rules, with the clusters that pass as they are.
func (m mix) intent() (Rule, []cluster.Cluster) {
	switch {
	case len(m.named) > 0:
		return Named, m.named
	case m.root == nil:
		return None, nil
	case len(m.root.Pins)+len(m.root.Managed) > 0:
		return Managed, slices.Concat(m.root.Pins, m.root.Managed)
	case len(m.declared.Creates) > 0 && !m.root.HasObjects && m.root.Unreadable == nil:
		return Creates, nil
	}
	var remembered []cluster.Cluster
	for _, memory := range m.root.Remembered {
		remembered = append(remembered, memory.Cluster)
	}
	return AddOns, remembered
}

func (m mix) caller(so func(Provider) bool) bool {
	return slices.ContainsFunc(m.declared.Providers, func(p Provider) bool { return p.Type == m.req.Provider && so(p) })
}

func (m mix) bornInRun() bool {
	return m.root.Applying && !m.elsewhere && mixStart.Sub(m.born) < time.Minute &&
		slices.ContainsFunc(m.declared.Creates, func(c cluster.Cluster) bool { return c.Name != "prod" })
}

// byARN is whether EKS gives the target for one of these ARNs, or says nothing against one that has no endpoint.
func (m mix) byARN(clusters []cluster.Cluster) bool {
	return slices.ContainsFunc(clusters, func(c cluster.Cluster) bool {
		return c.ARN == mixTarget.ARN && (m.eks.Server == mixTarget.Server || c.Server == "" && m.eks.ARN != c.ARN)
	})
}

// standing says whether the target is certainly intended, and else why it certainly gets no token.
func (m mix) standing() (intended bool, exclusion string) {
	rule, clusters := m.intent()
	switch {
	case rule == None, hasTarget(clusters):
		return true, ""
	case rule != Named && m.root.Unreadable != nil:
		return false, "state is unreadable"
	case m.byARN(clusters), rule != Named && m.bornInRun():
		return m.req.Signs != "prod", ""
	case rule == AddOns:
		return m.addOnsStanding()
	}
	return false, map[Rule]string{Named: "not named", Managed: "not pinned or managed", Creates: "existed before the run"}[rule]
}

func (m mix) addOnsStanding() (intended bool, exclusion string) {
	thisRuns := slices.ContainsFunc(m.root.Remembered, func(memory cluster.Memory) bool {
		return memory.Run == "now" && (memory.Basis == cluster.FirstUse || memory.Basis == cluster.Declares)
	})
	outdated := slices.DeleteFunc(slices.Clone(m.root.Read), func(c cluster.Cluster) bool { return c.Server == mixTarget.Server })
	named := hasTarget(m.root.Read) || slices.ContainsFunc(m.declared.Providers, func(p Provider) bool { return p.Cluster.Server == mixTarget.Server })
	mayBeNamed := slices.ContainsFunc(m.declared.Reads, func(c cluster.Cluster) bool { return c.Name == "dev" }) ||
		m.caller(func(p Provider) bool { return p.Names })
	unknownValue := slices.ContainsFunc(m.declared.Reads, func(c cluster.Cluster) bool { return c.Name == "" }) ||
		m.caller(func(p Provider) bool { return !p.Ambient })
	switch {
	case m.byARN(outdated):
		return true, ""
	case thisRuns: // what this run has made or remembered does not bind its other clusters
		return false, ""
	case m.root.Provable && m.proof != Holds:
		return false, "not proved"
	case m.root.Provable, named:
		return true, ""
	case mayBeNamed:
		return false, ""
	case len(m.root.Remembered) > 0 && !m.gone:
		return false, "another is remembered"
	case len(m.root.Read)+len(m.declared.Reads) > 0 && !unknownValue:
		return false, "another is read"
	case m.root.NeedsPin:
		return false, "needs a pin"
	}
	return len(m.root.Read)+len(m.declared.Reads) == 0, ""
}

// otherFault names what refuses even an intended target.
func (m mix) otherFault() string {
	rule, clusters := m.intent()
	several := slices.ContainsFunc(clusters, func(c cluster.Cluster) bool {
		return c.ARN != "" && clusters[0].ARN != "" && c.ARN != clusters[0].ARN && (c.Source != clusters[0].Source || c.Source == "pins")
	})
	switch {
	case m.notFound && !m.req.Proxied && !m.caller(func(p Provider) bool { return p.Proxied }):
		return "not in DNS"
	case rule != None && m.req.Signs == "prod":
		return "signs for another"
	case rule == Managed && several && m.caller(func(p Provider) bool { return p.Ambient && p.User != "" }):
		return "ambiguous"
	}
	return ""
}

func TestNoMixOfEvidenceBreaksTheRules(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	seen := map[string]int{}
	for i := range 10_000 {
		m := newMix(random)
		v, err := Judge(m.req, m.facts)
		fail := func(what string) { t.Fatalf("mix %d: %s\n%+v\n%+v\n%+v", i, what, m, m.root, v.Refusal) }
		rule, _ := m.intent()
		intended, exclusion := m.standing()
		fault := m.otherFault()
		switch refused := v.Refusal != nil; {
		case err != nil || v.Undecided || v.Intent.Rule != rule:
			fail("no verdict by the right rule")
		case !refused && exclusion+fault != "":
			fail("a token in spite of: " + exclusion + " " + fault)
		case refused && v.Remember != nil:
			fail("a refused target is remembered")
		case refused && intended && (v.Refusal.Reason == refusal.WrongCluster || fault == "" && v.Refusal.Reason != refusal.AmbiguousTarget):
			fail("an intended target is refused")
		case intended && !refused:
			seen["passes"]++
		}
		seen[exclusion]++
		seen[fault]++
	}
	for _, what := range []string{
		"passes", "state is unreadable", "not named", "not pinned or managed", "existed before the run", "not proved",
		"another is remembered", "another is read", "needs a pin", "not in DNS", "signs for another", "ambiguous",
	} {
		if seen[what] < 10 {
			t.Errorf("only %d mixes of this kind: %s", seen[what], what)
		}
	}
}
