package kubeconfig

import (
	"slices"

	"go.yaml.in/yaml/v3"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"

	"kguard/internal/cluster"
)

// The steps here leave alone an entry that the file has by the time it is read.

// AddCluster adds a cluster entry, or refreshes the one of that name.
func (d *Document) AddCluster(name string, c cluster.Cluster) error {
	if !d.Defines(KindCluster, name) {
		d.Config.Clusters[name] = clientcmdapi.NewCluster()
		d.add(KindCluster, name)
	}
	return d.Refresh(name, c)
}

// AddContext adds a context for the cluster and the user of its own name.
func (d *Document) AddContext(name string) {
	if !d.Defines(KindContext, name) {
		d.Config.Contexts[name] = &clientcmdapi.Context{Cluster: name, AuthInfo: name}
		context := d.add(KindContext, name)
		set(d, context, "cluster", name)
		set(d, context, "user", name)
	}
}

// AddUser adds a user that runs a command, with these variables.
func (d *Document) AddUser(name, command string, args []string, env ...clientcmdapi.ExecEnvVar) {
	if !d.Defines(KindUser, name) {
		d.Config.AuthInfos[name] = clientcmdapi.NewAuthInfo()
		d.SetExec(name, command, args, env...)
	}
}

// add appends an entry and returns its empty body, which the AWS CLI puts above the name.
func (d *Document) add(kind Kind, name string) *yaml.Node {
	item := d.item(kind, name)
	body := child(item, string(kind), yaml.MappingNode)
	item.Content = slices.Concat(item.Content[2:], item.Content[:2])
	return body
}
