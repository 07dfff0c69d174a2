package verdict

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"kguard/internal/cluster"
	"kguard/internal/refusal"
	"kguard/internal/route"
)

// outside is what the network and the clusters answer.
type outside struct {
	Offline
	notFound, gone bool
	// eks is what EKS has under the target's name.
	eks  cluster.Cluster
	born time.Time
	// proof is the target's answer, and holder the cluster in which a search finds the objects.
	proof  Outcome
	holder cluster.Cluster
}

func (o outside) NotFound(string) bool                                  { return o.notFound }
func (o outside) Gone(cluster.Cluster) bool                             { return o.gone }
func (o outside) Namesake(cluster.Cluster) (cluster.Cluster, time.Time) { return o.eks, o.born }
func (o outside) Born(cluster.Cluster) time.Time                        { return o.born }

func (o outside) Prove(cluster.Cluster, []route.Object) Proof {
	if o.proof == Holds {
		return Proof{Outcome: Holds, Held: []string{uid}}
	}
	return Proof{Outcome: o.proof, Detail: "app"}
}

func (o outside) Search([]route.Object, []cluster.Cluster, cluster.Cluster) (cluster.Cluster, []string) {
	if !o.holder.Known() {
		return o.holder, nil
	}
	return o.holder, []string{uid}
}

const uid = "5f0c"

func eks(name, id string) cluster.Cluster {
	c, _ := cluster.FromARN("arn:aws:eks:us-west-2:111122223333:cluster/" + name)
	c.Server, c.Source = "https://"+id+".gr7.us-west-2.eks.amazonaws.com", "aws_eks_cluster."+name
	return c
}

func list(clusters ...cluster.Cluster) []cluster.Cluster { return clusters }

var (
	dev, oldDev, prod = eks("dev", "d2"), eks("dev", "d1"), eks("prod", "p1")
	start             = time.Date(2026, 1, 1, 12, 0, 0, 0, time.UTC)

	ambient = route.Route{Name: "kubernetes", Kind: "kubernetes", User: "kubernetes_namespace.a", Through: route.CurrentContext, Choice: route.Ambient}
	named   = route.Route{Name: "kubernetes.hub", Kind: "kubernetes", User: "kubernetes_secret.a", Through: route.OwnHost, Choice: route.ByCode}
	script  = route.Route{Name: route.Scripts, Kind: route.Scripts, Choice: route.Ambient}
)

func holding(r route.Route, led cluster.Cluster) route.Route {
	r.HasObjects, r.Objects, r.Led = true, []route.Object{{UID: uid}}, led
	return r
}

func to(r route.Route, target cluster.Cluster) route.Route {
	r.Target = target
	return r
}

func remembers(c cluster.Cluster, basis cluster.Basis, holds ...string) []cluster.Memory {
	return []cluster.Memory{{Cluster: c, Basis: basis, Run: "earlier", Holds: holds}}
}

// A row is a route to dev, the evidence, and what the table makes of them.
type row struct {
	route  route.Route
	others []route.Route
	named  []cluster.Cluster
	root   RootFacts
	outside
	signs string

	line     Line
	refused  refusal.Reason
	remember cluster.Basis
}

func (r row) judge() Verdict {
	judged := ambient
	if r.route.Name != "" {
		judged = r.route
	}
	judged.Target, judged.Signs = cluster.Cluster{Server: dev.Server}, cmp.Or(r.signs, "dev")
	root := r.root
	root.Routes = func() []route.Route { return append([]route.Route{judged}, r.others...) }
	root.BackendAtInit = func() bool { return false }
	root.Terraform = func(...string) string { return "terraform" }
	root.Stored, root.Started, root.Run = slices.Concat(root.Stored, root.Managed), start, cmp.Or(root.Run, "this")
	if root.ManagedElsewhere == nil {
		root.ManagedElsewhere = func(cluster.Cluster) bool { return false }
	}
	return Case{Named: r.named, NamedBy: "KGUARD_CLUSTER", Root: &root, Contexts: func() []Context { return nil }, Network: r.outside, Clusters: r.outside}.Judge(judged)
}

func expect(t *testing.T, rows map[string]row) {
	t.Helper()
	for name, r := range rows {
		v := r.judge()
		var reason refusal.Reason
		var basis cluster.Basis
		if v.Refusal != nil {
			reason = v.Refusal.Reason
		}
		if len(v.Remember) > 0 {
			basis = v.Remember[0].Basis
		}
		if v.Line != r.line || reason != r.refused || basis != r.remember {
			t.Errorf("%s: line %d, refusal %q, remembered %q (%s); want %d, %q, %q", name, v.Line, reason, basis, v.Because, r.line, r.refused, r.remember)
		}
	}
}

const wrong = refusal.WrongCluster

var nowhereKnown cluster.Cluster

func TestHintAndPins(t *testing.T) {
	bareARN, _ := cluster.FromARN(dev.ARN)
	expect(t, map[string]row{
		"hint beats state":             {named: list(dev), root: RootFacts{Managed: list(prod)}, line: Hint},
		"hint refuses all else":        {named: list(prod), root: RootFacts{Managed: list(dev)}, line: Hint, refused: wrong},
		"exact pin moves a stack":      {route: holding(ambient, prod), root: RootFacts{Pins: list(dev), ExactPin: true}, line: Pins},
		"neither pinned nor managed":   {root: RootFacts{Pins: list(prod), Remembered: remembers(dev, cluster.Proved)}, line: Pins, refused: wrong},
		"managed beside a pin":         {root: RootFacts{Pins: list(prod), ExactPin: true, Managed: list(dev)}, line: Managed},
		"wider pin replaces no proof":  {route: holding(named, prod), root: RootFacts{Pins: list(dev, prod)}, line: Objects, refused: wrong},
		"wider pin, named":             {route: named, root: RootFacts{Pins: list(dev, prod)}, line: Reads, remember: cluster.Declares},
		"wider pin, nothing to choose": {root: RootFacts{Pins: list(dev, prod), OwnPins: true}, line: Pins, refused: refusal.AmbiguousTarget},
		"bare ARN, EKS silent":         {root: RootFacts{Pins: list(bareARN), ExactPin: true}, line: Pins},
		"bare ARN is elsewhere":        {root: RootFacts{Pins: list(bareARN), ExactPin: true}, outside: outside{eks: oldDev}, line: Pins, refused: wrong},
	})
	if v := (row{named: list(dev), root: RootFacts{Managed: list(prod)}}).judge(); v.Overruled == nil {
		t.Error("a hint overruled the state in silence")
	}
	if v := (row{named: list(dev), root: RootFacts{Managed: list(dev)}}).judge(); v.Overruled != nil {
		t.Errorf("a hint that agrees is said to overrule: %s", v.Overruled.Summary)
	}
}

func TestObjects(t *testing.T) {
	unplaced := holding(ambient, nowhereKnown)
	unprovable := ambient
	unprovable.HasObjects = true
	expect(t, map[string]row{
		"has them":               {route: unplaced, root: RootFacts{Reads: list(prod)}, outside: outside{proof: Holds}, line: Objects, remember: cluster.Proved},
		"lacks them":             {route: unplaced, outside: outside{proof: Lacks}, line: Objects, refused: wrong},
		"was found to have them": {route: unplaced, root: RootFacts{Remembered: remembers(dev, cluster.Proved, uid)}, outside: outside{proof: NoAnswer}, line: Objects},
		"moved by a colleague": {
			route: unplaced, root: RootFacts{Remembered: remembers(dev, cluster.Proved, "earlier")}, outside: outside{proof: Lacks, holder: prod},
			line: Objects, refused: wrong, remember: cluster.Proved,
		},
		"deleted by hand": {
			route: unplaced, root: RootFacts{Reads: list(dev), Stored: list(dev)}, outside: outside{proof: Lacks}, line: Reads, remember: cluster.Declares,
		},
		"no credential, led here":      {route: holding(named, dev), line: Objects},
		"no credential, led elsewhere": {route: holding(named, prod), line: Objects, refused: wrong},
		"no answer, read":              {route: unplaced, root: RootFacts{Reads: list(dev)}, outside: outside{proof: NoAnswer}, line: Reads, remember: cluster.Declares},
		"no answer is no first use":    {route: unplaced, outside: outside{proof: NoAnswer}, line: FirstUse, refused: refusal.UnknownTarget},
		"unprovable switch off nothing": {
			route: unprovable, root: RootFacts{Creates: list(cluster.Cluster{Name: "new"})}, line: Managed, refused: refusal.NotCreatedYet,
		},
	})
}

func TestManaged(t *testing.T) {
	creates := func(name string) RootFacts {
		return RootFacts{Applying: true, Creates: list(cluster.Cluster{Name: name})}
	}
	planning, sibling := creates(""), creates("")
	planning.Applying, sibling.ManagedElsewhere = false, func(cluster.Cluster) bool { return true }
	const notYet = refusal.NotCreatedYet
	expect(t, map[string]row{
		"its own":                  {root: RootFacts{Managed: list(dev)}, line: Managed},
		"another":                  {root: RootFacts{Managed: list(prod), Reads: list(dev)}, line: Managed, refused: wrong},
		"one of two, unnamed":      {root: RootFacts{Managed: list(prod, dev)}, line: Managed, refused: refusal.AmbiguousTarget},
		"one of two, named":        {route: named, root: RootFacts{Managed: list(prod, dev)}, line: Managed},
		"hub that it reads":        {route: named, root: RootFacts{Managed: list(prod), Reads: list(dev)}, line: Managed},
		"hub beside a route home":  {route: named, others: []route.Route{to(ambient, prod)}, root: RootFacts{Managed: list(prod)}, line: Managed},
		"only route names another": {route: named, root: RootFacts{Managed: list(prod)}, line: Managed, refused: wrong},
		"re-created":               {root: RootFacts{Managed: list(oldDev)}, outside: outside{eks: dev}, line: Managed},
		"namesake, other account":  {root: RootFacts{Managed: list(oldDev)}, outside: outside{eks: cluster.Cluster{Server: dev.Server, ARN: "other"}}, line: Managed, refused: wrong},
		"namesake, EKS silent":     {root: RootFacts{Managed: list(oldDev)}, line: Managed, refused: wrong},
		"older than the run":       {root: creates("dev"), outside: outside{born: start.Add(-61 * time.Second)}, line: Managed, refused: notYet},
		"born within the skew":     {root: creates("dev"), outside: outside{born: start.Add(-59 * time.Second)}, line: Managed},
		"born, random name":        {root: creates(""), outside: outside{born: start}, line: Managed},
		"born, but this is a plan": {root: planning, outside: outside{born: start}, line: Managed, refused: notYet},
		"sibling by name":          {root: creates("new"), outside: outside{born: start}, line: Managed, refused: notYet},
		"sibling by state":         {root: sibling, outside: outside{born: start}, line: Managed, refused: notYet},
	})
}

func TestReadsMemoryAndFirstUse(t *testing.T) {
	reads := func(c cluster.Cluster) RootFacts { return RootFacts{Reads: list(c)} }
	usedProd := remembers(prod, cluster.FirstUse)
	expect(t, map[string]row{
		"read by name":           {root: reads(cluster.Cluster{Name: "dev"}), line: Reads, remember: cluster.Declares},
		"reads another":          {root: reads(prod), line: Reads, refused: wrong},
		"reads another cloud's":  {root: reads(cluster.Cluster{Cloud: "gke"}), line: Reads, refused: wrong},
		"reads who knows what":   {root: reads(cluster.Cluster{Cloud: cluster.EKS}), line: FirstUse, remember: cluster.FirstUse},
		"the route names it":     {route: named, root: reads(prod), line: Reads, remember: cluster.Declares},
		"a read beats memory":    {root: RootFacts{Reads: list(prod), Remembered: remembers(dev, cluster.FirstUse)}, line: Reads, refused: wrong},
		"remembered":             {root: RootFacts{Remembered: remembers(dev, cluster.FirstUse)}, line: Memory},
		"remembers another":      {root: RootFacts{Remembered: usedProd}, line: Memory, refused: wrong},
		"first run's next":       {root: RootFacts{Run: "earlier", Remembered: usedProd}, line: FirstUse, remember: cluster.FirstUse},
		"memory of one gone":     {root: RootFacts{Remembered: usedProd}, outside: outside{gone: true}, line: FirstUse, remember: cluster.FirstUse},
		"remembered, re-created": {root: RootFacts{Remembered: remembers(oldDev, cluster.FirstUse)}, outside: outside{eks: dev}, line: Memory, remember: cluster.Succeeds},
		"first use":              {line: FirstUse, remember: cluster.FirstUse},
		"pin demanded":           {root: RootFacts{NeedsPin: true}, line: FirstUse, refused: refusal.UnknownTarget},
	})
}

func TestScripts(t *testing.T) {
	expect(t, map[string]row{
		"where a provider goes":    {route: script, others: []route.Route{to(named, dev)}, line: Reads, remember: cluster.Declares},
		"where no provider goes":   {route: script, others: []route.Route{to(named, prod)}, line: Reads, refused: wrong},
		"away from the objects":    {route: script, others: []route.Route{holding(ambient, nowhereKnown)}, outside: outside{proof: Lacks}, line: Objects, refused: wrong},
		"one of two managed":       {route: script, root: RootFacts{Managed: list(prod, dev)}, line: Managed},
		"what it reads":            {route: script, root: RootFacts{Managed: list(prod), Reads: list(dev)}, line: Reads, remember: cluster.Declares},
		"a root with nothing else": {route: script, line: FirstUse, remember: cluster.FirstUse},
	})
}

func TestFaultsAroundTheTable(t *testing.T) {
	locked := errors.New("locked")
	proxied := ambient
	proxied.Proxied = true
	expect(t, map[string]row{
		"dead":                       {root: RootFacts{Managed: list(dev), Unreadable: locked}, outside: outside{notFound: true}, line: Alive, refused: refusal.NoSuchHost},
		"not resolved by the client": {route: proxied, root: RootFacts{Managed: list(dev)}, outside: outside{notFound: true}, line: Managed},
		"signs for another":          {root: RootFacts{Managed: list(dev)}, signs: "prod", line: Managed, refused: refusal.WrongCredentials},
		"wrong cluster comes first":  {root: RootFacts{Managed: list(prod)}, signs: "x", line: Managed, refused: wrong},
		"unreadable, was intended":   {root: RootFacts{Managed: list(dev), Unreadable: locked}, line: Managed},
		"unreadable, was not":        {root: RootFacts{Managed: list(prod), Unreadable: locked}, line: Managed, refused: refusal.UnknownTarget},
		"unreadable is no first use": {root: RootFacts{Unreadable: locked}, line: FirstUse, refused: refusal.UnknownTarget},
	})
}

func TestProtectionTakesBetterEvidenceThanFirstUse(t *testing.T) {
	for name, c := range map[string]struct {
		root   RootFacts
		barred bool
	}{
		"manages it":           {root: RootFacts{ForRun: true, Managed: list(dev)}},
		"one pinned cluster":   {root: RootFacts{ForRun: true, Pins: list(dev)}},
		"any of two pinned":    {root: RootFacts{ForRun: true, Pins: list(dev, prod)}, barred: true},
		"first use":            {root: RootFacts{ForRun: true}, barred: true},
		"earlier first use":    {root: RootFacts{ForRun: true, Remembered: remembers(dev, cluster.FirstUse)}, barred: true},
		"a person in its root": {root: RootFacts{Managed: list(dev)}, barred: true},
	} {
		c.root.Routes, c.root.BackendAtInit = func() []route.Route { return nil }, func() bool { return false }
		v := Case{
			Root: &c.root, Contexts: func() []Context { return nil }, Network: Offline{}, Clusters: NoCredential{},
			Protection: func(cluster.Cluster) Protection { return Protection{Protected: true} }, Harmless: func() bool { return false },
		}.Judge(to(ambient, dev))
		if barred := v.Refusal != nil; barred != c.barred || barred && (v.Refusal.Reason != refusal.Protected || len(v.Remember) > 0) {
			t.Errorf("%s: refusal %v, remembered %v", name, v.Refusal, v.Remember)
		}
	}
}

func TestPinsDecideOnARunnerThatKnowsLittle(t *testing.T) {
	pin, _ := cluster.FromARN(dev.ARN)
	foresee := func(target cluster.Cluster, root RootFacts, network Network) Verdict {
		r := to(named, target)
		root.Pins, root.ExactPin, root.Routes = list(pin), true, func() []route.Route { return []route.Route{r} }
		root.BackendAtInit = func() bool { return false }
		return Case{Root: &root, Contexts: func() []Context { return nil }, Network: network, Clusters: NoCredential{}}.Foresee(r)
	}
	unread := errors.New("not pulled")
	for name, c := range map[string]struct {
		Verdict
		refused, undecided bool
	}{
		"its endpoint":              {Verdict: foresee(cluster.Cluster{Server: dev.Server}, RootFacts{}, outside{eks: dev})},
		"another endpoint":          {Verdict: foresee(cluster.Cluster{Server: prod.Server}, RootFacts{}, outside{eks: dev}), refused: true},
		"EKS is silent":             {Verdict: foresee(cluster.Cluster{Server: prod.Server}, RootFacts{}, Offline{}), undecided: true},
		"state unread":              {Verdict: foresee(cluster.Cluster{Name: "prod"}, RootFacts{Unread: unread}, Offline{}), refused: true},
		"state unread, may be ours": {Verdict: foresee(cluster.Cluster{Name: "prod"}, RootFacts{Unread: unread, Creates: list(cluster.Cluster{})}, Offline{}), undecided: true},
	} {
		if (c.Refusal != nil) != c.refused || c.Undecided != c.undecided {
			t.Errorf("%s: refusal %v, undecided %t: %s", name, c.Refusal, c.Undecided, c.Because)
		}
	}
}

func TestSwitchIsOfferedOnlyWhereItWouldWork(t *testing.T) {
	for _, current := range []bool{true, false} {
		v := Case{
			Root: &RootFacts{Managed: list(dev), Routes: func() []route.Route { return nil }, BackendAtInit: func() bool { return false }},
			Contexts: func() []Context {
				return []Context{{Name: "dev", Cluster: dev, Current: !current}, {Name: "prod", Cluster: prod, Current: current}}
			},
			Network: Offline{}, Clusters: NoCredential{},
		}.Request(Request{Target: cluster.Cluster{Server: prod.Server}})
		if got := slices.ContainsFunc(v.Refusal.Remedies, func(r refusal.Remedy) bool { return r.Command == "kguard use" }); got != current {
			t.Errorf("prod current = %v: remedies %+v", current, v.Refusal.Remedies)
		}
	}
}

func TestARefusalNamesOnlyAFewOfManyClusters(t *testing.T) {
	var managed []cluster.Cluster
	for i := range 100 {
		managed = append(managed, eks(fmt.Sprint("fleet", i), fmt.Sprint("f", i)))
	}
	judge := func(target cluster.Cluster) Verdict {
		return Case{
			Root: &RootFacts{Managed: append(managed, dev), Routes: func() []route.Route { return nil }, BackendAtInit: func() bool { return false }},
			Contexts: func() []Context {
				return []Context{{Name: "dev", Cluster: dev}, {Name: "prod", Cluster: prod, Current: true}}
			},
			Network: Offline{}, Clusters: NoCredential{},
		}.Judge(to(script, target))
	}
	r := judge(prod).Refusal
	if r == nil || len(r.Intended) != namedAtMost || len(r.Remedies) > namedAtMost+1 || !strings.HasSuffix(r.Summary, "fleet6 and 93 more") {
		t.Fatalf("refusal %+v", r)
	}
	if r.Intended[0].Name != "dev" || r.Remedies[0].Command != "kguard use dev" {
		t.Errorf("the cluster that has a context does not come first: %+v", r)
	}
	if v := judge(managed[99]); v.Refusal != nil {
		t.Errorf("a cluster that a refusal leaves out is refused: %+v", v.Refusal)
	}
}
