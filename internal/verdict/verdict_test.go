package verdict

import (
	"errors"
	"slices"
	"testing"
	"time"

	"kguard/internal/cluster"
	"kguard/internal/refusal"
)

// facts is evidence that is all known beforehand.
type facts struct {
	named     []cluster.Cluster
	root      *RootFacts
	declared  Declared
	contexts  []Context
	notFound  bool
	eks       cluster.Cluster
	born      time.Time
	elsewhere bool
	proof     Outcome
	gone      bool
}

func (f facts) Named() ([]cluster.Cluster, error)                { return f.named, nil }
func (f facts) Root() (*RootFacts, error)                        { return f.root, nil }
func (f facts) Declared() (Declared, error)                      { return f.declared, nil }
func (f facts) Contexts() []Context                              { return f.contexts }
func (f facts) NotFound(string) bool                             { return f.notFound }
func (f facts) Namesake(cluster.Cluster) (cluster.Cluster, bool) { return f.eks, f.eks.ARN != "" }
func (f facts) Born(cluster.Cluster) time.Time                   { return f.born }
func (f facts) ManagedElsewhere(cluster.Cluster) bool            { return f.elsewhere }
func (f facts) Prove(cluster.Cluster) Proof                      { return Proof{Outcome: f.proof, Detail: "x"} }
func (facts) Fate(cluster.Cluster) cluster.Fate                  { return cluster.FateUnknown }
func (f facts) Gone(cluster.Cluster) bool                        { return f.gone }

func eks(name, id string) cluster.Cluster {
	c, _ := cluster.FromARN("arn:aws:eks:us-west-2:111122223333:cluster/" + name)
	c.Server = "https://" + id + ".gr7.us-west-2.eks.amazonaws.com"
	return c
}

func requestFor(c cluster.Cluster) Request {
	return Request{Target: cluster.Cluster{Server: c.Server}, Signs: c.Name}
}

func list(clusters ...cluster.Cluster) []cluster.Cluster { return clusters }

func TestRules(t *testing.T) {
	dev, oldDev, prod := eks("dev", "d2"), eks("dev", "d1"), eks("prod", "p1")
	bareARN, _ := cluster.FromARN(dev.ARN)
	start := time.Date(2026, 1, 1, 12, 0, 0, 0, time.UTC)
	applying := &RootFacts{Applying: true, Started: start}
	creates := func(name string) Declared { return Declared{Creates: list(cluster.Cluster{Name: name})} }
	reads := func(name string) Declared { return Declared{Reads: list(cluster.Cluster{Name: name, Source: "data"})} }
	remembers := func(c cluster.Cluster, basis cluster.Basis, run string) []cluster.Memory {
		return []cluster.Memory{{Cluster: c, Basis: basis, Run: run}}
	}
	unreadable := errors.New("locked")

	// Every request is for dev.
	for name, tc := range map[string]struct {
		facts
		signs, provider string
		want            refusal.Reason
		remember        cluster.Basis
	}{
		"no intent":                    {},
		"no intent, dead":              {facts: facts{notFound: true}, want: refusal.NoSuchHost},
		"dead beats unreadable":        {facts: facts{notFound: true, root: &RootFacts{Unreadable: unreadable}}, want: refusal.NoSuchHost},
		"dead behind provider's proxy": {facts: facts{notFound: true, declared: Declared{Providers: []Provider{{Type: "helm", Proxied: true}}}}, provider: "helm"},
		"hint beats state":             {facts: facts{named: list(prod), root: &RootFacts{Managed: list(dev)}}, want: refusal.WrongCluster},
		"managed":                      {facts: facts{root: &RootFacts{Managed: list(prod, dev)}}},
		"pinned beside managed":        {facts: facts{root: &RootFacts{Managed: list(prod), Pins: list(dev)}}},
		"pins replace memory":          {facts: facts{root: &RootFacts{Pins: list(prod), Remembered: remembers(dev, cluster.Proved, "")}}, want: refusal.WrongCluster},
		"signs for another":            {facts: facts{root: &RootFacts{Managed: list(dev)}}, signs: "prod", want: refusal.WrongCredentials},
		"wrong cluster comes first":    {facts: facts{root: &RootFacts{Managed: list(prod)}, contexts: []Context{{Cluster: dev}}}, signs: "x", want: refusal.WrongCluster},
		"unreadable, was intended":     {facts: facts{root: &RootFacts{Managed: list(dev), Unreadable: unreadable}}},
		"unreadable, was not":          {facts: facts{root: &RootFacts{Managed: list(prod), Unreadable: unreadable}}, want: refusal.UnknownTarget},
		"unreadable is no first use":   {facts: facts{root: &RootFacts{Unreadable: unreadable}}, want: refusal.UnknownTarget},

		"re-created":               {facts: facts{root: &RootFacts{Managed: list(oldDev)}, eks: dev}},
		"namesake, other account":  {facts: facts{root: &RootFacts{Managed: list(oldDev)}, eks: cluster.Cluster{Server: dev.Server, ARN: "other"}}, want: refusal.WrongCluster},
		"bare ARN, EKS silent":     {facts: facts{root: &RootFacts{Pins: list(bareARN)}}},
		"bare ARN is elsewhere":    {facts: facts{root: &RootFacts{Pins: list(bareARN)}, eks: oldDev}, want: refusal.WrongCluster},
		"namesake, EKS silent":     {facts: facts{root: &RootFacts{Managed: list(oldDev)}}, want: refusal.WrongCluster},
		"not created yet":          {facts: facts{root: applying, declared: creates("dev"), born: start.Add(-61 * time.Second)}, want: refusal.NotCreatedYet},
		"born within the skew":     {facts: facts{root: applying, declared: creates("dev"), born: start.Add(-59 * time.Second)}},
		"born, random name":        {facts: facts{root: applying, declared: creates(""), born: start}},
		"born, but this is a plan": {facts: facts{root: &RootFacts{Started: start}, declared: creates(""), born: start}, want: refusal.NotCreatedYet},
		"sibling by name":          {facts: facts{root: applying, declared: creates("new"), born: start}, want: refusal.NotCreatedYet},
		"sibling by state":         {facts: facts{root: applying, declared: creates(""), born: start, elsewhere: true}, want: refusal.NotCreatedYet},
		"creates, but has objects": {facts: facts{root: &RootFacts{HasObjects: true, Provable: true}, declared: creates("new"), proof: Holds}, remember: cluster.Proved},

		"remembered":            {facts: facts{root: &RootFacts{Provable: true, Remembered: remembers(dev, cluster.Proved, "")}, proof: Lacks}},
		"proof lacks":           {facts: facts{root: &RootFacts{Provable: true}, proof: Lacks}, want: refusal.WrongCluster},
		"proof has no answer":   {facts: facts{root: &RootFacts{Provable: true}}, want: refusal.UnknownTarget},
		"built elsewhere, read": {facts: facts{root: &RootFacts{Provable: true, Read: list(dev)}, eks: dev, proof: Lacks}, want: refusal.WrongCluster},
		"stale data source":     {facts: facts{root: &RootFacts{Provable: true, Read: list(oldDev)}, eks: dev, proof: Lacks}, remember: cluster.Succeeds},
		"read by name":          {facts: facts{root: &RootFacts{}, declared: reads("dev")}, remember: cluster.Declares},
		"state knows better":    {facts: facts{root: &RootFacts{Read: list(oldDev)}, declared: reads("dev")}, want: refusal.WrongCluster},
		"reads another":         {facts: facts{root: &RootFacts{}, declared: reads("prod")}, want: refusal.WrongCluster},
		"reads who knows what":  {facts: facts{root: &RootFacts{}, declared: reads("")}, remember: cluster.FirstUse},
		"provider chooses": {
			facts:    facts{root: &RootFacts{Read: list(prod)}, declared: Declared{Providers: []Provider{{Type: "helm", Names: true}}}},
			provider: "helm", remember: cluster.Declares,
		},
		"another provider chooses": {
			facts:    facts{root: &RootFacts{Read: list(prod)}, declared: Declared{Providers: []Provider{{Type: "helm", Names: true}, {Type: "kubernetes", Ambient: true}}}},
			provider: "kubernetes", want: refusal.WrongCluster,
		},
		"provider may choose": {
			facts:    facts{root: &RootFacts{Read: list(prod)}, declared: Declared{Providers: []Provider{{Type: "helm"}}}},
			provider: "helm", remember: cluster.FirstUse,
		},
		"a maybe does not beat memory": {
			facts:    facts{root: &RootFacts{Remembered: remembers(prod, cluster.Proved, "")}, declared: Declared{Providers: []Provider{{Type: "helm"}}}},
			provider: "helm", want: refusal.WrongCluster,
		},
		"first use":                {facts: facts{root: &RootFacts{}}, remember: cluster.FirstUse},
		"first use, pin demanded":  {facts: facts{root: &RootFacts{NeedsPin: true}}, want: refusal.UnknownTarget},
		"first run's next cluster": {facts: facts{root: &RootFacts{Run: "1", Provable: true, Remembered: remembers(prod, cluster.FirstUse, "1")}, proof: Lacks}, remember: cluster.FirstUse},
		"second run":               {facts: facts{root: &RootFacts{Run: "2", Remembered: remembers(prod, cluster.FirstUse, "1")}}, want: refusal.WrongCluster},
		"memory of one gone":       {facts: facts{root: &RootFacts{Run: "2", Remembered: remembers(prod, cluster.FirstUse, "1")}, gone: true}, remember: cluster.FirstUse},
	} {
		req := requestFor(dev)
		req.Provider = tc.provider
		if tc.signs != "" {
			req.Signs = tc.signs
		}
		v, err := Judge(req, tc.facts)
		var reason refusal.Reason
		var basis cluster.Basis
		if v.Refusal != nil {
			reason = v.Refusal.Reason
		}
		if v.Remember != nil {
			basis = v.Remember.Basis
		}
		if err != nil || reason != tc.want || basis != tc.remember {
			t.Errorf("%s: refusal %q, remembered %q, error %v; want %q, %q", name, reason, basis, err, tc.want, tc.remember)
		}
	}
}

func TestSwitchIsOfferedOnlyWhereItWouldWork(t *testing.T) {
	dev, prod := eks("dev", "d"), eks("prod", "p")
	for current, want := range map[bool]bool{true: true, false: false} {
		v, _ := Judge(requestFor(prod), facts{
			root:     &RootFacts{Managed: list(dev)},
			contexts: []Context{{Name: "dev", Cluster: dev, Current: !current}, {Name: "prod", Cluster: prod, Current: current}},
		})
		if got := slices.ContainsFunc(v.Refusal.Remedies, func(r refusal.Remedy) bool { return r.Command == "kguard use" }); got != want {
			t.Errorf("prod current = %v: remedies %+v", current, v.Refusal.Remedies)
		}
	}
}
