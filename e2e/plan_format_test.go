//go:build e2e

package e2e

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"kguard/e2e/sample"
	"kguard/internal/terraform"
)

const beforePlan = `
variable "text" { default = "a" }
variable "list" {}
variable "object" { type = object({ count = number, tags = map(string) }) }

resource "terraform_data" "kept" { input = "a" }
resource "terraform_data" "updated" { input = var.text }
resource "terraform_data" "replaced" { triggers_replace = var.text }
resource "terraform_data" "created_first" {
  triggers_replace = var.text
  lifecycle { create_before_destroy = true }
}
`

const onlyBeforePlan = `
resource "terraform_data" "deleted" {}
resource "terraform_data" "forgotten" {}
resource "terraform_data" "old" {}
`

const onlyInPlan = `
resource "terraform_data" "created" { for_each = toset(["a.b"]) }
resource "terraform_data" "new" {}

moved {
  from = terraform_data.old
  to   = terraform_data.new
}

removed {
  from = terraform_data.forgotten
  lifecycle { destroy = false }
}

data "kubernetes_config_map_v1" "deferred" {
  metadata { name = terraform_data.updated.output }
}

ephemeral "kubernetes_token_request_v1" "opened" {
  metadata {
    name      = "robot"
    namespace = var.namespace
  }
}
`

const failingPlan = `
resource "terraform_data" "failing" {
  lifecycle {
    precondition {
      condition     = var.text == "never"
      error_message = "It fails."
    }
  }
}`

// describe gives what both forms of a plan have.
func describe(plan *terraform.Plan) string {
	lines := []string{fmt.Sprint("failed ", plan.Failed), fmt.Sprint("destroys ", plan.Destroys)}
	for _, name := range slices.Sorted(maps.Keys(plan.Variables)) {
		lines = append(lines, "variable "+name+" "+plan.Variables[name].GoString())
	}
	for _, address := range plan.Prior() {
		lines = append(lines, "prior "+address)
	}
	for _, c := range plan.Changes {
		moved := strings.TrimPrefix(c.Previous, c.Address)
		lines = append(lines, fmt.Sprintf("%s %v of %s from %q reason %t unknown %v", c.Address, c.Actions, c.Type, moved, c.HasReason, c.Unknown))
	}
	return strings.Join(slices.Sorted(slices.Values(lines)), "\n")
}

// The format of a saved plan is not documented, so it is held against what its own program says of it.
func TestSavedPlanIsReadAsItsProgramShowsIt(t *testing.T) {
	for binary, partial := range map[string]string{"terraform": "-target=terraform_data.kept", "tofu": "-exclude=terraform_data.kept"} {
		t.Run(binary, func(t *testing.T) {
			s := theLab.Scenario(t)
			s.Dev.ServiceAccountToken("robot")
			s.Setenv("TF_VAR_env", "dev")
			root := s.RootOf(binary, "app", byFile(s), note, beforePlan, onlyBeforePlan).OnS3().SelectWorkspace("blue")
			root.Write("terraform.tfvars", `list = ["a", 1, true]`, `object = { count = 2.5, tags = { team = "a" } }`)
			root.Apply().Succeeds()
			s.Dev.DeleteConfigMap("note")
			s.Setenv("TF_VAR_text", "b")

			read := func(file string) (*terraform.Root, *terraform.Plan) {
				elsewhere := sample.Must(terraform.OpenRoot(s.Path("."), nil))
				plan, err := elsewhere.ReadPlan(t.Context(), s.Path("app/"+file), func(bool) string {
					t.Fatalf("%s was not unpacked", file)
					return ""
				})
				noError(t, err)
				elsewhere.Follow(plan)
				return elsewhere, plan
			}
			agrees := func(want string, args ...string) *terraform.Plan {
				t.Helper()
				root.Terraform(append([]string{"plan", "-out=saved"}, args...)...)
				root.Run("sh", "-c", binary+" show -json saved >shown").Succeeds()
				followed, saved := read("saved")
				_, shown := read("shown")
				if got := describe(saved); got != describe(shown) || !strings.Contains(got, want) {
					t.Errorf("plan %v, which must have %q, is unpacked as\n%s\n\nand shown as\n%s", args, want, got, describe(shown))
				}
				own := sample.Must(terraform.OpenRoot(s.Path("app"), nil))
				if followed.Backend != "s3" || followed.Workspace != "blue" || !maps.Equal(followed.Location, own.Location) {
					t.Errorf("plan %v is for %+v, and its root for %+v", args, followed.Selection, own.Selection)
				}
				return saved
			}

			agrees("destroys true", "-destroy")
			agrees("failed false", partial)
			root.Write("main.tf", byFile(s), note, beforePlan, onlyInPlan)
			if plan := agrees("[forget]"); !slices.Equal(plan.Vanished, []string{noteAddress}) {
				t.Errorf("%q have vanished", plan.Vanished)
			}
			root.Write("failing.tf", failingPlan)
			agrees("failed true")
		})
	}
}
