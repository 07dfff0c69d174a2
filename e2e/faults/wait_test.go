package faults

import (
	"encoding/json"
	"errors"
	"net"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/gofrs/flock"

	"kguard/e2e/standin"
	"kguard/e2e/world"
)

const (
	recordsDir  = ".local/state/kguard/"
	nativeToken = "k8s-aws-v1."
)

// judges checks that dev gets a token and that prod is refused.
func (h home) judges(t *testing.T) {
	t.Helper()
	dev, prod := start(t, h.shell(devToken...)), start(t, h.shell(prodToken...))
	dev.expect(t, 0, nativeToken)
	prod.expect(t, 10, "wrong-cluster")
}

// useAsCLI has a script run behind an aws that is laid out as pip leaves the CLI, so that its tokens go through the cache.
func (h home) useAsCLI(t *testing.T, script string) {
	h.write(t, "bin/python", script)
	h.write(t, "bin/aws", "#!/bin/sh\n'''exec' "+h.path("bin/python")+" \"$0\" \"$@\"\n' '''\nimport awscli.clidriver\n")
}

func TestLocksThatStay(t *testing.T) {
	sideBySide(t, map[string]func(*testing.T, home){
		"kubeconfig": func(t *testing.T, h home) {
			h.write(t, "kubeconfig-1.lock", "")
			h.judges(t)
			for _, r := range []running{start(t, h.command("install")), start(t, h.command("use"))} {
				r.expect(t, 1, "remove "+h.path("kubeconfig-1.lock"))
			}
			if contents(h.kubeconfigs[0]) != prodFile || !exists(h.path("kubeconfig-1.lock")) {
				t.Error("the lock was not heeded")
			}
			h.unlock(t)
			h.run(t, "use")
		},
		"records": func(t *testing.T, h home) {
			must(t, os.MkdirAll(h.path(recordsDir+"roots"), 0o700))
			locks := []*flock.Flock{flock.New(h.path(recordsDir + ".lock")), flock.New(h.path(recordsDir + "roots/.lock"))}
			for _, l := range locks {
				must(t, l.Lock())
			}
			h.judges(t)
			start(t, h.command("install")).expect(t, 0, "another kguard holds "+locks[0].Path())
			if exists(h.path(recordsDir + "refusals.json")) {
				t.Error("the lock was not heeded")
			}
			for _, l := range locks {
				must(t, l.Unlock())
			}
			h.judges(t)
			if !exists(h.path(recordsDir + "refusals.json")) {
				t.Error("the lock still counts as held")
			}
		},
	})
}

func TestCommandsThatMisbehave(t *testing.T) {
	sideBySide(t, map[string]func(*testing.T, home){
		"fails for six": func(t *testing.T, h home) {
			h.useAsCLI(t, "#!/bin/sh\necho no login >&2\nexit 42\n")
			var callers []running
			for range 6 {
				callers = append(callers, start(t, h.command(wrapped...)))
			}
			for _, r := range callers {
				r.expect(t, 42, "no login")
			}
		},
		"credential_process fails": func(t *testing.T, h home) {
			h.useProcess(t, "#!/bin/sh\nexit 42\n")
			start(t, h.command(devToken...)).expect(t, 1, "gave no keys")
		},
		"prints without end": func(t *testing.T, h home) {
			h.write(t, "bin/aws", "#!/bin/sh\ntrap '' PIPE\nhead -c 2000000 /dev/zero\nexec sleep 600\n")
			start(t, h.command(wrapped...)).expect(t, 1, "aws printed more than 1 MiB")
			h.write(t, "bin/aws", "#!/bin/sh\nhead -c 1048576 /dev/zero\n")
			if end := start(t, h.command(wrapped...)).wait(t); end.code != 0 || len(end.stdout) != 1<<20 {
				t.Errorf("exit code %d, with %d bytes", end.code, len(end.stdout))
			}
		},
		"leaves its output open": func(t *testing.T, h home) {
			h.write(t, "bin/aws", "#!/bin/sh\nsleep 600 &\necho $! >child\necho reply\n")
			r := start(t, h.command(wrapped...))
			h.child(t)
			r.expect(t, 0, "reply")
		},
		"credential_process hangs under prune": func(t *testing.T, h home) {
			h.useProcess(t, hangs)
			h.dns.Remove(prodHost)
			r := start(t, h.command("prune", "--yes"))
			h.child(t)
			r.expect(t, 0, "EKS: no sign")
		},
	})
}

// silentServer takes connections and never answers. asked is closed once it has had one.
func silentServer(t *testing.T) (addr string, asked chan struct{}) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	t.Cleanup(func() { _ = listener.Close() })
	asked = make(chan struct{})
	go func() {
		tell := sync.OnceFunc(func() { close(asked) })
		for {
			conn, err := listener.Accept()
			if err != nil {
				return
			}
			defer conn.Close()
			tell()
		}
	}()
	return listener.Addr().String(), asked
}

// keeps checks that status and prune end, and that silence is no sign of death.
func (h home) keeps(t *testing.T) {
	t.Helper()
	before := contents(h.kubeconfigs[0])
	status, prune := start(t, h.command("status")), start(t, h.command("prune", "--yes"))
	status.expect(t, 0, "prod")
	prune.expect(t, 0, "prod")
	if contents(h.kubeconfigs[0]) != before {
		t.Error("the kubeconfig has changed")
	}
}

func TestServersThatNeverAnswer(t *testing.T) {
	stopsDaemon := func(t *testing.T, h home, asked chan struct{}) {
		r := start(t, h.command("daemon"))
		select {
		case <-asked:
		case <-time.After(patience):
			t.Fatal("the daemon has not asked")
		}
		must(t, r.Process.Signal(syscall.SIGTERM))
		r.expect(t, 0, "msg=stopped")
	}
	silentAPI := func(t *testing.T, h home) chan struct{} {
		addr, asked := silentServer(t)
		_, port, _ := net.SplitHostPort(addr)
		h.write(t, "kubeconfig-1", strings.Replace(prodFile, prodHost, prodHost+":"+port, 1))
		return asked
	}
	sideBySide(t, map[string]func(*testing.T, home){
		"DNS": func(t *testing.T, h home) {
			for _, name := range []string{devHost, prodHost, world.ControlName} {
				h.dns.Ignore(name)
			}
			h.aws.Fail(standin.EKS, standin.Deny)
			h.judges(t)
			h.keeps(t)
			h.run(t, "use")
		},
		"EKS and STS": func(t *testing.T, h home) {
			h.aws.Fail(standin.EKS, standin.Hang)
			h.aws.Fail(standin.STS, standin.Hang)
			h.dns.Remove(prodHost)
			start(t, h.command(devToken...)).expect(t, 0, nativeToken)
			start(t, h.command(prodToken...)).expect(t, 11, "no-such-host")
			h.keeps(t)
			h.run(t, "use")
		},
		"STS alone": func(t *testing.T, h home) {
			h.aws.Fail(standin.STS, standin.Hang)
			h.dns.Remove(prodHost)
			h.keeps(t)
		},
		"STS for a role": func(t *testing.T, h home) {
			h.aws.Fail(standin.STS, standin.Hang)
			start(t, h.command(append(devToken, "--role-arn", "arn:aws:iam::111122223333:role/admin")...)).expect(t, 1, "cannot assume the role")
		},
		"API server": func(t *testing.T, h home) {
			silentAPI(t, h)
			h.aws.Fail(standin.EKS, standin.Deny)
			h.keeps(t)
			// use asks an entry of its cluster's earlier life whether it still works.
			h.write(t, "terraform.tfstate", strings.Replace(contents(h.path("terraform.tfstate")), `"dev","arn":"arn:aws:eks:us-west-2:111122223333:cluster/dev"`,
				`"prod","arn":"arn:aws:eks:us-west-2:111122223333:cluster/prod"`, 1))
			start(t, h.command("use")).expect(t, 0, "refreshed")
		},
		"API server for a proof": func(t *testing.T, h home) {
			addr, _ := silentServer(t)
			h.write(t, "main.tf", `resource "kubernetes_config_map_v1" "app" {}`)
			h.write(t, "terraform.tfstate", `{"version":4,"serial":1,"lineage":"l","resources":[{"mode":"managed","type":"kubernetes_config_map_v1",
"name":"app","provider":"provider[\"registry.terraform.io/hashicorp/kubernetes\"]",
"instances":[{"attributes":{"metadata":[{"name":"app","namespace":"default","uid":"u"}]}}]}]}`)
			start(t, h.command("token", "--server", "https://"+addr, "--cluster-name", "dev", "--region", world.Region)).expect(t, 14, "reading kubernetes_config_map_v1.app")
		},
		"API server for the daemon": func(t *testing.T, h home) { stopsDaemon(t, h, silentAPI(t, h)) },
		"AWS for the daemon": func(t *testing.T, h home) {
			addr, asked := silentServer(t)
			h.env = append(h.env, "AWS_ENDPOINT_URL=http://"+addr)
			h.dns.Remove(prodHost)
			stopsDaemon(t, h, asked)
		},
		"DNS for the daemon": func(t *testing.T, h home) {
			conn, err := net.ListenPacket("udp", "127.0.0.1:0")
			must(t, err)
			defer conn.Close()
			asked := make(chan struct{})
			go func() {
				_, _, _ = conn.ReadFrom(make([]byte, 512)) // the question does not matter
				close(asked)
			}()
			h.env = append(h.env, "KGUARD_DNS_SERVER="+conn.LocalAddr().String())
			h.aws.Fail(standin.EKS, standin.Deny)
			stopsDaemon(t, h, asked)
		},
	})
}

func TestPipesInPlaceOfFiles(t *testing.T) {
	pipe := func(t *testing.T, path string) {
		must(t, errors.Join(os.RemoveAll(path), os.MkdirAll(filepath.Dir(path), 0o700), syscall.Mkfifo(path, 0o600)))
	}
	tests := map[string]func(*testing.T, home){
		"records and caches": func(t *testing.T, h home) {
			h.run(t, "install")
			h.judges(t)
			for path := range h.files(t) {
				if !isUsers(path) {
					pipe(t, path)
				}
			}
			start(t, h.command("status")).expect(t, 0, "prod")
			h.judges(t)
			start(t, h.command("explain")).expect(t, 0, "wrong-cluster")
		},
		"CA": func(t *testing.T, h home) {
			pipe(t, h.path("ca.pem"))
			h.write(t, "kubeconfig-1", strings.Replace(prodFile, "{server:", "{certificate-authority: ca.pem, server:", 1))
			status := start(t, h.command("status"))
			h.judges(t)
			status.expect(t, 0, "prod")
		},
	}
	// The verdict depends on what the file is for, but there is one, and prod gets no token.
	for _, name := range []string{
		"terraform.tfstate", ".kguard.yaml", ".config/kguard/config.yaml", "more.tf", "terraform.tfvars",
		".terraform/terraform.tfstate", ".terraform/environment", ".terraform/modules/modules.json", ".terraform.lock.hcl",
	} {
		tests[name] = func(t *testing.T, h home) {
			pipe(t, h.path(name))
			if end := start(t, h.command(prodToken...)).wait(t); end.code <= 0 || end.stdout != "" || !strings.HasPrefix(end.stderr, "kguard: ") {
				t.Errorf("%+v", end)
			}
		}
	}
	sideBySide(t, tests)
}

func TestHundredPluginsAtOnce(t *testing.T) {
	h := newRootHome(t)
	must(t, world.BundleAWS())
	h.write(t, world.SignedLog, "")
	h.env = append(h.env, "TOKEN_END="+time.Now().Add(14*time.Minute).UTC().Format(time.RFC3339))
	var dev, prod []running
	for range 50 {
		dev, prod = append(dev, start(t, h.shell(wrapped...))), append(prod, start(t, h.shell(prodToken...)))
	}
	for i := range dev {
		dev[i].expect(t, 0, world.TokenFor("dev"))
		prod[i].expect(t, 10, "wrong-cluster")
	}
	var refusals struct{ Record []struct{ Reason string } }
	must(t, json.Unmarshal([]byte(h.files(t)[h.path(recordsDir+"refusals.json")]), &refusals))
	// A caller gives up on a lock rather than hold its client up, so on a slow machine neither count is exact.
	signings := strings.Count(contents(h.path(world.SignedLog)), "\n")
	t.Logf("%d refusals recorded, %d signings", len(refusals.Record), signings)
	if len(refusals.Record) == 0 || signings == len(dev) {
		t.Error("no refusal was recorded, or no signing was shared")
	}
	start(t, h.command("explain")).expect(t, 0, "wrong-cluster")
}
