package verdict_test

import (
	"cmp"
	"errors"
	"slices"
	"strings"

	"kguard/internal/cluster"
	"kguard/internal/evidence"
	"kguard/internal/route"
	"kguard/internal/verdict"
)

const (
	ourAccount, otherAccount = "111122223333", "444455556666"
	dataSource, resource     = "data.aws_eks_cluster.this", "aws_eks_cluster.this"
)

var (
	dev, prod, hub = eks("dev", ourAccount, "A"), eks("prod", ourAccount, "B"), eks("hub", ourAccount, "C")
	// newDev has taken dev's place, and otherDev has its name in another account.
	newDev, otherDev = eks("dev", ourAccount, "D"), eks("dev", otherAccount, "E")

	configMap = route.Object{Address: "kubernetes_config_map.app", Path: "/api/v1/namespaces/default/configmaps/app", UID: "uid-1"}
	release   = route.Object{Address: "helm_release.app", Namespace: "default", Release: "app", FirstDeployed: 1}
	awsAuth   = route.Object{Address: "kubernetes_config_map_v1_data.aws_auth"}
)

func eks(name, account, id string) cluster.Cluster {
	return cluster.Cluster{
		Name: name, Region: "us-west-2", ARN: "arn:aws:eks:us-west-2:" + account + ":cluster/" + name,
		Server: "https://" + strings.Repeat(id, 32) + ".gr7.us-west-2.eks.amazonaws.com",
	}
}

func kind(port string) cluster.Cluster {
	return cluster.Cluster{Alias: "kind-dev", Server: "https://127.0.0.1:" + port}
}

// from returns a cluster as a block of the root has it.
func from(address string, c cluster.Cluster) cluster.Cluster {
	c.Source = address
	return c
}

// named returns what code alone says of a cluster.
func named(c cluster.Cluster) cluster.Cluster {
	return cluster.Cluster{Name: c.Name, Alias: c.Name, Region: c.Region, Source: c.Source}
}

func list(clusters ...cluster.Cluster) []cluster.Cluster { return clusters }

// A world is what is true, of which each caller finds out what it may.
type world struct {
	// Root is the root once its state has been read, and before any plan.
	verdict.Root
	run      verdict.Run
	limit    []cluster.Cluster
	contexts []cluster.Cluster
	// reaches is where a route goes if its code does not show that. With hidden set, no plan shows it either.
	reaches cluster.Cluster
	hidden  bool
	// strays is set if it goes there although its code shows another.
	strays bool
	// home has the objects of the state, and namesakes have others of their names.
	home      cluster.Cluster
	namesakes []cluster.Cluster
	// destroyed are not in DNS, and down do not answer.
	destroyed, down, protected []cluster.Cluster
	// account is where the aws provider signs in.
	account string
	// remote is set for a state that takes a pull, and recorded if an earlier run has read it.
	remote, recorded bool
	// deferred is a source that a plan leaves unknown.
	deferred string
	saved    *verdict.Plan
	// uses is what the run's own plan says.
	uses *verdict.Use
	// lost are the facts that nobody can get.
	lost verdict.Fact
}

// newWorld has a root whose provider follows the current context to dev, where its one object is.
func newWorld() *world {
	w := &world{contexts: list(dev, prod, hub), home: dev, account: ourAccount}
	w.Dir, w.Terraform, w.Workspace = "/root", "terraform", "default"
	w.Routes = []route.Route{{Name: "kubernetes", Key: "kubernetes", Kind: "kubernetes", User: configMap.Address, Guarded: true}}
	return w.has(configMap).context(dev)
}

func (w *world) provider() *route.Route {
	return &w.Routes[slices.IndexFunc(w.Routes, route.Route.IsProvider)]
}

func (w *world) has(objects ...route.Object) *world {
	r := w.provider()
	r.Objects, r.HasObjects, r.Addresses = objects, len(objects) > 0, nil
	for _, o := range objects {
		r.Addresses = append(r.Addresses, o.Address)
	}
	return w
}

func (w *world) helm() *world {
	r := w.provider()
	r.Name, r.Key, r.Kind = "helm", "helm", "helm"
	return w.has(release)
}

// context has the provider and kubectl follow the current context.
func (w *world) context(to cluster.Cluster) *world {
	r := w.provider()
	r.Target, r.Through, r.Choice, w.Kubectl = to, route.CurrentContext, route.Ambient, to
	return w
}

// host gives the provider a host that is written in the code.
func (w *world) host(to cluster.Cluster) *world {
	r := w.provider()
	r.Target, r.Through, r.Choice = cluster.Cluster{Server: to.Server}, route.OwnHost, route.ByCode
	return w
}

// variable gives it one that a variable has.
func (w *world) variable(to cluster.Cluster) *world {
	w.host(to).provider().Inputs = []route.Input{{Name: "var.env"}}
	return w
}

// lookup gives it one that a variable picks from a source of which kguard knows nothing.
func (w *world) lookup(source string, to cluster.Cluster) *world {
	r := w.variable(cluster.Cluster{}).provider()
	r.Sources, w.reaches = []route.Source{{Address: source}}, to
	return w
}

// reads gives it the host of a cluster's data source, which found was at the last apply.
func (w *world) reads(was, now cluster.Cluster) *world {
	r := w.lookup(dataSource, now).provider()
	r.Target, r.Previous, r.Tentative = from(dataSource, was), from(dataSource, was), true
	w.Reads, w.Stored = list(r.Previous), list(r.Previous)
	return w
}

// manages puts a cluster in the root's code and state.
func (w *world) manages(c cluster.Cluster) *world {
	c = from(resource, c)
	w.Declares, w.Managed, w.Stored = list(named(c)), list(c), append(w.Stored, c)
	return w
}

// declares puts one in its code only.
func (w *world) declares(c cluster.Cluster) *world {
	w.Declares = list(named(from(resource, c)))
	w.Creates = w.Declares
	return w
}

// creates also gives the provider its host.
func (w *world) creates(c cluster.Cluster) *world {
	r := w.declares(c).host(cluster.Cluster{}).provider()
	r.Target, r.Pending, r.Sources = w.Creates[0], resource, []route.Source{{Address: resource}}
	return w
}

func (w *world) pins(clusters ...cluster.Cluster) *world {
	w.Pins, w.OwnPins, w.ExactPin = clusters, true, len(clusters) == 1
	return w
}

func (w *world) limits(to cluster.Cluster) *world {
	w.limit = list(to)
	return w
}

// remembers has it recorded that a cluster has passed, and that it was found to have these objects.
func (w *world) remembers(c cluster.Cluster, objects ...route.Object) *world {
	m := cluster.Memory{Cluster: c, Basis: cluster.FirstUse, Run: "earlier"}
	for _, o := range objects {
		m.Basis, m.Holds = cluster.Proved, append(m.Holds, o.ID())
	}
	w.Remembered = append(w.Remembered, m)
	return w
}

// and adds a route that follows the current context, and has no objects.
func (w *world) and(kind string, to cluster.Cluster) *world {
	w.Routes = append(w.Routes, route.Route{Name: kind, Key: kind, Kind: kind, Target: to, Through: route.CurrentContext, Choice: route.Ambient, Guarded: true})
	return w
}

// signsIn adds the aws provider, which finds the cluster that state has.
func (w *world) signsIn(account string) *world {
	stored := w.Stored[0]
	w.account = account
	w.Routes = append(w.Routes, route.Route{
		Name: route.Account, Kind: route.Account, Address: "provider.aws", Through: route.SignedIn, Choice: route.ByCode,
		Seeks: []route.Sought{{Address: stored.Source, Named: named(stored), Stored: stored, Data: stored.Source == dataSource}},
	})
	return w
}

// savedOn has the run apply a plan that was made on a cluster.
func (w *world) savedOn(c cluster.Cluster) *world {
	r := w.provider()
	w.saved = &verdict.Plan{Kind: verdict.SavedPlan, Proofs: map[string]verdict.Proof{r.Name: w.look(c, r.Objects)}}
	return w
}

// with makes any other change.
func (w *world) with(change func(w *world)) *world {
	change(w)
	return w
}

// destination is where a route really goes.
func (w *world) destination(r route.Route) cluster.Cluster {
	if r.Tentative || r.Target.Server == "" && r.Pending == "" || w.strays {
		return w.reaches
	}
	return r.Target
}

func (w *world) look(at cluster.Cluster, objects []route.Object) (proof verdict.Proof) {
	isHome, hasNamesakes := cluster.Same(at, w.home), cluster.Has(w.namesakes, at)
	switch {
	case len(objects) == 0:
	case !at.Known() || cluster.Has(w.down, at) || cluster.Has(w.destroyed, at):
		proof.Err = errors.New("no answer")
	case isHome, hasNamesakes && !objects[0].HasIdentity():
		proof.Found = objects
	case hasNamesakes:
		proof.Others = objects
	default:
		proof.Gone = objects
	}
	return proof
}

// A caller has its own run, and its own facts to fetch, as in package evidence.
type caller struct {
	name  string
	may   verdict.Fact
	start func(run *verdict.Run)
}

var (
	gate     = caller{"gate", evidence.Writing, func(run *verdict.Run) { run.Preflights = true }}
	planGate = caller{"gate for a plan", evidence.Planning, func(run *verdict.Run) { run.Plans, run.Reads, run.Harmless = true, true, true }}
	plugin   = caller{"plugin", evidence.Asking, func(run *verdict.Run) { run.Started, run.Partial = true, false }}
	check    = caller{"check", evidence.Checking, func(run *verdict.Run) { run.Reads = true }}
	status   = caller{"status", evidence.AtRest, func(run *verdict.Run) { run.Reads = true }}
)

// judge returns a caller's verdict on each route. The plugin has one only for a route that asks for a token.
func (w *world) judge(by caller) map[string]verdict.Verdict {
	verdicts := map[string]verdict.Verdict{}
	if by.name != plugin.name {
		for _, v := range w.settle(by, verdict.JudgeRoutes) {
			verdicts[v.Route.Name] = v
		}
		return verdicts
	}
	for _, r := range w.Routes {
		request := verdict.Request{Target: cluster.Cluster{Server: w.destination(r).Server}, Kind: r.Kind, Signs: r.Signs}
		if r.Kind == route.Scripts {
			request.Kind = ""
		}
		if r.Guarded && request.Target.Known() {
			verdicts[r.Name] = w.settle(by, func(f *verdict.Facts) []verdict.Verdict {
				return []verdict.Verdict{verdict.JudgeRequest(f, request)}
			})[0]
		}
	}
	return verdicts
}

// settle stands for the loop of package evidence.
func (w *world) settle(by caller, judge func(*verdict.Facts) []verdict.Verdict) []verdict.Verdict {
	f := &verdict.Facts{Run: w.run, Limit: w.limit, LimitFrom: "KGUARD_CLUSTER", Protects: len(w.protected) > 0, Answers: verdict.NewAnswers()}
	by.start(&f.Run)
	f.Run.ID, f.Run.Preflights, f.Plan = "now", f.Run.Preflights && w.saved == nil, w.saved
	for _, c := range w.contexts {
		f.Contexts = append(f.Contexts, verdict.Context{Name: c.Label(), Cluster: c, Current: cluster.Same(c, w.Kubectl)})
	}
	switch {
	case !w.remote:
		f.Root = w.root(verdict.Fresh)
	case w.recorded && (by.may&verdict.State == 0 || f.Run.Plans):
		f.Root = w.root(verdict.AsLastRead)
	default:
		f.Root = w.root(verdict.Unread)
	}
	for tried := map[verdict.Key]bool{}; ; {
		verdicts, may := judge(f), by.may
		var needs []verdict.Need
		for _, v := range verdicts {
			if needs = append(needs, v.Needs...); v.IsFinal() {
				may &^= verdict.Preflight | verdict.OwnPlan
			}
		}
		needs = slices.DeleteFunc(needs, func(n verdict.Need) bool { return n.Fact&may == 0 || tried[n.Key()] })
		if len(needs) == 0 {
			return verdicts
		}
		need := slices.MinFunc(needs, func(a, b verdict.Need) int { return cmp.Compare(a.Fact, b.Fact) })
		tried[need.Key()] = true
		w.fetch(f, need)
	}
}

// root returns the root as it looks with a state of that age.
func (w *world) root(age verdict.StateAge) *verdict.Root {
	root := w.Root
	root.State, root.Routes = age, slices.Clone(root.Routes)
	if age != verdict.Fresh {
		root.StateErr = errors.New("the state has not been read")
	}
	if age != verdict.Unread {
		return &root
	}
	root.Managed, root.Stored, root.Reads, root.Creates = nil, nil, nil, root.Declares
	for i := range root.Routes {
		r := &root.Routes[i]
		r.HasObjects, r.Objects, r.Addresses, r.Previous, r.Seeks = false, nil, nil, cluster.Cluster{}, nil
		if !r.Tentative {
			continue
		}
		// Where the data source now finds another name, the code does not show it.
		if r.Target = named(r.Target); r.Target.Name != w.reaches.Name {
			r.Target = cluster.Cluster{Source: dataSource}
		}
		root.Reads = list(r.Target)
	}
	return &root
}

func (w *world) fetch(f *verdict.Facts, need verdict.Need) {
	key := need.Key()
	switch need.Fact &^ w.lost {
	case verdict.State:
		f.Root = w.root(verdict.Fresh)
	case verdict.DNS:
		f.NotInDNS[key] = cluster.Has(w.destroyed, need.Cluster)
	case verdict.Fate:
		if cluster.Has(w.destroyed, need.Cluster) {
			f.Fates[key] = cluster.Destroyed
		}
	case verdict.Protected:
		f.Protections[key] = verdict.Protection{Protected: cluster.Has(w.protected, need.Cluster)}
	case verdict.Answer:
		if f.Run.Started || cluster.Has(w.contexts, need.Cluster) {
			f.Proofs[key] = w.look(need.Cluster, need.Objects)
		}
	case verdict.Search:
		f.Searches[key] = verdict.Found{}
		if cluster.Has(w.contexts, w.home) && !cluster.Same(w.home, need.Cluster) {
			f.Searches[key] = verdict.Found{Cluster: w.home, Objects: w.look(w.home, need.Objects).Found}
		}
	case verdict.Account:
		f.Accounts[key] = verdict.SignedIn{Account: w.account}
	case verdict.Preflight:
		w.preflight(f)
	case verdict.OwnPlan:
		f.Use = w.uses
	}
	if need.Fact&w.lost == verdict.Preflight && f.Run.Preflights {
		f.Plan = &verdict.Plan{Err: errors.New("the preflight has failed")}
	}
}

// preflight names the targets and, for the gate, looks for the objects. Helm takes any failure for "gone".
func (w *world) preflight(f *verdict.Facts) {
	plan := &verdict.Plan{Proofs: map[string]verdict.Proof{}, Blanks: map[string]string{}, Deletes: map[string]bool{}}
	routes := slices.Clone(f.Root.Routes)
	for i, r := range routes {
		at := w.destination(r)
		proof := w.look(at, r.Objects)
		switch {
		case !f.Run.Preflights || !f.Use.Has(r):
		case proof.Err != nil && r.Kind != "helm":
			f.Plan = &verdict.Plan{Err: errors.New("the preflight has failed")}
			return
		case proof.Err != nil:
			proof = verdict.Proof{Gone: r.Objects}
		}
		plan.Proofs[r.Name], plan.Blanks[r.Name] = proof, w.deferred
		plan.Deletes[r.Name] = r.Renamed != ""
		if len(r.Sources) > 0 && r.Pending == "" && !w.hidden {
			routes[i].Target, routes[i].Tentative = from(r.Target.Source, at), false
		}
	}
	if f.Root.Routes = routes; f.Run.Preflights {
		f.Plan = plan
	}
}
