package main

import (
	"encoding/base64"
	"errors"
	"fmt"
	"os"
)

const clusterRoot = `provider "aws" {
  assume_role {
    role_arn = "arn:aws:iam::111122223333:role/deploy"
  }
}

resource "aws_eks_cluster" "this" {
  name = %q
}

provider "kubernetes" {
  config_path = "~/.kube/config"
}

resource "kubernetes_config_map_v1" "aws_auth" {}
`

const addonsRoot = `variable "env" {}

data "aws_eks_cluster" "this" {
  name = var.env
}

data "aws_eks_cluster_auth" "this" {
  name = var.env
}

provider "kubernetes" {
  host  = data.aws_eks_cluster.this.endpoint
  token = data.aws_eks_cluster_auth.this.token
}

resource "kubernetes_config_map_v1" "app" {}
`

const (
	stateFormat = `{"version": 4, "serial": 1, "lineage": %q, "resources": [{
  "mode": %q, "type": "aws_eks_cluster", "name": "this", "provider": "provider[\"registry.terraform.io/hashicorp/aws\"]",
  "instances": [{"attributes": {"name": %q, "arn": %q, "endpoint": %q, "certificate_authority": [{"data": %q}]}}]
}%s]}
`
	appInState = `, {
  "mode": "managed", "type": "kubernetes_config_map_v1", "name": "app", "provider": "provider[\"registry.terraform.io/hashicorp/kubernetes\"]",
  "instances": [{"attributes": {"metadata": [{"name": "app", "namespace": "default", "uid": "app-on-dev"}]}}]
}`
)

const makefile = "apply:\n\tterraform apply -var env=$(ENV)\n"

// writeRoots makes a root that manages each cluster, and one that has put an object on dev.
func (s *stage) writeRoots() error {
	s.clusters["dev"].Put("/api/v1/namespaces/default/configmaps/app", []byte(`{"metadata":{"uid":"app-on-dev"}}`))
	write := func(dir, name, code, mode, objects string) error {
		c := s.clusters[name]
		state := fmt.Appendf(nil, stateFormat, dir, mode, name, arn(name), c.URL, base64.StdEncoding.EncodeToString(c.CA.PEM), objects)
		return errors.Join(
			os.Mkdir(s.path(dir), 0o700),
			os.WriteFile(s.path(dir+"/main.tf"), []byte(code), 0o600),
			os.WriteFile(s.path(dir+"/terraform.tfstate"), state, 0o600),
		)
	}
	return errors.Join(
		write("cluster", "dev", fmt.Sprintf(clusterRoot, "dev"), "managed", ""),
		write("live", "prod", fmt.Sprintf(clusterRoot, "prod"), "managed", ""),
		write("addons", "dev", addonsRoot, "data", appInState),
		os.WriteFile(s.path("addons/Makefile"), []byte(makefile), 0o600),
	)
}
