//go:build e2e

package e2e

import (
	"fmt"
	"strings"

	"kguard/e2e/lab"
)

const (
	clusterAddress = "aws_eks_cluster.this"
	noteAddress    = "kubernetes_config_map_v1.note"
	releaseAddress = "helm_release.app"
	scriptAddress  = "terraform_data.script"
)

// awsAuth goes wherever the current context points, once the cluster exists.
// It lies in the scenario's namespace because scenarios share kube-system.
const awsAuth = currentContext + `
resource "kubernetes_config_map_v1" "aws_auth" {
  metadata {
    name      = "aws-auth"
    namespace = var.namespace
  }
  data = { mapRoles = "- rolearn: ${aws_eks_cluster.this.role_arn}" }
}
`

// release goes wherever the current context points.
const release = `
provider "helm" {
  kubernetes = { config_path = "~/.kube/config" }
}

resource "helm_release" "app" {
  name      = "app"
  namespace = var.namespace
  chart     = var.chart
}
`

// currentContext is a provider that goes wherever the current context points.
const currentContext = `
provider "kubernetes" {
  config_path = "~/.kube/config"
}
`

// devContext is a provider that names its cluster.
const devContext = `
provider "kubernetes" {
  config_path    = "~/.kube/config"
  config_context = "dev"
}
`

// note is a ConfigMap of the default provider.
const note = `
resource "kubernetes_config_map_v1" "note" {
  metadata {
    name      = "note"
    namespace = var.namespace
  }
}
`

// manifest is a ConfigMap whose provider needs the cluster in order to plan it.
const manifest = `
resource "kubernetes_manifest" "note" {
  manifest = {
    apiVersion = "v1"
    kind       = "ConfigMap"
    metadata   = { name = "note", namespace = var.namespace }
  }
}`

// connectedTo is a provider that takes all it needs from a cluster, or from its data source.
// It uses try so that count may switch the cluster off.
func connectedTo(cluster string) string {
	return fmt.Sprintf(`
provider "kubernetes" {
  host                   = try(%[1]s.endpoint, null)
  cluster_ca_certificate = try(base64decode(%[1]s.certificate_authority[0].data), null)
  exec {
    api_version = "client.authentication.k8s.io/v1beta1"
    command     = "aws"
    args        = ["eks", "get-token", "--cluster-name", try(%[1]s.name, "")]
  }
}
`, cluster)
}

// hubEntry is a ConfigMap of a second provider, which has these arguments.
func hubEntry(arguments ...string) string {
	return fmt.Sprintf(`
provider "kubernetes" {
  alias = "hub"
  %s
}

resource "kubernetes_config_map_v1" "entry" {
  provider = kubernetes.hub
  metadata {
    name      = "entry"
    namespace = var.namespace
  }
}
`, strings.Join(arguments, "\n  "))
}

// reads is the data source of a cluster.
func reads(name string) string {
	return fmt.Sprintf(`
data "aws_eks_cluster" "this" {
  name = %q
}
`, name)
}

// onceCreated runs a shell command during the apply, when aws_eks_cluster.this exists.
func onceCreated(command string) string {
	return fmt.Sprintf(`
resource "terraform_data" "script" {
  depends_on = [aws_eks_cluster.this]
  provisioner "local-exec" {
    command = %q
  }
}
`, command)
}

// onCreate runs a shell command during the apply.
func onCreate(command string) string {
	return fmt.Sprintf(`
resource "terraform_data" "script" {
  provisioner "local-exec" {
    command = %q
  }
}
`, command)
}

// onDestroy runs a shell command during the destroy, outside the root.
func onDestroy(command string) string {
	return fmt.Sprintf(`
resource "terraform_data" "script" {
  provisioner "local-exec" {
    when        = destroy
    working_dir = "/"
    command     = %q
  }
}
`, command)
}

// pause is a shell command that makes one file in the home directory, and then
// waits for another, or until the home directory is removed.
func pause(made, awaited string) string {
	return fmt.Sprintf("touch ~/%s; while [ -d ~ ] && [ ! -e ~/%s ]; do sleep 0.1; done", made, awaited)
}

// kubernetesBackend keeps the state wherever the current context points.
func kubernetesBackend(s *lab.Scenario) string {
	return fmt.Sprintf(`
terraform {
  backend "kubernetes" {
    config_path   = "~/.kube/config"
    namespace     = %q
    secret_suffix = "addons"
  }
}`, s.Namespace())
}
