package check_test

import (
	"regexp"
	"strings"
	"testing"

	"kguard/internal/check"
	"kguard/internal/route"
)

const (
	dev       = "resource \"aws_eks_cluster\" \"dev\" { name = \"dev\" }\n"
	namespace = "resource \"kubernetes_namespace_v1\" \"app\" {}\n"
	release   = "resource \"helm_release\" \"app\" {}\n"
	auth      = "data \"aws_eks_cluster_auth\" \"dev\" { name = aws_eks_cluster.dev.name }\n"
	awsAuth   = "metadata {\nname = \"aws-auth\"\nnamespace = \"kube-system\"\n}\n"
	onDev     = "provider \"kubernetes\" { host = aws_eks_cluster.dev.endpoint }\n"

	clusterModule = `variable "name" {}
resource "aws_eks_cluster" "this" { name = var.name }
resource "kubernetes_config_map_v1" "auth" {
  depends_on = [aws_eks_cluster.this]
  ` + awsAuth + `}
output "endpoint" { value = aws_eks_cluster.this.endpoint }
output "name" { value = aws_eks_cluster.this.name }
output "ca" { value = aws_eks_cluster.this.certificate_authority[0].data }
`
)

func only(t *testing.T, report check.Report, rule string) check.Finding {
	t.Helper()
	if len(report.Findings) != 1 || report.Findings[0].Rule != rule {
		t.Fatalf("found %+v, want %s alone", report.Findings, rule)
	}
	return report.Findings[0]
}

// Each root has the place for a finding's code between « and », with what is wrong there.
func TestCodeCanBePasted(t *testing.T) {
	place := regexp.MustCompile(`(?s)«.*»`)
	withToken := func(token string) string {
		return "provider \"kubernetes\" {\nhost = aws_eks_cluster.dev.endpoint\n«token = " + token + "»\n}\n" + dev + namespace
	}
	for _, c := range []struct{ name, rule, root, has string }{
		{"no block", "ambient-provider", dev + namespace + "«»", `provider "kubernetes"`},
		{"config_path", "ambient-provider", dev + namespace + "provider \"kubernetes\" {\n«config_path = \"~/.kube/config\"»\n}", "base64decode"},
		{"helm 2", "ambient-provider", dev + release + "provider \"helm\" {\n«kubernetes { config_path = \"~/.kube/config\" }»\n}", "exec {"},
		{"helm 3", "ambient-provider", dev + release + "«»", "exec = {"},
		{"data source", "static-token", withToken("data.aws_eks_cluster_auth.dev.token") + auth + "variable \"profile\" {}\nprovider \"aws\" { profile = var.profile }", `"--profile", var.profile`},
		{"ephemeral", "static-token", withToken("ephemeral.aws_eks_cluster_auth.dev.token") + strings.Replace(auth, "data", "ephemeral", 1), `"--cluster-name", aws_eks_cluster.dev.name`},
		{"handed on", "static-token", withToken("data.template_file.t.rendered") + auth + `data "template_file" "t" { template = data.aws_eks_cluster_auth.dev.token }`, "exec {"},
		{"helm 3 token", "static-token", dev + release + auth + "provider \"helm\" {\nkubernetes = {\nhost = aws_eks_cluster.dev.endpoint\n«token = data.aws_eks_cluster_auth.dev.token»\n}\n}", "exec = {"},
		{"GKE", "static-token", namespace + `data "google_client_config" "me" {}
data "google_container_cluster" "shop" { name = "shop" }
provider "kubernetes" {
  host = "https://${data.google_container_cluster.shop.endpoint}"
  «token = data.google_client_config.me.access_token»
}`, `["token", "--server", "https://${data.google_container_cluster.shop.endpoint}", "--", "gke-gcloud-auth-plugin"]`},
	} {
		t.Run(c.name, func(t *testing.T) {
			f := only(t, run(t, map[string]string{"main.tf": strings.NewReplacer("«", "", "»", "").Replace(c.root)}), c.rule)
			if !strings.Contains(f.Code, c.has) {
				t.Fatalf("the code lacks %s:\n%s", c.has, f.Code)
			}
			mended := run(t, map[string]string{"main.tf": place.ReplaceAllLiteralString(c.root, f.Code)})
			expect(t, mended)
			if way := mended.Routes[0]; way.Through != route.OwnHost || !way.Guarded {
				t.Errorf("the mended route is %+v", way)
			}
		})
	}
}

var argumentInFix = regexp.MustCompile(`providers = \{.*?\}|depends_on = \[.*?\]`)

func TestTwoClusterModulesGetAProviderEach(t *testing.T) {
	const calls = "module \"one\" {\nsource = \"./eks\"\nname = \"one\"\n#one\n}\nmodule \"two\" {\nsource = \"./eks\"\nname = \"two\"\n#two\n}\n"
	with := func(root string) check.Report {
		return run(t, map[string]string{"main.tf": root, "eks/main.tf": clusterModule})
	}

	f := only(t, with(calls+`provider "kubernetes" { config_path = "~/.kube/config" }`), "ambient-provider")
	first := argumentInFix.FindString(f.Fix)
	expect(t, with(strings.NewReplacer("#one", first, "#two", strings.Replace(first, ".one", ".two", 1)).Replace(calls)+f.Code))

	const onOne = "provider \"kubernetes\" { host = module.one.endpoint }\n"
	f = only(t, with(calls+onOne), "wrong-provider")
	expect(t, with(strings.Replace(calls, "#two", argumentInFix.FindString(f.Fix), 1)+onOne+f.Code))
}

func TestWrongProvider(t *testing.T) {
	const root = dev + onDev + `resource "aws_eks_cluster" "two" { name = "two" }
provider "kubernetes" {
  alias = "two"
  host  = aws_eks_cluster.two.endpoint
}
module "addons" {
  source = "./addons"
  name   = aws_eks_cluster.two.name
  #more
}
`
	with := func(more, module string) check.Report {
		return run(t, map[string]string{"main.tf": strings.Replace(root, "#more", more, 1), "addons/main.tf": "variable \"name\" {}\nvariable \"other\" { default = null }\n" + module})
	}
	f := only(t, with("", namespace), "wrong-provider")
	if f.Line != 8 || f.Address != "module.addons" {
		t.Errorf("the finding is at %s, line %d", f.Address, f.Line)
	}
	expect(t, with(argumentInFix.FindString(f.Fix), namespace))
	// These tell a hub of a spoke.
	expect(t, with("", `resource "kubernetes_secret_v1" "spoke" {}`))
	expect(t, with("other = aws_eks_cluster.two.certificate_authority[0].data", namespace))
	expect(t, with("other = aws_eks_cluster.dev.name", namespace))
	expect(t, with("}\nresource \"kubernetes_namespace_v1\" \"own\" {\nprovider = kubernetes.two", namespace))
}

func TestAWSAuthMissing(t *testing.T) {
	const root = dev + onDev + "resource \"aws_eks_node_group\" \"workers\" { cluster_name = aws_eks_cluster.dev.name }\n" +
		"resource \"kubernetes_config_map_v1_data\" \"auth\" {\n" + awsAuth + "#more\n}\n"
	f := only(t, run(t, map[string]string{"main.tf": root}), "aws-auth-missing")
	if !f.Note {
		t.Error("it is more than a note")
	}
	expect(t, run(t, map[string]string{"main.tf": strings.Replace(root, "#more", argumentInFix.FindString(f.Fix), 1)}))
	// A cluster that exists may have had its aws-auth for long.
	expect(t, run(t, map[string]string{"main.tf": root, "terraform.tfstate": `{"version":4,"resources":[
		{"mode":"managed","type":"aws_eks_cluster","name":"dev","instances":[{"attributes":{"name":"dev","endpoint":"https://dev.example"}}]}]}`}))
}
