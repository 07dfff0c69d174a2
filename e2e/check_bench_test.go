//go:build e2e

package e2e

import (
	"fmt"
	"strings"
	"testing"

	"kguard/e2e/lab"
)

// A team's module has 40 resources: its own cluster with its node groups, and a chain of others.
const (
	chained = 33

	teamModule = `
variable "name" {}
variable "previous" {}
locals {
  tags = { team = var.name, previous = var.previous }
}
resource "aws_eks_cluster" "this" {
  name = var.name
  tags = local.tags
}
resource "kubernetes_config_map_v1" "aws_auth" {
  metadata {
    name      = "aws-auth"
    namespace = "kube-system"
  }
  data = { mapRoles = aws_iam_role.r%[1]d.arn }
}
resource "kubernetes_manifest" "issuer" {
  manifest = { kind = "Issuer", metadata = { name = var.name } }
}
resource "aws_iam_role" "r0" {
  tags = local.tags
}
resource "aws_eks_node_group" "waiting" {
  for_each     = toset(["a", "b", "c"])
  cluster_name = aws_eks_cluster.this.name
  depends_on   = [kubernetes_config_map_v1.aws_auth]
}
resource "aws_eks_node_group" "racing" {
  cluster_name  = aws_eks_cluster.this.name
  node_role_arn = aws_iam_role.r%[1]d.arn
}
resource "aws_launch_template" "this" {
  user_data = aws_eks_cluster.this.endpoint
  lifecycle {
    create_before_destroy = true
  }
}
output "endpoint" { value = aws_eks_cluster.this.endpoint }
output "role" { value = aws_iam_role.r%[1]d.arn }
`
	chainedRole = `
resource "aws_iam_role" "r%d" {
  name = "${var.name}-%[1]d"
  tags = merge(local.tags, { after = aws_iam_role.r%d.arn })
}
`
	teamCall = `
provider "kubernetes" {
  alias = "team%[1]d"
  host  = module.team%[1]d.endpoint
  exec {
    api_version = "client.authentication.k8s.io/v1alpha1"
    command     = "aws"
  }
}
module "team%[1]d" {
  source    = "./team%[1]d"
  providers = { kubernetes = kubernetes.team%[1]d }
  name      = "team%[1]d"
  previous  = %[2]s
}
`
	teamChange = `{"address":"module.team%[1]d.aws_eks_cluster.this","module_address":"module.team%[1]d","mode":"managed",
"type":"aws_eks_cluster","name":"this","change":{"actions":["create","delete"],"before":{"name":"team%[1]d"},
"after":{"name":"team%[1]d"},"after_unknown":{"endpoint":true}}}`
	teamObject = `{"module":"module.team%[1]d","mode":"managed","type":"kubernetes_manifest","name":"issuer",
"provider":"provider[\"registry.terraform.io/hashicorp/kubernetes\"].team%[1]d",
"instances":[{"attributes":{"manifest":{"value":{"kind":"Issuer"}}}}]}`
)

// writeTeams writes a root in which each module has its own source and provider, and depends on all before it.
func writeTeams(s *lab.Bench, dir string, teams int) {
	module := fmt.Appendf(nil, teamModule, chained)
	for i := range chained {
		module = fmt.Appendf(module, chainedRole, i+1, i)
	}
	var calls, changes, objects []string
	previous := `""`
	for i := range teams {
		s.Write(fmt.Sprintf("%s/team%d/main.tf", dir, i), string(module))
		calls = append(calls, fmt.Sprintf(teamCall, i, previous))
		changes = append(changes, fmt.Sprintf(teamChange, i))
		objects = append(objects, fmt.Sprintf(teamObject, i))
		previous = fmt.Sprintf("module.team%d.role", i)
	}
	s.Write(dir+"/main.tf", strings.Join(calls, ""))
	s.Write(dir+"/plan.json", `{"format_version":"1.2","errored":true,"planned_values":{},"resource_changes":[`+strings.Join(changes, ",")+`]}`)
	s.Write(dir+"/terraform.tfstate", `{"version":4,"serial":1,"lineage":"teams","resources":[`+strings.Join(objects, ",")+`]}`)
}

// The large root has ten times the modules. Five rules must each report every module.
func BenchmarkCheck(b *testing.B) {
	const teams = 50
	s := theLab.Bench(b)
	writeTeams(s, "small", teams)
	writeTeams(s, "large", 10*teams)
	check := func(dir string, teams int, times *lab.Samples) {
		r := s.Run("env", "--chdir", dir, "kguard", "check", "plan.json").Fails()
		times.AddTime(r.Took)
		for _, rule := range []string{"aws-auth-race", "provider-unknown", "name-collision", "manifest-before-cluster", "old-exec-version"} {
			if found := strings.Count(r.Output(), ": "+rule+": "); found != teams {
				b.Fatalf("%d findings of %s in %d modules", found, rule, teams)
			}
		}
	}
	var small, large lab.Samples
	for b.Loop() {
		check("small", teams, &small)
		check("large", 10*teams, &large)
	}
	s.ReportUnder(1000, small, "ms")
	s.Report(large, "tenfold-ms")
	s.ReportUnder(mostGrowth, lab.Samples{large.Median() / small.Median()}, "growth")
}

const (
	serviceModule = `
variable "name" {}
resource "kubernetes_namespace_v1" "this" {
  metadata { name = var.name }
}
resource "helm_release" "this" {
  name      = var.name
  namespace = kubernetes_namespace_v1.this.id
}
`
	serviceRoot = `
data "aws_eks_cluster" "this" { name = "team%[1]d" }
provider "kubernetes" {
  host = data.aws_eks_cluster.this.endpoint
  exec {
    api_version = "client.authentication.k8s.io/v1alpha1"
    command     = "aws"
  }
}
provider "helm" {
  kubernetes = { host = data.aws_eks_cluster.this.endpoint }
}
module "service" {
  source = "../../modules/service"
  name   = "team%[1]d"
}
locals { tags = {} }
variable "name" { default = "team%[1]d" }
resource "aws_iam_role" "r0" {}
`
	serviceState = `{"version":4,"serial":1,"lineage":"team%[1]d","resources":[{"mode":"data","type":"aws_eks_cluster","name":"this",
"instances":[{"attributes":{"name":"team%[1]d","arn":"arn:aws:eks:us-west-2:111122223333:cluster/team%[1]d","endpoint":"https://team%[1]d.example"}}]},
{"module":"module.service","mode":"managed","type":"kubernetes_namespace_v1","name":"this","provider":"provider[\"registry.terraform.io/hashicorp/kubernetes\"]",
"instances":[{"attributes":{"metadata":[{"name":"team%[1]d","uid":"uid-%[1]d"}]}}]}]}`
)

// Each root has 20 resources, two routes, a local state, a pin and one finding, and all share a module and a pins file.
func BenchmarkRecursive(b *testing.B) {
	const roots = 100
	s := theLab.Bench(b)
	write := func(dir string, roots int) {
		s.Write(dir+"/modules/service/main.tf", serviceModule)
		pins := []byte("version: 2\nrequire_pins: true\npins:\n")
		for i := range roots {
			pins = fmt.Appendf(pins, "  - path: live/team%d\n    clusters: [arn:aws:eks:us-west-2:111122223333:cluster/team%[1]d]\n", i)
			code := fmt.Appendf(nil, serviceRoot, i)
			for role := range 17 {
				code = fmt.Appendf(code, chainedRole, role+1, role)
			}
			s.Write(fmt.Sprintf("%s/live/team%d/main.tf", dir, i), string(code))
			s.Write(fmt.Sprintf("%s/live/team%d/terraform.tfstate", dir, i), fmt.Sprintf(serviceState, i))
		}
		s.Write(dir+"/.kguard.yaml", string(pins))
	}
	write("small", roots)
	write("large", 10*roots)
	check := func(dir string, roots int, wall, cpu *lab.Samples) {
		r := s.Run("kguard", "check", "--recursive", dir).Fails().Says(fmt.Sprintf("%d roots: %[1]d findings", roots))
		wall.AddTime(r.Took)
		cpu.AddTime(r.CPU)
	}
	var small, large, smallCPU, largeCPU lab.Samples
	for b.Loop() {
		check("small", roots, &small, &smallCPU)
		check("large", 10*roots, &large, &largeCPU)
	}
	s.ReportUnder(2000, small, "ms")
	s.Report(smallCPU, "cpu-ms")
	s.Report(large, "tenfold-ms")
	s.Report(largeCPU, "tenfold-cpu-ms")
	s.ReportUnder(mostGrowth, lab.Samples{largeCPU.Median() / smallCPU.Median()}, "cpu-growth")
	s.ReportUnder(mostGrowth, lab.Samples{large.Median() / small.Median()}, "growth")
}
