package verdict_test

import (
	"fmt"
	"regexp"
	"strings"
	"testing"

	"kguard/internal/cluster"
	"kguard/internal/refusal"
	"kguard/internal/route"
	"kguard/internal/verdict"
)

// What becomes of a run, beside a refusal's reason.
const allowed, unknown refusal.Reason = "allowed", "unknown"

const wrong = refusal.WrongCluster

// expect checks a run's outcome, which is that of its worst route, and returns the verdict that decides it.
func expect(t *testing.T, w *world, by caller, want refusal.Reason) (worst verdict.Verdict) {
	t.Helper()
	verdicts := w.judge(by)
	rank := map[verdict.Outcome]int{verdict.Allow: 1, verdict.Unknown: 2, verdict.Refuse: 3}
	for _, r := range w.Routes {
		v, judged := verdicts[r.Name]
		if checkRemedies(t, v); judged && (worst.Because == "" || rank[v.Outcome] > rank[worst.Outcome]) {
			worst = v
		}
	}
	got := refusal.Reason(worst.Outcome.String())
	if worst.Outcome == verdict.Refuse {
		got = worst.Refusal.Reason
	}
	if got != want || worst.Because == "" {
		t.Errorf("%s: got %s, since %s; want %s", by.name, got, worst.Because, want)
	}
	return worst
}

var overrules = regexp.MustCompile(`--move|unlock|kguard pin|\bpin (it|this|the)|KGUARD_MODE`)

// checkRemedies holds a refusal to what a script may be told to run.
func checkRemedies(t *testing.T, v verdict.Verdict) {
	t.Helper()
	if v.Refusal == nil {
		return
	}
	// It may speak of a move that it was given.
	if text := strings.Replace(v.Refusal.Summary, "--move names", "", 1) + "\n" + v.Refusal.Details(); overrules.MatchString(text) || len(v.Refusal.Remedies) > 2 {
		t.Errorf("want at most two remedies, and none that overrules the guard:\n%s", text)
	}
}

// Each mistake sends dev's state to prod. Its twin is the same run, sent to dev.
func TestMistakesAndTheirTwins(t *testing.T) {
	type target = cluster.Cluster
	for _, c := range []struct {
		name  string
		build func(w *world, to target)
		by    caller
		want  refusal.Reason
	}{
		{"the context", func(w *world, to target) { w.context(to) }, gate, wrong},
		{"the context, with no gate", func(w *world, to target) { w.context(to) }, plugin, wrong},
		{"a host from SSM, a secret, outputs or a file", func(w *world, to target) { w.lookup("data.aws_ssm_parameter.host", to) }, gate, wrong},
		{"a data source keeps its name and finds another cluster", func(w *world, to target) { w.reads(dev, to) }, gate, wrong},
		{"a remote state is sent elsewhere", func(w *world, to target) {
			w.lookup("data.terraform_remote_state.eks", to).provider().Previous = dev
		}, gate, wrong},
		{"a host through a managed resource", func(w *world, to target) { w.lookup("terraform_data.host", to) }, gate, wrong},
		{"a host that not even a plan names", func(w *world, to target) { w.lookup("ephemeral.vault.host", to).hidden = true }, gate, wrong},
		{"a targeted destroy with other variables", func(w *world, to target) {
			w.variable(to).manages(dev)
			w.run, w.uses = verdict.Run{Destroys: true, Partial: true}, &verdict.Use{Uses: map[string]bool{"kubernetes": true}}
		}, gate, wrong},
		{"KGUARD_CLUSTER is left over", func(w *world, to target) { w.context(to).limits(to) }, gate, wrong},
		{"the pin is for another state", func(w *world, to target) { w.context(to).pins(to) }, gate, wrong},
		{"the backend follows the context, and was seen before", func(w *world, to target) {
			w.has().context(to).and(route.Backend, to).StateCluster = dev
		}, gate, wrong},
		{"the backend follows the context, and is pinned", func(w *world, to target) {
			w.has().host(dev).and(route.Backend, to).pins(dev)
		}, gate, wrong},
		{"in a pod, with empty variables", func(w *world, to target) {
			w.context(target{}).provider().Through, w.reaches = route.ServiceAccount, to
		}, gate, wrong},
		{"a plan was saved elsewhere", func(w *world, to target) { w.savedOn(to) }, gate, wrong},
		{"a saved plan is applied elsewhere", func(w *world, to target) { w.savedOn(dev).context(to) }, gate, wrong},
		{"a saved plan gets another ephemeral variable, or had no refresh", func(w *world, to target) { w.savedOn(dev).variable(to) }, gate, wrong},
		{"check is given a plan", func(w *world, to target) { w.savedOn(to).variable(to) }, check, wrong},
		{"the only object is a patch of aws-auth", func(w *world, to target) { w.has(awsAuth).reads(dev, to) }, gate, wrong},
		{"Helm follows the context", func(w *world, to target) { w.helm().context(to) }, gate, wrong},
		{"a new root's script and provider part", func(w *world, to target) {
			r := w.has().and(route.Scripts, to).provider()
			r.Through, r.Choice, w.Kubectl = route.NamedContext, route.ByEnvironment, to
		}, gate, refusal.AmbiguousTarget},
		{"a new root's provider and kubectl part", func(w *world, to target) { w.has().context(to).Kubectl = dev }, gate, refusal.AmbiguousTarget},
		{"the context changes while Terraform waits for yes", func(w *world, to target) {
			w.run.Passed = map[string]verdict.Pass{"kubernetes": {Target: w.has().judge(gate)["kubernetes"].Hold}}
			w.context(to)
		}, plugin, wrong},
	} {
		for _, namesakes := range [][]target{nil, {prod}} {
			for _, newMachine := range []bool{false, true} {
				t.Run(fmt.Sprintf("%s/namesakes=%d/new machine=%t", c.name, len(namesakes), newMachine), func(t *testing.T) {
					build := func(to target) *world {
						w := newWorld()
						w.namesakes = namesakes
						if c.build(w, to); newMachine {
							w.contexts = list(w.provider().Target)
						} else if r := w.provider(); r.HasObjects {
							w.remembers(dev, r.Objects...)
						}
						return w
					}
					expect(t, build(prod), c.by, c.want)
					expect(t, build(dev), c.by, allowed)
				})
			}
		}
	}
}

// A row is a world, and what a caller makes of it.
type row struct {
	name  string
	world *world
	by    caller
	want  refusal.Reason
}

func run(t *testing.T, rows []row) {
	for _, r := range rows {
		t.Run(r.name, func(t *testing.T) { expect(t, r.world, r.by, r.want) })
	}
}

func failedPull(w *world) { w.remote, w.lost = true, verdict.State }
func devIsDown(w *world)  { w.down = list(dev) }
func deleted(w *world)    { w.home = cluster.Cluster{} }
func movesToProd(w *world) {
	w.context(prod).run.Move = prod
}

func recreated(w *world) {
	deleted(w)
	w.context(newDev).contexts, w.destroyed = list(newDev, prod), list(dev)
}

func usesNothing(w *world) { w.run.Partial, w.uses = true, &verdict.Use{} }

func TestFailuresAndTheirTwins(t *testing.T) {
	role := func(account string) func(*world) {
		return func(w *world) { w.Routes[1].SignIn.Role.Texts = []string{"arn:aws:iam::" + account + ":role/admin"} }
	}
	run(t, []row{
		{"pinned, with the state of prod's cluster and no cluster in the code", newWorld().has().pins(dev).manages(prod).context(prod).with(func(w *world) { w.Declares = nil }), gate, wrong},
		{"the provider does not go where its code says", newWorld().host(dev).with(func(w *world) { w.reaches, w.hidden, w.strays = prod, true, true }), gate, wrong},
		{"pinned, a host on prod, and the pull fails", newWorld().pins(dev).host(prod).with(failedPull), gate, wrong},
		{"the same for check", newWorld().pins(dev).host(prod).with(failedPull), check, wrong},
		{"a host on dev, and the pull fails", newWorld().pins(dev).host(dev).with(failedPull), gate, unknown},
		{"a host on dev, and the pull works", newWorld().pins(dev).host(dev).with(func(w *world) { w.remote = true }), gate, allowed},
		{"check cannot read the plan's state", newWorld().variable(prod).with(failedPull), check, unknown},
		{"Helm's key is rejected, or its server is down", newWorld().helm().remembers(dev, release).with(devIsDown), gate, unknown},
		{"the same with no gate", newWorld().helm().remembers(dev, release).with(devIsDown), plugin, unknown},
		{"Helm's kubeconfig is missing", newWorld().helm().context(cluster.Cluster{}).with(func(w *world) { w.provider().Through = route.Nothing }), gate, refusal.NoSuchHost},
		{"Helm's data source is deferred", newWorld().helm().reads(dev, dev).with(func(w *world) { w.deferred = dataSource }), gate, refusal.UnknownTarget},
		{"Helm's data source is read", newWorld().helm().reads(dev, dev), gate, allowed},
		{"a role in another account", newWorld().manages(dev).signsIn(ourAccount).with(role(otherAccount)), gate, wrong},
		{"the same for status", newWorld().manages(dev).signsIn(ourAccount).with(role(otherAccount)), status, wrong},
		{"a role in the cluster's account", newWorld().manages(dev).signsIn(otherAccount).with(role(ourAccount)), gate, allowed},
	})
}

func TestACopiedRootIsSentToItsBackend(t *testing.T) {
	for _, namesakes := range [][]cluster.Cluster{nil, {dev}} {
		w := newWorld().pins(dev)
		w.home, w.namesakes = prod, namesakes
		if v := expect(t, w, gate, wrong); v.Refusal != nil && !regexp.MustCompile(`check the backend`).MatchString(v.Refusal.Details()) {
			t.Errorf("got the remedies\n%s", v.Refusal.Details())
		}
	}
}

func TestThePluginsRefusalInAPreflightIsTheRuns(t *testing.T) {
	left := refusal.Refusal{Reason: refusal.WrongCredentials, Summary: "the token is for prod"}
	facts := &verdict.Facts{Root: &newWorld().Root, Run: verdict.Run{Preflights: true}}
	facts.Plan = &verdict.Plan{Err: fmt.Errorf("the preflight has failed"), Refusal: &left}
	v := verdict.JudgeRoutes(facts)[0]
	if v.Outcome != verdict.Refuse || v.Refusal.Reason != left.Reason || v.Refusal.Summary != left.Summary {
		t.Errorf("got %s with %+v", v.Outcome, v.Refusal)
	}
}

func TestCorrectWork(t *testing.T) {
	withHub := func(w *world) {
		w.Routes = append(w.Routes, route.Route{Name: "kubernetes.hub", Kind: "kubernetes", Target: hub, Through: route.OwnHost, Choice: route.ByCode})
	}
	prompted := func(w *world) {
		w.variable(cluster.Cluster{}).provider().Inputs[0].Unset, w.reaches, w.lost = true, dev, verdict.Preflight
	}
	confirmed := func(w *world) { w.run.Passed = map[string]verdict.Pass{"kubernetes": {Confirmed: true}} }
	tests := func(w *world) { w.run.Tests = true }
	run(t, []row{
		{"a first apply creates a cluster and its add-ons", newWorld().has().creates(dev), gate, allowed},
		{"the same, pinned", newWorld().has().creates(dev).pins(dev), gate, allowed},
		{"the cluster was deleted, and only it is targeted", newWorld().manages(dev).with(usesNothing).with(func(w *world) { w.destroyed = list(dev) }), gate, allowed},
		{"the only object was deleted by hand", newWorld().remembers(dev, configMap).with(deleted), gate, allowed},
		{"the cluster was re-created under its ARN", newWorld().remembers(dev, configMap).with(recreated), gate, allowed},
		{"the same with releases", newWorld().helm().remembers(dev, release).with(recreated), gate, allowed},
		{"kind was re-created on a new port", newWorld().remembers(kind("1111"), configMap).context(kind("2222")).with(deleted), gate, allowed},
		{"the cluster is down, and the run does not use it", newWorld().with(devIsDown).with(usesNothing), gate, allowed},
		{"the cluster is down, and the run uses it", newWorld().with(devIsDown), gate, unknown},
		{"a hub stays while the other route moves", newWorld().with(withHub).with(movesToProd), gate, allowed},
		{"a variable is typed at the prompt: the gate asks", newWorld().with(prompted), gate, unknown},
		{"what a person has confirmed is not asked again", newWorld().with(devIsDown).with(confirmed), plugin, allowed},
		{"with nobody to confirm it", newWorld().with(devIsDown), plugin, unknown},
		{"a confirmation lifts no refusal", newWorld().context(prod).with(confirmed), plugin, wrong},
		{"a saved plan for dev, applied on dev", newWorld().savedOn(dev), gate, allowed},
		{"a move", newWorld().remembers(dev, configMap).with(movesToProd), gate, allowed},
		{"a move, at the plugin", newWorld().remembers(dev, configMap).with(movesToProd), plugin, allowed},
		{"a restore gave the objects new UIDs", newWorld().with(movesToProd).with(deleted).with(func(w *world) { w.namesakes = list(prod) }), gate, allowed},
		{"a test in a root that declares a cluster", newWorld().has().declares(prod).with(tests), plugin, allowed},
		{"a test is held to the pins", newWorld().has().pins(prod).with(tests), plugin, wrong},
		{"a pinned unit is planned with mock outputs", newWorld().has().pins(dev).variable(prod), planGate, allowed},
		{"but not applied with them", newWorld().has().pins(dev).variable(prod), gate, wrong},
		{"a plan that would not find its objects", newWorld().pins(dev).variable(prod), planGate, wrong},
		{"a managed kind cluster", newWorld().has().manages(kind("1111")).context(kind("1111")), gate, allowed},
	})
}

func TestLimits(t *testing.T) {
	signsFor := func(name string) func(*world) { return func(w *world) { w.provider().Signs = name } }
	run(t, []row{
		{"the endpoint is gone", newWorld().with(func(w *world) { w.destroyed = list(dev) }), gate, refusal.NoSuchHost},
		{"another account", newWorld().manages(dev).signsIn(otherAccount), gate, wrong},
		{"the right account", newWorld().manages(dev).signsIn(ourAccount), gate, allowed},
		{"an account that status may not ask for", newWorld().has().manages(dev).signsIn(ourAccount), status, unknown},
		{"another signer", newWorld().with(signsFor("prod")), plugin, refusal.WrongCredentials},
		{"the right signer", newWorld().with(signsFor("dev")), plugin, allowed},
		{"outside KGUARD_CLUSTER, though it has the objects", newWorld().limits(prod), gate, wrong},
		{"outside the pins, though it has the objects", newWorld().pins(prod), gate, wrong},
		{"outside the pins, and managed", newWorld().pins(prod).manages(dev), gate, allowed},
		{"a namesake of the pin in another account", newWorld().has().pins(dev).context(otherDev).with(func(w *world) { w.contexts = list(dev, otherDev) }), gate, wrong},
		{"a move lifts no pin", newWorld().pins(dev).with(movesToProd), gate, wrong},
		{"a move lifts no KGUARD_CLUSTER", newWorld().limits(dev).with(movesToProd), gate, wrong},
		{"a move is not for a destroy", newWorld().with(movesToProd).with(func(w *world) { w.run.Destroys = true }), gate, wrong},
		{"a move is to one cluster", newWorld().with(movesToProd).context(hub), gate, wrong},
		{"a protected cluster, on a first use", newWorld().has().with(func(w *world) { w.protected = list(dev) }), gate, refusal.Protected},
		{"a protected cluster's own state", newWorld().with(func(w *world) { w.protected = list(dev) }), gate, allowed},
	})
}

// Each line passes dev although the line below it would have prod, and refuses prod.
func TestTheFirstLineWithSomethingToSayDecides(t *testing.T) {
	readsProd := func(w *world) { w.Reads = list(from(dataSource, prod)) }
	for _, c := range []struct {
		name  string
		line  verdict.Line
		build func(w *world)
	}{
		{"objects", verdict.Objects, func(w *world) { w.provider().Previous = prod }},
		{"stored state", verdict.Stored, func(w *world) { w.manages(prod).provider().Previous, w.down = dev, list(dev, prod) }},
		{"an exact pin", verdict.Pins, func(w *world) { w.has().pins(dev).declares(prod) }},
		{"managed", verdict.Managed, func(w *world) { w.has().manages(dev).with(readsProd) }},
		{"KGUARD_CLUSTER", verdict.Variable, func(w *world) { w.has().limits(dev).with(readsProd) }},
		{"read", verdict.Reads, func(w *world) { w.has().remembers(prod).Reads = list(from(dataSource, dev)) }},
		{"memory", verdict.Memory, func(w *world) { w.has().remembers(dev) }},
	} {
		t.Run(c.name, func(t *testing.T) {
			if v := expect(t, newWorld().with(c.build), plugin, allowed); v.Line != c.line {
				t.Errorf("line %d has decided, since %s", v.Line, v.Because)
			}
			expect(t, newWorld().with(c.build).context(prod), plugin, wrong)
		})
	}
	run(t, []row{
		{"managed comes before KGUARD_CLUSTER", newWorld().has().manages(dev).limits(prod).context(prod), gate, wrong},
		{"a cluster that is yet to be created", newWorld().has().declares(prod), gate, refusal.NotCreatedYet},
		{"a hub", newWorld().has().manages(dev).host(hub).and("helm", dev), gate, allowed},
		{"no hub without a route home", newWorld().has().manages(dev).host(hub), gate, wrong},
		{"a named cluster comes before memory", newWorld().has().remembers(prod).host(dev), gate, allowed},
	})
}

func TestAFirstUseIsHeldAndRemembered(t *testing.T) {
	v := expect(t, newWorld().has(), gate, allowed)
	if v.Line != verdict.FirstUse || !v.Unverified || !cluster.Same(v.Hold, dev) || len(v.Remember) != 1 || !cluster.Same(v.Remember[0].Cluster, dev) {
		t.Errorf("got %+v", v)
	}
}

func TestAMoveSaysWhatItLeavesAndIsOnlyAnOverride(t *testing.T) {
	if v := expect(t, newWorld().with(movesToProd), gate, allowed); !v.Leaves {
		t.Error("the move leaves nothing behind")
	}
	v := expect(t, newWorld().context(prod), gate, wrong)
	if want := "kguard exec --move prod -- terraform apply"; v.Refusal == nil || v.Refusal.Override == nil || v.Refusal.Override.Command != want {
		t.Errorf("got %+v, want the override %s", v.Refusal, want)
	}
}

func TestWhatObjectsShow(t *testing.T) {
	onProd := func(w *world) { w.home = prod }
	unnamed := func(w *world) { w.hidden, w.provider().Guarded = true, false }
	frozen := func(w *world) { w.provider().Tentative, w.provider().Frozen, w.run.Destroys = false, true, true }
	run(t, []row{
		{"no UID, and gone", newWorld().has(awsAuth).context(prod), gate, wrong},
		{"no UID, and a script goes elsewhere", newWorld().has(awsAuth).lookup("data.aws_ssm_parameter.host", dev).and(route.Scripts, prod), plugin, wrong},
		{"no UID, and a script goes there too", newWorld().has(awsAuth).lookup("data.aws_ssm_parameter.host", dev).and(route.Scripts, dev), plugin, allowed},
		{"no UID, and found", newWorld().has(awsAuth), gate, allowed},
		{"deleted, and nothing points here", newWorld().with(deleted), gate, wrong},
		{"deleted from the root's own cluster", newWorld().manages(dev).with(deleted), gate, allowed},
		{"deleted where state points", newWorld().reads(dev, dev).with(deleted), gate, allowed},
		{"deleted where a constant points", newWorld().host(dev).with(deleted), gate, allowed},
		{"a variable is no constant", newWorld().variable(dev).with(deleted), gate, wrong},
		{"not deleted, since another context has them", newWorld().manages(dev).with(onProd), gate, wrong},
		{"releases that the cluster says are deleted", newWorld().helm().manages(dev).with(deleted), gate, allowed},
		{"releases that only Helm says are deleted", newWorld().helm().manages(dev).with(deleted).with(func(w *world) { w.contexts = nil }), gate, unknown},
		{"a proof does for the limits", newWorld().pins(dev).limits(dev).lookup("ephemeral.vault.host", dev).with(unnamed), gate, allowed},
		{"no name and no proof, under a pin", newWorld().has().pins(dev).lookup("ephemeral.vault.host", dev).with(unnamed), gate, unknown},
		{"no name, and nothing to hold it to", newWorld().has().lookup("ephemeral.vault.host", dev).with(unnamed), gate, allowed},
		{"no name, and the run creates a cluster", newWorld().has().declares(dev).lookup("module.eks.host", dev).with(unnamed), gate, allowed},
		{"no name, and the run creates none", newWorld().has().manages(dev).lookup("module.eks.host", dev).with(unnamed), gate, unknown},
		{"a stored value does not say where it goes now", newWorld().reads(dev, prod), status, unknown},
		{"nor does it refuse a run that now goes to the pin", newWorld().has().reads(prod, dev).pins(dev), gate, allowed},
		{"but the preflight may bear it out", newWorld().has().reads(prod, prod).pins(dev), gate, wrong},
		{"it does say so if it is not read again", newWorld().reads(dev, prod).with(frozen), gate, allowed},
	})
}
