// Package world owns what tests of the command line run in: a HOME with its own DNS, AWS and
// clusters, and stand-ins for the programs around kguard. Scripts drive it with the commands of Params.
package world

import (
	"errors"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"kguard/e2e/standin"
	"kguard/internal/cli"
)

const (
	Region = "us-west-2"
	// ControlName resolves whenever DNS works at all.
	ControlName = "eks." + Region + ".amazonaws.com"
	execAPI     = "client.authentication.k8s.io/"
)

// Main runs a package's tests with kguard, the stand-ins and its own programs on the PATH.
func Main(m *testing.M, own map[string]func()) {
	programs := map[string]func(){
		"kguard":                        kguardMain,
		"aws":                           issuerMain,
		"aws-iam-authenticator":         issuerMain,
		"gke-gcloud-auth-plugin":        issuerMain,
		"kubelogin":                     issuerMain,
		"doctl":                         issuerMain,
		"tsh":                           issuerMain,
		"aws-vault":                     vaultMain,
		"assume":                        assumeMain,
		"kubectl":                       kubectlMain,
		"terraform":                     terraformMain,
		"terraform1.15.5":               terraformMain,
		"tofu":                          terraformMain,
		"terraform-provider-kubernetes": providerMain,
		"terraform-provider-helm":       providerMain,
	}
	for _, kind := range []string{"kubectl", "flux", "kustomization"} {
		programs["terraform-provider-"+kind] = providerMain
	}
	maps.Copy(programs, own)
	testscript.Main(m, programs)
}

func kguardMain() { os.Exit(cli.Run(cli.Build{}, os.Args)) }

// Params give each script in dir its own HOME, DNS and AWS, and the commands below.
func Params(dir string) testscript.Params {
	return testscript.Params{
		Dir:                 dir,
		RequireExplicitExec: true,
		RequireUniqueNames:  true,
		Setup:               setup,
		Cmds: map[string]func(*testscript.TestScript, bool, []string){
			"cluster":           command(1, (*world).cluster),
			"context":           command(1, (*world).context),
			"state":             command(1, (*world).state),
			"request":           command(2, (*world).request),
			"dns":               command(2, (*world).breakDNS),
			"expand":            command(1, (*world).expand),
			"exits":             command(2, (*world).exits),
			"passes":            command(2, (*world).passes),
			"refused":           command(2, (*world).refused),
			"denies":            command(2, (*world).denies),
			"probed":            command(3, (*world).probed),
			"remedy":            command(1, (*world).remedy),
			"eks-status":        command(2, (*world).eksStatus),
			"rotate":            command(1, (*world).rotate),
			"kubeadm":           command(1, (*world).kubeadm),
			"forbid":            command(1, (*world).forbid),
			"destroy":           command(1, (*world).destroy),
			"proxy":             command(1, (*world).proxy),
			"tunnel":            command(1, (*world).tunnel),
			"backend":           command(1, (*world).backend),
			"update-kubeconfig": command(1, (*world).updateKubeconfig),
			"json":              command(1, (*world).json),
			"fault":             command(2, (*world).fault),
			"contexts":          command(0, (*world).contexts),
			"same":              command(2, (*world).same),
			"inert":             command(2, (*world).inert),
			"trash":             command(1, (*world).trash),
			"age-trash":         command(1, (*world).ageTrash),
			"await":             command(2, (*world).await),
			"terminate":         command(0, (*world).terminate),
			"finds":             command(0, (*world).finds),
			"replace":           command(3, (*world).replace),
			"resave":            command(2, (*world).resave),
			"plan":              command(1, (*world).plan),
			"count-roles":       command(0, (*world).countRoles),
			"signs":             command(2, (*world).signs),
			"misses":            command(1, (*world).misses),
			"both":              command(2, (*world).both),
			"signer":            command(2, (*world).signer),
			"user":              command(1, (*world).user),
			"from-now":          command(2, (*world).fromNow),
			"age":               command(2, (*world).age),
			"spoil":             command(2, (*world).spoil),
			"nowhere":           command(2, (*world).nowhere),
			"printable":         command(1, (*world).printable),
			"unescape":          command(2, (*world).unescape),
			"rename-context":    command(2, (*world).renameContext),
			"overwrite":         command(3, (*world).overwrite),
		},
	}
}

// A world is the servers of one script.
type world struct {
	ts       *testscript.TestScript
	dns      *standin.DNS
	aws      *standin.AWS
	clusters map[string]eksCluster
}

type worldKey struct{}

func setup(env *testscript.Env) error {
	dns, err := standin.NewDNS("127.0.0.1:0")
	if err != nil {
		return err
	}
	env.Defer(dns.Close)
	dns.Set(ControlName, Loopback)
	aws := standin.NewAWS()
	env.Defer(aws.Close)
	env.Values[worldKey{}] = &world{dns: dns, aws: aws, clusters: map[string]eksCluster{}}
	binary, err := exec.LookPath("kguard")
	if err != nil {
		return err
	}
	env.Setenv("BINARY", binary)
	env.Vars = append(env.Vars, Isolated(env.WorkDir, dns, aws)...)
	return errors.Join(
		WriteProfiles(env.WorkDir, aws),
		BundleAWS(),
		os.WriteFile(filepath.Join(env.WorkDir, SignedLog), nil, 0o600),
		os.WriteFile(filepath.Join(env.WorkDir, PullLog), nil, 0o600),
		os.WriteFile(filepath.Join(env.WorkDir, PlanLog), nil, 0o600),
	)
}

// BundleAWS lays the stand-in aws out as AWS's own bundle is, so that its tokens may be cached.
func BundleAWS() error {
	program, err := exec.LookPath("aws")
	if err != nil {
		return err
	}
	return os.MkdirAll(filepath.Join(filepath.Dir(program), "awscli", "data"), 0o700)
}

// Isolated is the environment that keeps a process to this HOME and these servers.
func Isolated(home string, dns *standin.DNS, aws *standin.AWS) []string {
	return []string{
		"HOME=" + home,
		"KGUARD_DNS_SERVER=" + dns.Addr(),
		"AWS_ENDPOINT_URL=" + aws.URL(),
		"AWS_EC2_METADATA_DISABLED=true",
		"CHECKPOINT_DISABLE=1",
		// By default every process built with -race sleeps for a second as it exits.
		"GORACE=atexit_sleep_ms=0",
	}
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
