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
  name = "dev"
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
  "instances": [{"attributes": {"name": "dev", "arn": %q, "endpoint": %q, "certificate_authority": [{"data": %q}]}}]
}%s]}
`
	appInState = `, {
  "mode": "managed", "type": "kubernetes_config_map_v1", "name": "app", "provider": "provider[\"registry.terraform.io/hashicorp/kubernetes\"]",
  "instances": [{"attributes": {"metadata": [{"name": "app", "namespace": "default", "uid": "app-on-dev"}]}}]
}`
)

// writeRoots makes one root that manages dev, and one that has put an object on it.
func (s *stage) writeRoots() error {
	dev := s.clusters["dev"]
	dev.Put("/api/v1/namespaces/default/configmaps/app", []byte(`{"metadata":{"uid":"app-on-dev"}}`))
	write := func(dir, code, mode, objects string) error {
		state := fmt.Appendf(nil, stateFormat, dir, mode, arn("dev"), dev.URL, base64.StdEncoding.EncodeToString(dev.CA.PEM), objects)
		return errors.Join(
			os.Mkdir(s.path(dir), 0o700),
			os.WriteFile(s.path(dir+"/main.tf"), []byte(code), 0o600),
			os.WriteFile(s.path(dir+"/terraform.tfstate"), state, 0o600),
		)
	}
	return errors.Join(write("cluster", clusterRoot, "managed", ""), write("addons", addonsRoot, "data", appInState))
}
