package main

import (
	"cmp"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
	"k8s.io/client-go/tools/clientcmd"
	"k8s.io/client-go/tools/clientcmd/api"

	"kguard/e2e/standin"
)

const (
	region  = "us-west-2"
	execAPI = "client.authentication.k8s.io/"
)

func TestMain(m *testing.M) {
	testscript.Main(m, map[string]func(){
		"kguard":                        func() { os.Exit(run(os.Args[1:])) },
		"aws":                           awsMain,
		"kubectl":                       kubectlMain,
		"terraform":                     terraformMain,
		"terraform1.15.5":               terraformMain,
		"tofu":                          terraformMain,
		"terraform-provider-kubernetes": providerMain,
		"terraform-provider-helm":       providerMain,
	})
}

// TestScript gives each script its own HOME and DNS, and the commands below.
func TestScript(t *testing.T) {
	testscript.Run(t, testscript.Params{
		Dir:                 "testdata/script",
		RequireExplicitExec: true,
		RequireUniqueNames:  true,
		Setup:               setup,
		Cmds: map[string]func(*testscript.TestScript, bool, []string){
			"cluster": command(1, (*world).cluster),
			"context": command(1, (*world).context),
			"state":   command(2, (*world).state),
			"request": command(2, (*world).request),
			"dns":     command(2, (*world).breakDNS),
			"expand":  command(1, (*world).expand),
			"exits":   command(2, (*world).exits),
			"passes":  command(2, (*world).passes),
			"refused": command(2, (*world).refused),
			"denies":  command(2, (*world).denies),
			"json":    command(1, (*world).json),
		},
	})
}

// A world is the servers of one script.
type world struct {
	ts       *testscript.TestScript
	dns      *standin.DNS
	clusters map[string]eksCluster
}

type eksCluster struct {
	*standin.APIServer
	name, arn string
}

type worldKey struct{}

func setup(env *testscript.Env) error {
	dns, err := standin.NewDNS("127.0.0.1:0")
	if err != nil {
		return err
	}
	env.Defer(dns.Close)
	env.Values[worldKey{}] = &world{dns: dns, clusters: map[string]eksCluster{}}
	binary, err := exec.LookPath("kguard")
	if err != nil {
		return err
	}
	env.Setenv("BINARY", binary)
	env.Setenv("HOME", env.WorkDir)
	env.Setenv("KGUARD_DNS_SERVER", dns.Addr())
	env.Setenv("AWS_EC2_METADATA_DISABLED", "true")
	env.Setenv("CHECKPOINT_DISABLE", "1")
	// By default every process built with -race sleeps for a second as it exits.
	env.Setenv("GORACE", "atexit_sleep_ms=0")
	return os.WriteFile(filepath.Join(env.WorkDir, signedLog), nil, 0o600)
}

func command(least int, do func(*world, []string)) func(*testscript.TestScript, bool, []string) {
	return func(ts *testscript.TestScript, negated bool, args []string) {
		if negated || len(args) < least {
			ts.Fatalf("this command takes no ! and at least %d arguments", least)
		}
		w := ts.Value(worldKey{}).(*world)
		w.ts = ts
		do(w, args)
	}
}

func (w *world) find(id string) eksCluster {
	c, found := w.clusters[id]
	if !found {
		w.ts.Fatalf("the script has no cluster %s", id)
	}
	return c
}

func (w *world) editKubeconfig(edit func(*api.Config)) {
	path := filepath.Join(w.ts.Getenv("HOME"), ".kube", "config")
	config, err := clientcmd.LoadFromFile(path)
	if errors.Is(err, os.ErrNotExist) {
		config, err = api.NewConfig(), nil
	}
	w.ts.Check(err)
	edit(config)
	w.ts.Check(clientcmd.WriteToFile(*config, path))
}

// `cluster ID[:NAME[:ACCOUNT]]...` starts clusters, and adds each to
// ~/.kube/config as the AWS CLI does, with ID as its context. It sets $ID_URL,
// $ID_HOST, $ID_ARN and $ID_CA.
func (w *world) cluster(args []string) {
	for _, arg := range args {
		id, rest, _ := strings.Cut(arg, ":")
		name, account, _ := strings.Cut(rest, ":")
		name = cmp.Or(name, id)
		server, err := standin.NewAPIServer(w.dns, region, tokenFor(name))
		w.ts.Check(err)
		w.ts.Defer(server.Close)
		arn := fmt.Sprintf("arn:aws:eks:%s:%s:cluster/%s", region, cmp.Or(account, "111122223333"), name)
		w.clusters[id] = eksCluster{server, name, arn}
		w.ts.Setenv(id+"_URL", server.URL)
		w.ts.Setenv(id+"_HOST", server.Host)
		w.ts.Setenv(id+"_ARN", arn)
		w.ts.Setenv(id+"_CA", base64.StdEncoding.EncodeToString(server.CA.PEM))
		w.editKubeconfig(func(config *api.Config) {
			config.Clusters[arn] = &api.Cluster{Server: server.URL, CertificateAuthorityData: server.CA.PEM}
			config.Contexts[id] = &api.Context{Cluster: arn, AuthInfo: arn}
			config.AuthInfos[arn] = &api.AuthInfo{Exec: &api.ExecConfig{
				APIVersion: execAPI + "v1beta1",
				Command:    "aws",
				Args:       []string{"--region", region, "eks", "get-token", "--cluster-name", name},
			}}
		})
	}
}

// `context NAME` sets the current context.
func (w *world) context(args []string) {
	w.editKubeconfig(func(config *api.Config) { config.CurrentContext = args[0] })
}

// `state FILE ID...` writes a state that manages those clusters.
func (w *world) state(args []string) {
	var resources []string
	for _, id := range args[1:] {
		c := w.find(id)
		resources = append(resources, fmt.Sprintf(`{"mode":"managed","type":"aws_eks_cluster","name":%q,
			"provider":"provider[\"registry.terraform.io/hashicorp/aws\"]",
			"instances":[{"attributes":{"name":%q,"arn":%q,"endpoint":%q,"certificate_authority":[{"data":%q}]}}]}`,
			id, c.name, c.arn, c.URL, base64.StdEncoding.EncodeToString(c.CA.PEM)))
	}
	path := w.ts.MkAbs(args[0])
	w.ts.Check(os.MkdirAll(filepath.Dir(path), 0o700))
	w.ts.Check(os.WriteFile(path,
		fmt.Appendf(nil, `{"version":4,"serial":1,"lineage":"test","resources":[%s]}`, strings.Join(resources, ",")), 0o600))
}

// `request VERSION URL [FIELDS]` sets KUBERNETES_EXEC_INFO. FIELDS is more of the cluster, in JSON.
func (w *world) request(args []string) {
	fields := append([]string{fmt.Sprintf(`"server":%q`, args[1])}, args[2:]...)
	w.ts.Setenv("KUBERNETES_EXEC_INFO", fmt.Sprintf(
		`{"kind":"ExecCredential","apiVersion":%q,"spec":{"interactive":false,"cluster":{%s}}}`,
		execAPI+args[0], strings.Join(fields, ",")))
}

// `dns nxdomain|servfail|silence ID` changes the answer for a cluster's name.
func (w *world) breakDNS(args []string) {
	host := w.find(args[1]).Host
	switch args[0] {
	case "nxdomain":
		w.dns.Remove(host)
	case "servfail":
		w.dns.Fail(host)
	case "silence":
		w.dns.Ignore(host)
	default:
		w.ts.Fatalf("unknown answer %s", args[0])
	}
}

// `expand FILE...` fills in the variables in fixtures.
func (w *world) expand(args []string) {
	for _, file := range args {
		w.ts.Check(os.WriteFile(w.ts.MkAbs(file), []byte(os.Expand(w.ts.ReadFile(file), w.ts.Getenv)), 0o600))
	}
}

// `json FILE` checks that the file, or stdout, is one JSON value.
func (w *world) json(args []string) {
	if !json.Valid([]byte(w.ts.ReadFile(args[0]))) {
		w.ts.Fatalf("%s is not JSON", args[0])
	}
}

// `exits CODE COMMAND...` runs a command that must exit with that code.
func (w *world) exits(args []string) {
	if code := w.exec(args[1:]); strconv.Itoa(code) != args[0] {
		w.ts.Fatalf("exit code %d, want %s", code, args[0])
	}
}

// `passes ID COMMAND...` runs a command that must write to that cluster, and reach no other.
func (w *world) passes(args []string) {
	target := w.find(args[0])
	before := len(target.Requests())
	defer w.untouched(args[0])()
	w.exits(append([]string{"0"}, args[1:]...))
	if asked := target.Requests(); len(asked) == before || asked[len(asked)-1].Status != http.StatusOK {
		w.ts.Fatalf("nothing was written to %s", args[0])
	}
}

// `denies CODE COMMAND...` is `exits`, and no token may be signed or any cluster reached.
func (w *world) denies(args []string) {
	log := filepath.Join(w.ts.Getenv("WORK"), signedLog)
	signed := w.ts.ReadFile(log)
	defer w.untouched("")()
	w.exits(args)
	if w.ts.ReadFile(log) != signed || strings.Contains(w.ts.ReadFile("stdout"), tokenFor("")) {
		w.ts.Fatalf("a token was issued")
	}
}

// `refused REASON COMMAND...` is `denies` for a client, which must fail and show the reason.
func (w *world) refused(args []string) {
	w.denies(append([]string{"1"}, args[1:]...))
	if want := "kguard: refused (" + args[0] + ")"; !strings.Contains(w.ts.ReadFile("stderr"), want) {
		w.ts.Fatalf("stderr does not say %q", want)
	}
}

func (w *world) exec(command []string) int {
	err := w.ts.Exec(command[0], command[1:]...)
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		return exit.ExitCode()
	}
	w.ts.Check(err)
	return 0
}

// untouched returns a check that no cluster but one has had a request since the call.
func (w *world) untouched(except string) func() {
	before := map[string]int{}
	for id, c := range w.clusters {
		before[id] = len(c.Requests())
	}
	return func() {
		for id, c := range w.clusters {
			if asked := c.Requests()[before[id]:]; id != except && len(asked) > 0 {
				w.ts.Fatalf("%s was reached: %v", id, asked)
			}
		}
	}
}
