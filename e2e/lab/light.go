package lab

import (
	"crypto/rand"
	"fmt"
	"slices"
	"sync"
	"time"

	"k8s.io/client-go/tools/clientcmd"

	"kguard/e2e/standin"
)

// LightClusters makes clusters that cost next to nothing: each is in EKS and DNS
// and completes a TLS handshake under its own CA, but has no Kubernetes behind it.
// They get unguarded entries, copied from the one that the AWS CLI wrote for dev,
// so call it before Guard.
func (s *Scenario) LightClusters(base string, count int) []*Cluster {
	s.t.Helper()
	clusters, entries := make([]*Cluster, count), make([]standin.EKSCluster, count)
	for i := range clusters {
		clusters[i] = s.lightCluster(fmt.Sprintf("%s%d-%s", base, i, s.namespace))
		entries[i] = clusters[i].eks
	}
	s.addEntries(entries)
	return clusters
}

func (s *Scenario) addEntries(clusters []standin.EKSCluster) {
	s.t.Helper()
	config, err := clientcmd.LoadFromFile(s.Path(kubeconfigFile))
	s.must(err)
	for _, c := range clusters {
		entry, user, context := config.Clusters[s.Dev.ARN()].DeepCopy(), config.AuthInfos[s.Dev.ARN()].DeepCopy(), config.Contexts[s.Dev.Name].DeepCopy()
		entry.Server, entry.CertificateAuthorityData = c.Endpoint, c.CA
		user.Exec.Args[slices.Index(user.Exec.Args, s.Dev.Name)] = c.Name
		context.Cluster, context.AuthInfo = c.ARN(), c.ARN()
		config.Clusters[c.ARN()], config.AuthInfos[c.ARN()], config.Contexts[c.Name] = entry, user, context
	}
	s.must(clientcmd.WriteToFile(*config, s.Path(kubeconfigFile)))
}

// LightCluster makes one of the LightClusters.
func (s *Scenario) LightCluster(base string) *Cluster {
	s.t.Helper()
	return s.LightClusters(base, 1)[0]
}

func (s *Scenario) lightCluster(name string) *Cluster {
	s.t.Helper()
	endpoint, err := standin.NewAPIServer(s.lab.dns, region, rand.Text())
	s.must(err)
	eks := standin.EKSCluster{
		Account: account, Region: region, Name: name, Endpoint: endpoint.URL, CA: endpoint.CA.PEM,
		CreatedAt: time.Now().Add(-24 * time.Hour), PublicAccess: true, RoleARN: clusterRole, SubnetIDs: []string{clusterSubnet},
	}
	s.lab.aws.PutCluster(eks)
	c := &Cluster{Name: name, s: s, eks: eks, destroy: sync.OnceValue(func() error {
		s.lab.aws.RemoveCluster(eks.ARN())
		endpoint.Close()
		return nil
	})}
	s.t.Cleanup(c.Destroy)
	return c
}
