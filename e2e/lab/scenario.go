package lab

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"
)

// A Scenario is one person's machine: a home directory with AWS credentials
// and a kubeconfig that has the contexts dev and prod, not yet guarded. Its
// methods end the test when they fail.
type Scenario struct {
	Dev, Prod *Cluster

	t         testing.TB
	logf      func(format string, args ...any)
	poll      time.Duration // between two looks at a condition
	lab       *Lab
	home      string
	namespace string
	env       []string
	bucket    *Bucket
}

// Scenario marks the test as parallel, and gives it a machine of its own and
// a namespace in dev and prod.
func (l *Lab) Scenario(t *testing.T) *Scenario {
	t.Helper()
	t.Parallel()
	return l.machine(t).withContexts()
}

func (s *Scenario) withContexts() *Scenario {
	s.t.Helper()
	l := s.lab
	s.Dev, s.Prod = s.enter(l.dev), s.enter(l.prod)

	kubeconfig, err := l.once("kubeconfig", func() ([]byte, error) {
		for _, name := range []string{"prod", "dev"} {
			if err := s.updateKubeconfig(name).failure(); err != nil {
				return nil, err
			}
		}
		return os.ReadFile(s.Path(kubeconfigFile))
	})
	s.must(err)
	s.Write(kubeconfigFile, string(kubeconfig))
	s.setNamespace("dev")
	s.setNamespace("prod")
	return s
}

func (l *Lab) machine(t testing.TB) *Scenario {
	t.Helper()
	s := &Scenario{t: t, logf: t.Logf, poll: pollInterval, lab: l, namespace: fmt.Sprintf("s%d", l.scenarios.Add(1))}
	if b, ok := t.(*testing.B); ok {
		s.logf, s.poll = logOnFailure(b), benchPollInterval
	}
	// Not t.TempDir: a test's name in a path could satisfy a check on output.
	s.home = filepath.Join(l.dir, s.namespace)
	s.must(os.MkdirAll(s.Path("run"), 0o700))
	s.env = []string{
		"HOME=" + s.home,
		"PATH=" + filepath.Join(l.dir, "bin") + ":" + filepath.Join(l.tools, "bin") + ":/usr/bin:/bin",
		"XDG_CONFIG_HOME=" + s.Path(".config"), "XDG_STATE_HOME=" + s.Path(".local/state"),
		"XDG_CACHE_HOME=" + s.Path(".cache"), "XDG_RUNTIME_DIR=" + s.Path("run"),
		"AWS_ENDPOINT_URL=" + l.aws.URL(), "AWS_EC2_METADATA_DISABLED=true",
		"CHECKPOINT_DISABLE=1", "TF_INPUT=0",
		"TF_VAR_namespace=" + s.namespace, "TF_VAR_chart=" + s.Path("chart"),
		// Short-lived Go programs, the aws provider above all, spend much of their time collecting garbage.
		"GOGC=400",
		// With OpenTofu on the PATH, Terragrunt gives all units one provider cache, even those that run
		// Terraform. Terraform takes no lock on it, so one of two inits at once can fail.
		"TG_NO_AUTO_PROVIDER_CACHE_DIR=true",
	}
	s.Write(".aws/config", "[default]\nregion = "+region+"\n")
	s.Write(".aws/credentials", fmt.Sprintf("[default]\naws_access_key_id = %s\naws_secret_access_key = %s\n",
		l.user.AccessKeyID, l.user.SecretAccessKey))
	s.Write(".terraformrc", fmt.Sprintf("provider_installation {\n  filesystem_mirror {\n    path = %q\n  }\n}\n", l.mirror()))
	s.Write("chart/Chart.yaml", "apiVersion: v2\nname: tiny\nversion: 0.1.0\n")
	s.Write("chart/templates/configmap.yaml", "apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: {{ .Release.Name }}\n")
	return s
}

// Path returns the absolute path of a file in the home directory.
func (s *Scenario) Path(name string) string { return filepath.Join(s.home, name) }

// Namespace is the scenario's own in every cluster.
func (s *Scenario) Namespace() string { return s.namespace }

// Write makes a file in the home directory.
func (s *Scenario) Write(name, content string) {
	s.t.Helper()
	s.must(writeFile(s.Path(name), content))
}

// Script makes a shell script in the home directory, and returns its path.
func (s *Scenario) Script(name, body string) string {
	s.t.Helper()
	s.Write(name, "#!/bin/sh\n"+body+"\n")
	s.Run("chmod", "+x", name).Succeeds()
	return s.Path(name)
}

// Setenv sets a variable for the commands that start from now on.
func (s *Scenario) Setenv(name, value string) {
	others := slices.DeleteFunc(slices.Clone(s.env), func(variable string) bool { return strings.HasPrefix(variable, name+"=") })
	s.env = slices.Concat(others, []string{name + "=" + value})
}

// AddProfile adds an AWS profile with the keys of a user in that account.
func (s *Scenario) AddProfile(name, account string) {
	s.t.Helper()
	profiles, err := os.ReadFile(s.Path(".aws/credentials"))
	s.must(err)
	user := s.lab.aws.AddUser(account, name)
	s.Write(".aws/credentials", fmt.Sprintf("%s[%s]\nregion = %s\naws_access_key_id = %s\naws_secret_access_key = %s\n",
		profiles, name, region, user.AccessKeyID, user.SecretAccessKey))
}

// Guard runs kguard install.
func (s *Scenario) Guard() {
	s.t.Helper()
	s.Run("kguard", "install").Succeeds()
}

// Use makes the cluster's context the current one.
func (s *Scenario) Use(c *Cluster) {
	s.t.Helper()
	s.KubectlConfig("use-context", c.Name)
}

// AddContext has the AWS CLI write an entry, which is unguarded, and switch to it.
func (s *Scenario) AddContext(c *Cluster) {
	s.t.Helper()
	s.updateKubeconfig(c.Name).Succeeds()
	s.setNamespace(c.Name)
}

// SignsWith replaces the command of the cluster's user with a shell script.
func (s *Scenario) SignsWith(c *Cluster, script string) {
	s.t.Helper()
	s.KubectlConfig("set-credentials", c.ARN(), "--exec-command", s.Script("sign-"+c.Name, script))
}

func (s *Scenario) updateKubeconfig(name string) *Result {
	s.t.Helper()
	return s.Run("aws", "eks", "update-kubeconfig", "--name", name, "--alias", name)
}

func (s *Scenario) setNamespace(context string) {
	s.t.Helper()
	s.KubectlConfig("set-context", context, "--namespace", s.namespace)
}

func (s *Scenario) must(err error) {
	s.t.Helper()
	if err != nil {
		s.t.Fatal(err)
	}
}
