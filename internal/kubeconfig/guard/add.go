package guard

import (
	"errors"
	"fmt"

	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"

	"kguard/internal/cluster"
	"kguard/internal/kubeconfig"
	"kguard/internal/token/issuer"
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
	all, err := kubeconfig.ReadFiles(paths)
	if err != nil {
		return "", err
	}
	name, path := c.ARN, kubeconfig.FirstFile(paths)
	home := all.Definer(kubeconfig.KindCluster, name)
	if home >= 0 {
		// This comes first so that a failure never leaves a new context on an old endpoint.
		if _, err := kubeconfig.Refresh(paths, name, c); err != nil {
			return "", err
		}
	}
	var env []clientcmdapi.ExecEnvVar
	if profile != "" {
		env = append(env, clientcmdapi.ExecEnvVar{Name: "AWS_PROFILE", Value: profile})
	}
	_, err = kubeconfig.Edit(path, func(d *kubeconfig.Document) (err error) {
		if home < 0 {
			err = d.AddCluster(name, c)
		}
		if all.Definer(kubeconfig.KindContext, name) < 0 {
			d.AddContext(name)
		}
		if all.Definer(kubeconfig.KindUser, name) < 0 {
			d.AddUser(name, "aws", issuer.Signing{Cluster: eks.Name, Region: eks.Region, Role: role}.GetTokenArgs(), env...)
			guard(d, name, kguard)
		}
		return err
	})
	return name, err
}
