package kubeconfig

import (
	"errors"
	"fmt"

	"go.yaml.in/yaml/v3"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"

	"kguard/internal/cluster"
)

// AddEKS adds the cluster, user and context that `aws eks update-kubeconfig` would, named by c.ARN and
// guarded by kguard, to the first file that exists, else the first. A cluster of that name in any file
// is refreshed, and a user or context is kept as it is. It returns the context's name, and does not switch to it.
func AddEKS(paths []string, c cluster.Cluster, profile, role, kguard string) (context string, err error) {
	eks, ok := cluster.FromARN(c.ARN)
	if !ok {
		return "", fmt.Errorf("%q is not the ARN of an EKS cluster", c.ARN)
	}
	if len(paths) == 0 {
		return "", errors.New("KUBECONFIG names no file")
	}
	all, err := Load(paths)
	if err != nil {
		return "", err
	}
	name, path := c.ARN, firstFile(paths)
	entry := all.merged.Clusters[name]
	elsewhere := entry != nil && entry.LocationOfOrigin != path
	if elsewhere {
		// This comes first so that a failure never leaves a new context on an old endpoint.
		if _, err := Refresh(paths, name, c); err != nil {
			return "", err
		}
	}

	_, err = Edit(path, func(d *Document) error {
		if !elsewhere {
			d.addCluster(name)
			if err := d.Refresh(name, c); err != nil {
				return err
			}
		}
		if all.merged.Contexts[name] == nil {
			d.addContext(name)
		}
		if all.merged.AuthInfos[name] == nil {
			d.addGuardedUser(name, getToken(eks, profile, role), kguard)
		}
		return nil
	})
	if err != nil {
		return "", err
	}
	return name, nil
}

// getToken is the exec entry that the AWS CLI writes.
func getToken(eks cluster.Cluster, profile, role string) *clientcmdapi.ExecConfig {
	e := &clientcmdapi.ExecConfig{
		APIVersion:      "client.authentication.k8s.io/v1beta1",
		Command:         "aws",
		Args:            signing{cluster: eks.Name, region: eks.Region, role: role}.getTokenArgs(),
		InteractiveMode: clientcmdapi.IfAvailableExecInteractiveMode, // what clientcmd reads when the key is absent
	}
	if profile != "" {
		e.Env = []clientcmdapi.ExecEnvVar{{Name: "AWS_PROFILE", Value: profile}}
	}
	return e
}

// The steps below leave alone an entry that the file has by the time it is locked.

func (d *Document) addCluster(name string) {
	if d.config.Clusters[name] == nil {
		d.config.Clusters[name] = clientcmdapi.NewCluster()
		d.addEntry("clusters", "cluster", name)
	}
}

func (d *Document) addContext(name string) {
	if d.config.Contexts[name] == nil {
		d.config.Contexts[name] = &clientcmdapi.Context{Cluster: name, AuthInfo: name}
		context := d.addEntry("contexts", "context", name)
		d.set(context, "cluster", d.node(name))
		d.set(context, "user", d.node(name))
	}
}

func (d *Document) addGuardedUser(name string, e *clientcmdapi.ExecConfig, kguard string) {
	if d.config.AuthInfos[name] != nil {
		return
	}
	d.config.AuthInfos[name] = clientcmdapi.NewAuthInfo()
	d.config.AuthInfos[name].Exec = e
	exec := d.execNode(name)
	d.set(exec, "apiVersion", d.node(e.APIVersion))
	d.set(exec, "args", d.node(e.Args))
	d.set(exec, "command", d.node(e.Command))
	if len(e.Env) > 0 {
		d.set(exec, "env", d.node(e.Env))
	}
	d.guard(name, kguard)
}

// addEntry appends an item to a list and returns its empty body, which the AWS CLI puts above the name.
func (d *Document) addEntry(list, key, name string) *yaml.Node {
	body := &yaml.Node{Kind: yaml.MappingNode}
	item := d.entry(d.root(), list, name)
	item.Content = append([]*yaml.Node{d.node(key), body}, item.Content...)
	return body
}
