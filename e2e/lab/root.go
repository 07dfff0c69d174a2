package lab

import (
	"crypto/rand"
	"encoding/json"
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

	variables = `variable "namespace" {}
variable "chart" {}
`
)

// A Root is an initialised Terraform root with local state. Its code can use
// var.namespace, and var.chart, the path of a chart of one ConfigMap.
type Root struct {
	s    *Scenario
	name string
}

// Root makes a root in the home directory, from pieces of HCL.
func (s *Scenario) Root(name string, code ...string) *Root {
	s.t.Helper()
	r := &Root{s: s, name: name}
	r.write("variables.tf", variables)
	r.write("main.tf", strings.Join(code, "\n"))

	// This is what terraform init leaves, but for the lock file's hashes: with
	// those, every command would read the aws provider's 1.3 GB.
	var lock strings.Builder
	for _, p := range providers {
		source := "registry.terraform.io/hashicorp/" + p.name
		fmt.Fprintf(&lock, "provider %q {\n  version = %q\n}\n", source, p.version)
		dir := filepath.Join(source, p.version, runtime.GOOS+"_"+runtime.GOARCH)
		s.must(symlink(filepath.Join(s.lab.mirror(), dir), r.path(".terraform/providers/"+dir)))
	}
	r.write(".terraform.lock.hcl", lock.String())
	return r
}

func (l *Lab) mirror() string { return filepath.Join(l.tools, "plugins") }

// EKSCluster is the HCL of aws_eks_cluster.this, for a cluster of that name.
func EKSCluster(name string) string { return eksCluster(strconv.Quote(name)) }

func eksCluster(nameExpression string) string {
	return fmt.Sprintf(`resource "aws_eks_cluster" "this" {
  name     = %s
  role_arn = %q
  vpc_config {
    subnet_ids = [%q]
  }
}
`, nameExpression, clusterRole, clusterSubnet)
}

// Manages puts the cluster in the root's code and state, as aws_eks_cluster.this.
func (r *Root) Manages(c *Cluster) *Root {
	r.s.t.Helper()
	r.write("cluster.tf", EKSCluster(c.Name))
	r.write("terraform.tfstate", r.s.stateOf(c))
	return r
}

// ManagesByWorkspace gives each cluster a workspace of its name that manages it.
func (r *Root) ManagesByWorkspace(clusters ...*Cluster) *Root {
	r.s.t.Helper()
	r.write("cluster.tf", eksCluster("terraform.workspace"))
	for _, c := range clusters {
		r.write("terraform.tfstate.d/"+c.Name+"/terraform.tfstate", r.s.stateOf(c))
	}
	return r
}

var lineage = regexp.MustCompile(`"lineage": "[^"]*"`)

// stateOf returns the state that the aws provider writes on importing the
// cluster, under a lineage of its own.
func (s *Scenario) stateOf(c *Cluster) string {
	s.t.Helper()
	state, err := s.lab.once("state of "+c.api.eks.Endpoint, func() ([]byte, error) {
		importer := s.lab.machine(s.t).Root("import", EKSCluster(c.Name))
		if err := importer.Terraform("import", "aws_eks_cluster.this", c.Name).failure(); err != nil {
			return nil, err
		}
		return os.ReadFile(importer.path("terraform.tfstate"))
	})
	s.must(err)
	return lineage.ReplaceAllString(string(state), fmt.Sprintf(`"lineage": %q`, rand.Text()))
}

// Start starts a command in the root.
func (r *Root) Start(command ...string) *Process {
	r.s.t.Helper()
	return r.s.start(r.path("."), command)
}

// Run runs a command in the root.
func (r *Root) Run(command ...string) *Result {
	r.s.t.Helper()
	return r.Start(command...).Wait()
}

// Terraform runs terraform in the root.
func (r *Root) Terraform(args ...string) *Result {
	r.s.t.Helper()
	return r.Run(append([]string{"terraform"}, args...)...)
}

// Apply runs terraform apply, approved.
func (r *Root) Apply(args ...string) *Result {
	r.s.t.Helper()
	return r.Terraform(append([]string{"apply", "-auto-approve"}, args...)...)
}

// Destroy destroys one resource. The cluster stays, for other scenarios may share it.
func (r *Root) Destroy(address string) *Result {
	r.s.t.Helper()
	return r.Terraform("destroy", "-auto-approve", "-target="+address)
}

// HasInState asserts that these are all the resources of the default
// workspace, and that its lock was released.
func (r *Root) HasInState(addresses ...string) {
	r.s.t.Helper()
	data, err := os.ReadFile(r.path("terraform.tfstate"))
	r.s.must(err)
	var state struct {
		Resources []struct {
			Module, Type, Name string
			Instances          []struct{}
		}
	}
	r.s.must(json.Unmarshal(data, &state))
	var got []string
	for _, resource := range state.Resources {
		if len(resource.Instances) > 0 {
			got = append(got, strings.TrimPrefix(resource.Module+"."+resource.Type+"."+resource.Name, "."))
		}
	}
	r.s.same("the state of "+r.name, got, addresses)
	if _, err := os.Stat(r.path(".terraform.tfstate.lock.info")); err == nil {
		r.s.t.Fatalf("the state of %s is still locked", r.name)
	}
}

func (r *Root) path(name string) string { return r.s.Path(filepath.Join(r.name, name)) }

func (r *Root) write(name, content string) {
	r.s.t.Helper()
	r.s.Write(filepath.Join(r.name, name), content)
}
