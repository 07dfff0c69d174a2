package status_test

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"kguard/config"
	"kguard/e2e/world"
	"kguard/internal/cluster"
	"kguard/internal/evidence"
	"kguard/internal/route"
	"kguard/internal/status"
	"kguard/internal/store"
	"kguard/internal/verdict"
)

// A sketch is a root with one provider, and all around it. A cluster is "dev", "prod" or "" for none.
type sketch struct {
	Kind       string
	Names      naming
	Credential route.Credential
	// Target is where the provider goes, Objects where its one object really is, and Current the current context.
	Target, Objects, Current string
	// Reads and Manages are in the root's state, and Remembers in kguard's record, which has a proof if Proved is set.
	Reads, Manages, Remembers string
	Proved                    bool
	Pins                      []string
	Hint                      string
}

type naming string

const (
	notAtAll   naming = "not at all"
	byContext  naming = "by context"
	byVariable naming = "by a variable's context"
	byHost     naming = "by a literal host"
	byData     naming = "by a data source"
)

func pick[T any](r *rand.Rand, from ...T) T { return from[r.IntN(len(from))] }

func draw(r *rand.Rand) sketch {
	s := sketch{
		Kind: pick(r, "kubernetes", "helm", "kubectl"), Names: pick(r, notAtAll, notAtAll, byContext, byVariable, byHost, byData),
		Credential: pick(r, route.Kguard, route.Kguard, route.Kguard, route.Command, route.Token),
		Target:     pick(r, "dev", "prod"), Current: pick(r, "dev", "prod"), Objects: pick(r, "", "dev", "dev", "prod"),
		Reads: pick(r, "", "", "", "dev", "prod"), Manages: pick(r, "", "", "", "dev"), Remembers: pick(r, "", "", "dev", "prod"),
		Pins: pick(r, nil, nil, nil, []string{"dev"}, []string{"dev", "prod"}), Hint: pick(r, "", "", "", "", "", "", "dev"),
	}
	if s.Names == notAtAll {
		s.Current = s.Target
	}
	s.Proved = s.Objects != "" && s.Remembers == s.Objects && pick(r, true, false)
	return s
}

func named(name string) cluster.Cluster {
	c, _ := cluster.FromARN("arn:aws:eks:us-west-2:111122223333:cluster/" + name)
	c.Server = "https://" + name + ".gr7.us-west-2.eks.amazonaws.com"
	return c
}

func (s sketch) command(name string) (program, args string) {
	if args = `"eks", "get-token", "--cluster-name", "` + name + `"`; s.Credential == route.Kguard {
		return "kguard", `"token", "--", "aws", ` + args
	}
	return "aws", args
}

func (s sketch) kubeconfig() string {
	var clusters, contexts, users string
	for _, name := range []string{"dev", "prod"} {
		program, args := s.command(name)
		user := fmt.Sprintf("{exec: {apiVersion: client.authentication.k8s.io/v1beta1, provideClusterInfo: true, command: %s, args: [%s]}}", program, args)
		if s.Credential == route.Token {
			user = "{token: t}"
		}
		clusters += fmt.Sprintf("- {name: %q, cluster: {server: %q}}\n", named(name).ARN, named(name).Server)
		contexts += fmt.Sprintf("- {name: %s, context: {cluster: %q, user: %[1]s}}\n", name, named(name).ARN)
		users += fmt.Sprintf("- {name: %s, user: %s}\n", name, user)
	}
	return "current-context: " + s.Current + "\nclusters:\n" + clusters + "contexts:\n" + contexts + "users:\n" + users
}

func (s sketch) code() string {
	program, args := s.command(s.Target)
	own := fmt.Sprintf("\nexec {\napi_version = \"client.authentication.k8s.io/v1beta1\"\ncommand = %q\nargs = [%s]\n}", program, args)
	if s.Credential == route.Token {
		own = "\ntoken = \"t\""
	}
	if s.Kind == "kubectl" {
		own += "\nload_config_file = false"
	}
	const shared = `config_path = "~/.kube/config"`
	block := map[naming]string{
		notAtAll: shared, byContext: shared + "\nconfig_context = \"" + s.Target + "\"", byVariable: shared + "\nconfig_context = var.env",
		byHost: "host = \"" + named(s.Target).Server + "\"" + own, byData: "host = data.aws_eks_cluster.this.endpoint" + own,
	}[s.Names]
	if s.Kind == "helm" {
		block = "kubernetes {\n" + block + "\n}"
	}
	code := fmt.Sprintf("variable \"env\" { default = %q }\nprovider %q {\n%s\n}\nresource %q \"app\" {}\n", s.Target, s.Kind, block, s.resourceType())
	if s.Names == byData {
		code += "data \"aws_eks_cluster\" \"this\" { name = var.env }\n"
	}
	if s.Reads != "" {
		code += fmt.Sprintf("data \"aws_eks_cluster\" \"other\" { name = %q }\n", s.Reads)
	}
	if s.Manages != "" {
		code += fmt.Sprintf("resource \"aws_eks_cluster\" \"own\" { name = %q }\n", s.Manages)
	}
	return code
}

func (s sketch) resourceType() string {
	return map[string]string{"kubernetes": "kubernetes_namespace_v1", "helm": "helm_release", "kubectl": "kubectl_manifest"}[s.Kind]
}

func (s sketch) state() string {
	var resources []string
	add := func(mode, kind, name, provider, attributes string) {
		resources = append(resources, fmt.Sprintf(`{"mode":%q,"type":%q,"name":%q,"provider":"provider[\"example.test/x/%s\"]","instances":[{"attributes":{%s}}]}`,
			mode, kind, name, provider, attributes))
	}
	addCluster := func(mode, address, name string) {
		if c := named(name); name != "" {
			add(mode, "aws_eks_cluster", address, "aws", fmt.Sprintf(`"name":%q,"arn":%q,"endpoint":%q`, name, c.ARN, c.Server))
		}
	}
	addCluster("managed", "own", s.Manages)
	addCluster("data", "other", s.Reads)
	if s.Names == byData {
		addCluster("data", "this", s.Objects)
	}
	if s.Objects != "" {
		add("managed", s.resourceType(), "app", s.Kind, map[string]string{
			"kubernetes": `"metadata":[{"name":"app","uid":"u"}]`,
			"helm":       `"name":"app","metadata":[{"first_deployed":1700000000}]`,
			"kubectl":    `"id":"/api/v1/namespaces/app","uid":"u"`,
		}[s.Kind])
	}
	return `{"version":4,"serial":1,"lineage":"l","resources":[` + strings.Join(resources, ",") + "]}"
}

// build writes the sketch to disk. Each call of the result is one command's evidence.
func (s sketch) build(t *testing.T, dir string) func(verdict.Clusters) *evidence.Evidence {
	must(t, os.MkdirAll(dir, 0o700))
	must(t, os.WriteFile(".kube/config", []byte(s.kubeconfig()), 0o600))
	must(t, os.WriteFile(filepath.Join(dir, "main.tf"), []byte(s.code()), 0o600))
	must(t, os.WriteFile(filepath.Join(dir, "terraform.tfstate"), []byte(s.state()), 0o600))
	if s.Pins != nil {
		pins := "version: 1\nroots:\n  .:\n    default:\n"
		for _, name := range s.Pins {
			pins += "    - " + named(name).ARN + "\n"
		}
		must(t, os.WriteFile(filepath.Join(dir, ".kguard.yaml"), []byte(pins), 0o600))
	}
	t.Setenv("KGUARD_CLUSTER", s.Hint)
	settings, err := config.Load()
	must(t, err)
	gather := func(clusters verdict.Clusters) *evidence.Evidence {
		ev := evidence.InDir(t.Context(), evidence.Setup{Settings: settings, Store: store.Open()}, dir)
		ev.Network, ev.Clusters = verdict.Offline{}, clusters
		return ev
	}
	if s.Remembers != "" {
		ev, memory := gather(verdict.NoCredential{}), cluster.Memory{Cluster: named(s.Remembers), Basis: cluster.FirstUse, Run: "earlier"}
		if state, _ := ev.State(); s.Proved {
			memory.Basis, memory.Holds = cluster.Proved, []string{state.Objects[0].ID()}
		}
		must(t, ev.Record([]cluster.Memory{memory}, nil))
	}
	return gather
}

// searching finds the objects where they are, as status --pull does.
type searching struct {
	verdict.NoCredential
	holder cluster.Cluster
}

func (s searching) Search(objects []route.Object, _ []cluster.Cluster, lacking cluster.Cluster) (cluster.Cluster, []string) {
	if cluster.Same(lacking, s.holder) {
		return cluster.Cluster{}, nil
	}
	return s.holder, []string{objects[0].ID()}
}

// asking also has the credential of a request.
type asking struct{ searching }

func (a asking) Prove(target cluster.Cluster, objects []route.Object) verdict.Proof {
	if cluster.Same(target, a.holder) {
		return verdict.Proof{Outcome: verdict.Holds, Held: []string{objects[0].ID()}}
	}
	return verdict.Proof{Outcome: verdict.Lacks, Detail: objects[0].Address}
}

// agrees reports whether all that the sketch says of clusters is this one.
func (s sketch) agrees(name string, more ...string) bool {
	return !slices.ContainsFunc(append(more, s.Objects, s.Reads, s.Manages, s.Remembers), func(c string) bool { return c != "" && c != name })
}

func TestStatusPredictsTheTokenAndObjectsHoldARoute(t *testing.T) {
	world.Enter(t, map[string]string{".kube/config": "", "bin/kguard": ""})
	bin, err := filepath.Abs("bin")
	must(t, err)
	must(t, os.Chmod("bin/kguard", 0o700))
	t.Setenv("PATH", bin)
	seen := map[status.Answer]int{}
	random := rand.New(rand.NewPCG(11, 12))
	for i := range 400 {
		s := draw(random)
		gather, search := s.build(t, fmt.Sprint("root", i)), searching{holder: named(s.Objects)}
		foresee := func(clusters verdict.Clusters) status.Route {
			report, _, err := status.Judge(gather(clusters))
			if err != nil || len(report.Routes) != 1 {
				t.Fatalf("%+v: routes %+v, error %v", s, report.Routes, err)
			}
			return report.Routes[0]
		}
		plain, pulled := foresee(verdict.NoCredential{}), foresee(search)
		token, err := gather(asking{search}).Request(verdict.Request{Target: cluster.Cluster{Server: named(s.Target).Server}, Signs: s.Target, Provider: s.Kind})
		must(t, err)
		seen[plain.Answer]++
		fail := func(what string) {
			t.Errorf("%s\n%+v\nstatus: %s: %s\n--pull: %s: %s\ntoken: %s, refused %t", what, s, plain.Answer, plain.Evidence, pulled.Answer, pulled.Evidence, token.Because, token.Refusal != nil)
		}
		predicts := func(r status.Route) bool {
			return r.Answer != status.Undecided && (r.Refusal == nil) == (token.Refusal == nil) && (r.Refusal == nil || r.Refusal.Reason == token.Refusal.Reason)
		}
		astray := s.Objects != "" && s.Objects != s.Target && s.Hint == "" && len(s.Pins) != 1
		switch {
		case plain.Target.Label() != s.Target || plain.Guarded != (s.Credential == route.Kguard):
			fail("status has the route wrong")
		case !predicts(pulled):
			fail("status --pull does not predict the token")
		// Without asking a cluster, status cannot know that objects are not where all that is stored points.
		case plain.Guarded && plain.Answer != status.Undecided && !predicts(plain) && (s.Objects == "" || s.agrees(s.Objects)):
			fail("status does not predict the token")
		case astray && token.Refusal == nil:
			fail("a token leads away from the objects")
		case astray && (s.Proved || s.Names == byData) && plain.Refusal == nil:
			fail("status passes a route away from objects whose place is recorded")
		case astray && !plain.Guarded && plain.Answer == status.Safe && s.Remembers != "" && s.agrees(s.Objects):
			fail("status calls a route safe that nothing guards, against all that is stored")
		case s.agrees(s.Target, append(s.Pins, s.Hint)...) && (token.Refusal != nil || plain.Refusal != nil):
			fail("correct work is refused")
		}
	}
	for _, answer := range []status.Answer{status.Safe, status.Unverified, status.Undecided, status.Refused, status.Unsafe} {
		if seen[answer] == 0 {
			t.Errorf("no root is %s: %v", answer, seen)
		}
	}
}
