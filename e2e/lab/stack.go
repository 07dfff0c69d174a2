package lab

import (
	"crypto/rand"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"strconv"
	"strings"
)

const (
	clusterRole   = "arn:aws:iam::" + account + ":role/eks"
	clusterSubnet = "subnet-0123"

	terraformRegistry = "registry.terraform.io"
	tofuRegistry      = "registry.opentofu.org"

	variables = `variable "namespace" {}
variable "chart" {}
`
)

// A Stack is an initialised Terraform root, with local state unless it is given
// a backend. Its code can use var.namespace, and var.chart, the path of a chart
// of one ConfigMap.
type Stack struct {
	s         *Scenario
	name      string
	binary    string
	key       string // of the state in the scenario's bucket, if it is there
	workspace string // empty for the default
}

// Root makes a root in the home directory, from pieces of HCL.
func (s *Scenario) Root(name string, code ...string) *Stack {
	s.t.Helper()
	return s.root("terraform", terraformRegistry, name, code)
}

// TofuRoot makes a root that OpenTofu has initialised, and runs.
func (s *Scenario) TofuRoot(name string, code ...string) *Stack {
	s.t.Helper()
	return s.root("tofu", tofuRegistry, name, code)
}

// RootOf makes a root of terraform or tofu.
func (s *Scenario) RootOf(binary, name string, code ...string) *Stack {
	s.t.Helper()
	if binary == "tofu" {
		return s.TofuRoot(name, code...)
	}
	return s.Root(name, code...)
}

// Dir makes a directory to run commands in, which is no root.
func (s *Scenario) Dir(name string) *Stack {
	s.t.Helper()
	s.must(os.MkdirAll(s.Path(name), 0o700))
	return &Stack{s: s, name: name}
}

func (s *Scenario) root(binary, registry, name string, code []string) *Stack {
	s.t.Helper()
	r := &Stack{s: s, name: name, binary: binary}
	r.Write("variables.tf", variables)
	r.Write("main.tf", code...)
	return r.install(registry, providers)
}

// WithKubectlProvider adds that provider to a root that Terraform runs.
func (r *Stack) WithKubectlProvider() *Stack {
	r.s.t.Helper()
	r.s.must(os.RemoveAll(r.path(".terraform/providers")))
	return r.install(terraformRegistry, append([]provider{kubectlProvider}, providers...))
}

// WithProviderTwo gives a root that Terraform runs version 2 of the kubernetes provider, and no other.
func (r *Stack) WithProviderTwo() *Stack {
	r.s.t.Helper()
	r.s.must(os.RemoveAll(r.path(".terraform/providers")))
	return r.install(terraformRegistry, []provider{providerTwo})
}

func (r *Stack) install(registry string, providers []provider) *Stack {
	s := r.s
	s.t.Helper()
	r.Write(".terraform.lock.hcl", lockFile(registry, providers...))
	for _, p := range providers {
		dir := filepath.Join("hashicorp", p.name, p.version, runtime.GOOS+"_"+runtime.GOARCH)
		mirror := s.lab.mirror()
		if p == providerTwo {
			mirror = filepath.Join(s.lab.tools, providerTwoPrefix, "plugins")
		}
		s.must(symlink(filepath.Join(mirror, terraformRegistry, dir), r.path(filepath.Join(".terraform/providers", registry, dir))))
	}
	return r
}

// lockFile is what init leaves, but for the hashes: with those, every command
// would read the aws provider's 1.3 GB.
func lockFile(registry string, locked ...provider) string {
	var lock strings.Builder
	for _, p := range locked {
		fmt.Fprintf(&lock, "provider %q {\n  version = %q\n}\n", registry+"/hashicorp/"+p.name, p.version)
	}
	return lock.String()
}

func (l *Lab) mirror() string { return filepath.Join(l.tools, "plugins") }

// EKSCluster is the HCL of aws_eks_cluster.this, for a cluster of that name.
func EKSCluster(name string) string { return EKSClusterWith("name = " + strconv.Quote(name)) }

// EKSClusterWith is the HCL of aws_eks_cluster.this, with these arguments, of which one is its name.
func EKSClusterWith(arguments ...string) string {
	return fmt.Sprintf(`resource "aws_eks_cluster" "this" {
  %s
  role_arn = %q
  vpc_config {
    subnet_ids = [%q]
  }
}
`, strings.Join(arguments, "\n  "), clusterRole, clusterSubnet)
}

// Manages puts the cluster in the root's code and state, as aws_eks_cluster.this.
func (r *Stack) Manages(c *Cluster) *Stack {
	r.s.t.Helper()
	r.Write("cluster.tf", EKSCluster(c.Name))
	r.Write("terraform.tfstate", r.s.stateOf(c))
	return r
}

// PinnedTo pins the root, in its selected workspace. Unlike Manages, that spares each run the aws provider's start.
func (r *Stack) PinnedTo(c *Cluster) *Stack {
	r.s.t.Helper()
	r.Run("kguard", "pin", c.Name).Succeeds()
	return r
}

// PinnedByWorkspace pins a workspace of each cluster's name to that cluster.
func (r *Stack) PinnedByWorkspace(clusters ...*Cluster) *Stack {
	r.s.t.Helper()
	lines := []string{"version: 2", "pins:"}
	for _, c := range clusters {
		lines = append(lines, fmt.Sprintf("  - {path: ., workspace: %s, clusters: [%q]}", c.Name, c.ARN()))
	}
	r.Write(".kguard.yaml", lines...)
	return r
}

// ManagesByWorkspace gives each cluster a workspace of its name that manages it.
func (r *Stack) ManagesByWorkspace(clusters ...*Cluster) *Stack {
	r.s.t.Helper()
	r.Write("cluster.tf", EKSClusterWith("name = terraform.workspace"))
	for _, c := range clusters {
		r.Write("terraform.tfstate.d/"+c.Name+"/terraform.tfstate", r.s.stateOf(c))
	}
	return r
}

var lineage = regexp.MustCompile(`"lineage": "[^"]*"`)

// stateOf returns the state that the aws provider writes on importing the
// cluster, under a lineage of its own.
func (s *Scenario) stateOf(c *Cluster) string {
	s.t.Helper()
	state, err := s.lab.once("state of "+c.eks.Endpoint, func() ([]byte, error) {
		importer := s.lab.machine(s.t).Root("import", EKSCluster(c.Name))
		if err := importer.Terraform("import", "aws_eks_cluster.this", c.Name).failure(); err != nil {
			return nil, err
		}
		return os.ReadFile(importer.path("terraform.tfstate"))
	})
	s.must(err)
	return lineage.ReplaceAllString(string(state), newLineage())
}

func newLineage() string { return fmt.Sprintf(`"lineage": %q`, rand.Text()) }

// Start starts a command in the root.
func (r *Stack) Start(command ...string) *Process {
	r.s.t.Helper()
	return r.s.start(r.path("."), command)
}

// Run runs a command in the root.
func (r *Stack) Run(command ...string) *Result {
	r.s.t.Helper()
	return r.Start(command...).Wait()
}

// Terraform runs the root's own binary in it: terraform, tofu or terragrunt.
func (r *Stack) Terraform(args ...string) *Result {
	r.s.t.Helper()
	return r.Run(append([]string{r.binary}, args...)...)
}

// Apply runs terraform apply, approved.
func (r *Stack) Apply(args ...string) *Result {
	r.s.t.Helper()
	return r.Terraform(append([]string{"apply", "-auto-approve"}, args...)...)
}

// Gated runs the root's own binary through kguard exec.
func (r *Stack) Gated(args ...string) *Result {
	r.s.t.Helper()
	return r.Run(append([]string{"kguard", "exec", "--", r.binary}, args...)...)
}

// GatedApply runs terraform apply through kguard exec, approved.
func (r *Stack) GatedApply(args ...string) *Result {
	r.s.t.Helper()
	return r.Gated(append([]string{"apply", "-auto-approve"}, args...)...)
}

// Move runs terraform apply through kguard exec --move, approved.
func (r *Stack) Move(to *Cluster, args ...string) *Result {
	r.s.t.Helper()
	return r.Run(append([]string{"kguard", "exec", "--move", to.Name, "--", r.binary, "apply", "-auto-approve"}, args...)...)
}

// Check runs kguard check, on a plan if one is given.
func (r *Stack) Check(plan ...string) *Result {
	r.s.t.Helper()
	return r.Run(append([]string{"kguard", "check"}, plan...)...)
}

// Destroy destroys one resource. The cluster stays, for other scenarios may share it.
func (r *Stack) Destroy(address string) *Result {
	r.s.t.Helper()
	return r.Terraform("destroy", "-auto-approve", "-target="+address)
}

func (r *Stack) path(name string) string { return r.s.Path(filepath.Join(r.name, name)) }

// Write makes or replaces a file in the root. The code that it was made from is main.tf.
func (r *Stack) Write(name string, code ...string) {
	r.s.t.Helper()
	r.s.Write(filepath.Join(r.name, name), strings.Join(code, "\n"))
}
