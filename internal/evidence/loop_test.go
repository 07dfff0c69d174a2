package evidence_test

import (
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"testing"

	"k8s.io/client-go/tools/clientcmd/api"

	"kguard/config"
	"kguard/e2e/standin"
	"kguard/e2e/world"
	"kguard/internal/caller"
	"kguard/internal/cluster"
	"kguard/internal/evidence"
	"kguard/internal/store"
	"kguard/internal/verdict"
)

func TestMain(m *testing.M) { world.Main(m, nil) }

const code, state = world.AppCode, world.AppState

// enter makes a home whose contexts hold a token, and name their cluster by its IP address.
func enter(t *testing.T, current string, files map[string]string) (dev, prod *standin.APIServer) {
	t.Helper()
	return world.EnterDevAndProd(t, current, files, func(name string, server *standin.APIServer) (string, *api.AuthInfo) {
		return "https://" + server.Addr, &api.AuthInfo{Token: world.TokenFor(name)}
	})
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func read(t *testing.T, path string) string {
	t.Helper()
	text, err := os.ReadFile(path)
	must(t, err)
	return string(text)
}

var localRoot = map[string]string{"main.tf": code, "terraform.tfstate": state}

func rootOn(backend string) map[string]string {
	return map[string]string{"main.tf": code, "bucket/default": state, ".terraform/terraform.tfstate": `{"version":3,"backend":` + backend + `}`}
}

func setup(t *testing.T) evidence.Setup {
	t.Helper()
	settings, err := config.Load()
	must(t, err)
	settings.Log = "log"
	return evidence.Setup{Settings: settings, Store: store.Open()}
}

func planned(t *testing.T, command string) *caller.Run {
	t.Helper()
	program, err := exec.LookPath("terraform")
	must(t, err)
	return caller.Planned(program, []string{"terraform", command})
}

func atGate(t *testing.T, command string) *evidence.Evidence {
	return evidence.AtGate(t.Context(), setup(t), planned(t, command))
}

// expect checks the outcome of the root's first route, and returns the kinds of fact that were fetched, in order.
func expect(t *testing.T, ev *evidence.Evidence, want verdict.Outcome) (fetched []string) {
	t.Helper()
	verdicts, err := ev.Routes()
	must(t, err)
	if len(verdicts) == 0 || verdicts[0].Outcome != want {
		t.Errorf("want %s, got\n%s", want, read(t, "log"))
	}
	for _, match := range regexp.MustCompile(`fetching (\w+)`).FindAllStringSubmatch(read(t, "log"), -1) {
		fetched = append(fetched, match[1])
	}
	return fetched
}

func TestBasicFactsComeFirstAndEachComesOnce(t *testing.T) {
	enter(t, "dev", rootOn(`{"type":"s3","config":{"bucket":"b","key":"k"}}`))
	ev := atGate(t, "apply")
	first := expect(t, ev, verdict.Allow)
	if len(first) < 3 || first[0] != "state" || first[1] != "DNS" || !slices.Contains(first, "preflight") {
		t.Errorf("fetched %v", first)
	}
	if again := expect(t, ev, verdict.Allow); len(again) != len(first) {
		t.Errorf("a second verdict has fetched %v", again[len(first):])
	}
	if pulls, plans := strings.Count(read(t, world.PullLog), "state pull"), strings.Count(read(t, world.PlanLog), "\n"); pulls != 1 || plans != 1 {
		t.Errorf("%d pulls and %d plans", pulls, plans)
	}
}

func TestEachCallerFetchesOnlyWhatItMay(t *testing.T) {
	inDir := func(may verdict.Fact) func(*testing.T) *evidence.Evidence {
		return func(t *testing.T) *evidence.Evidence { return evidence.InDir(t.Context(), setup(t), ".", may) }
	}
	for name, c := range map[string]struct {
		open               func(*testing.T) *evidence.Evidence
		want               verdict.Outcome
		pulls, asks, plans bool
	}{
		"a prompt": {inDir(evidence.Offline), verdict.Unknown, false, false, false},
		"status":   {inDir(evidence.AtRest), verdict.Unknown, false, false, false},
		"check":    {inDir(evidence.Checking), verdict.Allow, true, true, false},
		"use":      {inDir(evidence.Investigating), verdict.Allow, true, true, false},
		"a plan":   {func(t *testing.T) *evidence.Evidence { return atGate(t, "plan") }, verdict.Unknown, true, false, false},
		"an apply": {func(t *testing.T) *evidence.Evidence { return atGate(t, "apply") }, verdict.Allow, true, true, true},
	} {
		t.Run(name, func(t *testing.T) {
			dev, prod := enter(t, "dev", rootOn(`{"type":"s3","config":{"bucket":"b","key":"k"}}`))
			expect(t, c.open(t), c.want)
			pulls, asks, plans := read(t, world.PullLog) != "", len(dev.Requests()) > 0, read(t, world.PlanLog) != ""
			if pulls != c.pulls || asks != c.asks || plans != c.plans || len(prod.Requests()) > 0 {
				t.Errorf("it pulls: %t, asks dev: %t, plans: %t, and asks prod for %v", pulls, asks, plans, prod.Requests())
			}
		})
	}
}

func TestARunThatIsRefusedAlreadyHasNoPreflight(t *testing.T) {
	for current, want := range map[string]verdict.Outcome{"dev": verdict.Allow, "prod": verdict.Refuse} {
		t.Run(current, func(t *testing.T) {
			// The second provider has the object, and would take a preflight.
			enter(t, current, map[string]string{"terraform.tfstate": state, "main.tf": `
provider "helm" {
  kubernetes = { config_path = "~/.kube/config" }
}
resource "helm_release" "app" {}
provider "kubernetes" {
  config_path    = "~/.kube/config"
  config_context = "dev"
}
resource "kubernetes_config_map_v1" "app" {}
`})
			t.Setenv("KGUARD_CLUSTER", "dev")
			expect(t, atGate(t, "apply"), want)
			if plans := read(t, world.PlanLog); (plans != "") != (want == verdict.Allow) {
				t.Errorf("the plans are %q", plans)
			}
		})
	}
}

func TestABackendIsJudgedBeforeItsStateIsRead(t *testing.T) {
	for current, want := range map[string]verdict.Outcome{"dev": verdict.Allow, "prod": verdict.Refuse} {
		t.Run(current, func(t *testing.T) {
			dev, _ := enter(t, current, rootOn(`{"type":"kubernetes","config":{"secret_suffix":"app","config_path":"~/.kube/config"}}`))
			dev.Put("/api/v1/namespaces/default/secrets/tfstate-default-app", []byte(`{"metadata":{"uid":"state"}}`))
			t.Setenv("KGUARD_CLUSTER", "dev")
			expect(t, atGate(t, "apply"), want)
			if pulls := read(t, world.PullLog); (pulls != "") != (want == verdict.Allow) {
				t.Errorf("the pulls are %q\n%s", pulls, read(t, "log"))
			}
		})
	}
}

func TestAHandoverCountsOnlyForItsOwnRoot(t *testing.T) {
	enter(t, "prod", localRoot)
	own := atGate(t, "apply").Handover().Root
	if own == "" {
		t.Fatal("the gate's handover names no root")
	}
	for root, counts := range map[string]bool{own: true, "": true, "another": false} {
		t.Setenv(evidence.HandoverVariable, evidence.Handover{Root: root, Move: cluster.Cluster{Name: "prod"}}.String())
		if move := evidence.OfRun(t.Context(), setup(t), planned(t, "apply")).Run.Move; move.Known() != counts {
			t.Errorf("with a handover for the root %q, the move is %+v", root, move)
		}
	}
}
