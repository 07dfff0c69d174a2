package check_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"kguard/config"
	"kguard/e2e/world"
	"kguard/internal/check"
	"kguard/internal/evidence"
	"kguard/internal/store"
	"kguard/internal/terraform/eval"
)

// run checks a root that has these files.
func run(t *testing.T, files map[string]string, vars ...eval.VarOption) check.Report {
	t.Helper()
	world.Enter(t, files)
	settings, err := config.Load()
	if err != nil {
		t.Fatal(err)
	}
	setup := evidence.Setup{Settings: settings, Store: store.Open()}
	report, err := check.Check(evidence.InDir(t.Context(), setup, ".", evidence.Checking), "", vars)
	if err != nil {
		t.Fatal(err)
	}
	return report
}

func expect(t *testing.T, report check.Report, want ...string) {
	t.Helper()
	var got []string
	for _, f := range report.Findings {
		got = append(got, fmt.Sprintf("%s:%d %s", f.File, f.Line, f.Rule))
	}
	if !slices.Equal(got, want) {
		t.Errorf("found %q, want %q", got, want)
	}
}

const oldExec = `variable "protocol" { default = "client.authentication.k8s.io/v1alpha1" }
# above
provider "kubernetes" {
  host = "https://dev.example"
  # inside
  exec { api_version = var.protocol }
}
# next
resource "kubernetes_namespace_v1" "app" {}
`

func TestFindingFollowsVariables(t *testing.T) {
	files := map[string]string{"main.tf": oldExec}
	expect(t, run(t, files), "main.tf:6 old-exec-version")
	expect(t, run(t, files, eval.VarOption{Value: "protocol=client.authentication.k8s.io/v1beta1"}))
}

func TestSilencing(t *testing.T) {
	for _, c := range []struct {
		place, comment string
		silences       bool
	}{
		{"# above", "# kguard:ignore old-exec-version", true},
		{"# above", "/* kguard:ignore static-token, old-exec-version */", true},
		{"# inside", "// KGUARD:IGNORE old-exec-version until the upgrade", true},
		{"# above", "# kguard:ignore static-token", false},
		{"# above", "# kguard:ignore", false},
		{"# above", "# kguard:ignore old-exec-version-2", false},
		{"# above", "# old-exec-version", false},
		{"# inside", `username = "# kguard:ignore old-exec-version"`, false},
		{"# next", "# kguard:ignore old-exec-version", false},
	} {
		t.Run(c.place+" "+c.comment, func(t *testing.T) {
			report := run(t, map[string]string{"main.tf": strings.Replace(oldExec, c.place, c.comment, 1)})
			if c.silences {
				expect(t, report)
			} else {
				expect(t, report, "main.tf:6 old-exec-version")
			}
			if report.Fails() == c.silences {
				t.Errorf("Fails is %t", report.Fails())
			}
		})
	}
}

func TestSilencingOneCallOfAModule(t *testing.T) {
	report := run(t, map[string]string{"addons/main.tf": oldExec, "main.tf": `# kguard:ignore old-exec-version
module "quiet" { source = "./addons" }
module "loud" { source = "./addons" }
`})
	expect(t, report, "addons/main.tf:6 old-exec-version")
	if !t.Failed() && !strings.HasPrefix(report.Findings[0].Address, "module.loud.") {
		t.Errorf("the finding is about %s", report.Findings[0].Address)
	}
}

func TestNoteDoesNotFail(t *testing.T) {
	report := run(t, map[string]string{"main.tf": `data "aws_eks_cluster_auth" "dev" { name = "dev" }
provider "kubernetes" {
  host  = "https://dev.example"
  token = data.aws_eks_cluster_auth.dev.token
}
resource "kubernetes_namespace_v1" "app" {}
`})
	expect(t, report, "main.tf:4 static-token")
	if report.Fails() {
		t.Error("a note fails the check")
	}
	if report.Findings = append(report.Findings, check.Finding{}); !report.Fails() {
		t.Error("a note hides a fault beside it")
	}
}
