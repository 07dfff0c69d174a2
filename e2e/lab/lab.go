// Package lab runs kguard among real tools: Terraform, OpenTofu, Terragrunt,
// their providers, kubectl, the AWS CLI, moto, etcd and one kube-apiserver per
// cluster. It owns their installation, the loopback-only namespace that they
// live in, and the private files of each scenario.
package lab

import (
	"errors"
	"fmt"
	"net/netip"
	"os"
	"os/exec"
	"path/filepath"
	"sync"
	"sync/atomic"
	"testing"

	"golang.org/x/sync/errgroup"

	"kguard/e2e/standin"
)

const (
	account = "111122223333"
	region  = "us-west-2"

	// binaryVariable names a kguard to test in place of a fresh build.
	binaryVariable = "KGUARD_E2E_BINARY"
	// These two tell the test binary that it is inside the namespace.
	dirVariable   = "KGUARD_E2E_LAB_DIR"
	toolsVariable = "KGUARD_E2E_LAB_TOOLS"
)

// Lab holds what all scenarios share. The zero value is ready for Run.
type Lab struct {
	dir   string // removed when the tests end
	tools string

	dns  *standin.DNS
	aws  *standin.AWS
	user standin.AWSCredentials
	etcd *server

	dev, prod *apiserver

	scenarios  atomic.Int32
	addresses  atomic.Int32
	mu         sync.Mutex
	apiservers map[string]*apiserver // by ARN
	made       sync.Map              // name → func() ([]byte, error), see once
}

// Run is the body of TestMain, and returns its exit code. It prepares the
// tools while there is a network, and then runs the test binary again without one.
func (l *Lab) Run(m *testing.M) int {
	l.dir, l.tools = os.Getenv(dirVariable), os.Getenv(toolsVariable)
	run := l.runOutside
	if l.dir != "" {
		run = func() (int, error) { return l.runInside(m) }
	}
	code, err := run()
	if err != nil {
		fmt.Fprintln(os.Stderr, "lab:", err)
		return 1
	}
	return code
}

func (l *Lab) runOutside() (int, error) {
	isolated, err := isolation()
	if err != nil {
		return 0, err
	}
	if l.tools, err = installTools(); err != nil {
		return 0, err
	}
	if l.dir, err = os.MkdirTemp("", "kguard-e2e-"); err != nil {
		return 0, err
	}
	defer func() { _ = os.RemoveAll(l.dir) }()
	if err := provideKguard(filepath.Join(l.dir, "bin", "kguard")); err != nil {
		return 0, err
	}
	self, err := os.Executable()
	if err != nil {
		return 0, err
	}
	tests := exec.Command(self, os.Args[1:]...)
	tests.Env = append(os.Environ(), dirVariable+"="+l.dir, toolsVariable+"="+l.tools)
	tests.Stdout, tests.Stderr = os.Stdout, os.Stderr
	tests.SysProcAttr = isolated
	if err := tests.Start(); err != nil {
		return 0, fmt.Errorf("cannot make a network namespace, which needs root or unprivileged user namespaces: %w", err)
	}
	err = tests.Wait()
	if exit, ok := errors.AsType[*exec.ExitError](err); ok && exit.Exited() {
		return exit.ExitCode(), nil
	}
	return 0, err
}

func (l *Lab) runInside(m *testing.M) (int, error) {
	err := furnishNamespace(l.dir)
	if err != nil {
		return 0, err
	}
	if l.dns, err = standin.NewDNS("127.0.0.1:53"); err != nil {
		return 0, err
	}
	defer l.dns.Close()
	// That a cluster's name is not found means something only while this one is.
	l.dns.Set("eks."+region+".amazonaws.com", netip.MustParseAddr("127.0.0.1"))

	l.aws = standin.NewAWS()
	defer l.aws.Close()
	l.user = l.aws.AddUser(account, "lab")
	l.aws.OnCreate(l.startAPIServer)
	l.aws.OnDelete(func(c standin.EKSCluster) error { return l.destroy(c.ARN()) })

	if err := l.startEtcd(); err != nil {
		return 0, err
	}
	defer l.etcd.stop()

	l.apiservers = map[string]*apiserver{}
	defer l.stopAPIServers()
	var shared errgroup.Group
	shared.Go(func() (err error) { l.dev, err = l.create("dev"); return err })
	shared.Go(func() (err error) { l.prod, err = l.create("prod"); return err })
	var moto *server
	shared.Go(func() (err error) { moto, err = l.startMoto(); return err })
	err = shared.Wait()
	if moto != nil {
		defer moto.stop()
	}
	if err != nil {
		return 0, err
	}
	return m.Run(), nil
}

// once returns a file that slow tools make, and that scenarios then copy.
func (l *Lab) once(name string, produce func() ([]byte, error)) ([]byte, error) {
	first, _ := l.made.LoadOrStore(name, sync.OnceValues(produce))
	return first.(func() ([]byte, error))()
}

func writeFile(path, content string) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	return os.WriteFile(path, []byte(content), 0o600)
}

func symlink(target, path string) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	return os.Symlink(target, path)
}
