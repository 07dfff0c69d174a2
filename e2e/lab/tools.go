package lab

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/gofrs/flock"
)

type provider struct{ name, version string }

var (
	awsProvider = provider{"aws", "6.46.0"}
	providers   = []provider{awsProvider, {"helm", "3.1.2"}, {"kubernetes", "3.1.0"}}
	// kubectlProvider is only in the roots that ask for it.
	kubectlProvider = provider{"kubectl", "2.1.3"}
	// providerTwo too. It cannot be installed beside version 3, so it has a prefix of its own, inside the other.
	providerTwo = provider{"kubernetes", "2.38.0"}
)

var programs = []string{
	"terraform=1.15.5", "opentofu=1.11.5", "terragrunt=1.0.6",
	"kubernetes-server=1.34.3", "kubernetes-client=1.34.3", "etcd=3.4.16", "kubernetes-helm=4.2.0",
	"awscli=2.36.47", "moto=5.1.22", "flask", "flask-cors", "mise=2026.4.3", "consul=1.7.3",
	"python-kubernetes=35.0.0",
}

// oldPythonClient tells no plugin which cluster it wants. It has a prefix of its own, inside the other.
const oldPythonClient, oldPythonPrefix = "python-kubernetes=29.0.0", "old-python"

const providerTwoPrefix = "provider-two"

func (p provider) pin() string { return "terraform-provider-" + p.name + "=" + p.version }

// installTools returns a prefix that holds the pinned tools. It is named after
// the pins, so that changing one installs afresh.
func installTools() (string, error) {
	pins := slices.Clone(programs)
	for _, p := range append(slices.Clone(providers), kubectlProvider) {
		pins = append(pins, p.pin())
	}
	cache, err := os.UserCacheDir()
	if err != nil {
		return "", err
	}
	key := sha256.Sum256([]byte(strings.Join(pins, " ") + " " + oldPythonClient + " " + providerTwo.pin()))
	prefix := filepath.Join(cache, "kguard-e2e", fmt.Sprintf("%x", key[:6]))
	if err := os.MkdirAll(filepath.Dir(prefix), 0o750); err != nil {
		return "", err
	}
	lock := flock.New(prefix + ".lock")
	if err := lock.Lock(); err != nil {
		return "", err
	}
	defer func() { _ = lock.Unlock() }()

	complete := filepath.Join(prefix, "pins.txt")
	if _, err := os.Stat(complete); err == nil {
		return prefix, nil
	}
	if _, err := exec.LookPath("micromamba"); err != nil {
		return "", errors.New("micromamba is not on PATH: install it, and the lab will get Terraform, Kubernetes and the AWS CLI from conda-forge")
	}
	// An interrupted installation may have left half a prefix.
	if err := os.RemoveAll(prefix); err != nil {
		return "", err
	}
	fmt.Fprintln(os.Stderr, "lab: installing tools into", prefix)
	if err := createPrefix(prefix, pins...); err != nil {
		return "", err
	}
	if err := createPrefix(filepath.Join(prefix, oldPythonPrefix), oldPythonClient); err != nil {
		return "", err
	}
	if err := createPrefix(filepath.Join(prefix, providerTwoPrefix), providerTwo.pin()); err != nil {
		return "", err
	}
	return prefix, writeFile(complete, strings.Join(pins, "\n")+"\n")
}

func createPrefix(prefix string, pins ...string) error {
	args := append([]string{"create", "--yes", "--quiet", "--prefix", prefix, "--override-channels", "-c", "conda-forge"}, pins...)
	if out, err := exec.Command("micromamba", args...).CombinedOutput(); err != nil {
		return fmt.Errorf("micromamba: %w\n%s", err, out)
	}
	return nil
}

// OldPython is the path of a Python whose Kubernetes client is older than version 32.
func (s *Scenario) OldPython() string {
	return filepath.Join(s.lab.tools, oldPythonPrefix, "bin", "python")
}

// provideKguard puts the binary under test at path.
func provideKguard(path string) error {
	given := os.Getenv(binaryVariable)
	if given == "" {
		if out, err := exec.Command("go", "build", "-o", path, "kguard/cmd/kguard").CombinedOutput(); err != nil {
			return fmt.Errorf("building kguard: %w\n%s", err, out)
		}
		return nil
	}
	given, err := filepath.Abs(given)
	if err == nil {
		_, err = exec.LookPath(given)
	}
	if err != nil {
		return fmt.Errorf("%s: %w", binaryVariable, err)
	}
	return symlink(given, path)
}
