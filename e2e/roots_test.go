//go:build e2e

package e2e

import "fmt"

const (
	clusterAddress = "aws_eks_cluster.this"
	awsAuthAddress = "kubernetes_config_map_v1.aws_auth"
	releaseAddress = "helm_release.app"
	scriptAddress  = "terraform_data.script"
)

// awsAuth goes wherever the current context points, once the cluster exists.
// It lies in the scenario's namespace because scenarios share kube-system.
const awsAuth = `
provider "kubernetes" {
  config_path = "~/.kube/config"
}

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
