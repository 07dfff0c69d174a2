package lab

import (
	"fmt"
	"path/filepath"
	"strings"
)

const unitConfig = `terraform_binary = "terraform"

terraform {
  source = %q

  # Without this, init adds the aws provider's hash, and every command reads its 1.3 GB.
  extra_arguments "keep_lock_file" {
    commands  = ["init"]
    arguments = ["-lockfile=readonly"]
  }
}

inputs = { name = %q }
`

// Unit makes a Terragrunt unit with S3 state. Its code lies elsewhere, so
// Terraform runs in the unit's cache, and has the input as var.name.
func (s *Scenario) Unit(dir, input string, code ...string) *Stack {
	s.t.Helper()
	r := &Stack{s: s, name: dir, binary: "terragrunt", key: dir + ".tfstate"}
	source := filepath.Join("modules", dir)
	s.Write(filepath.Join(source, "variables.tf"), variables+"variable \"name\" {}\n")
	s.Write(filepath.Join(source, "main.tf"), strings.Join(code, "\n"))
	r.Write("backend.tf", s.Bucket().backend(r.key))
	r.Write("terragrunt.hcl", fmt.Sprintf(unitConfig, s.Path(source)+"//.", input))
	r.Write(".terraform.lock.hcl", lockFile(terraformRegistry, awsProvider))
	return r
}
