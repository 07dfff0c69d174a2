package lab

import (
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"k8s.io/client-go/tools/clientcmd"
	"k8s.io/client-go/tools/clientcmd/api"
)

const kubeconfigFile = ".kube/config"

// A Kubeconfig is the scenario's kubeconfig at one moment, as client-go reads it.
type Kubeconfig struct {
	*api.Config

	s *Scenario
}

// Kubeconfig reads the kubeconfig, which nobody may be writing in place.
func (s *Scenario) Kubeconfig() Kubeconfig {
	s.t.Helper()
	config, err := clientcmd.LoadFromFile(s.Path(kubeconfigFile))
	s.must(err)
	return Kubeconfig{config, s}
}

// Save writes the kubeconfig back, as client-go does.
func (k Kubeconfig) Save() {
	k.s.t.Helper()
	k.s.must(clientcmd.WriteToFile(*k.Config, k.s.Path(kubeconfigFile)))
}

// Has reports whether there is a context of that name.
func (k Kubeconfig) Has(context string) bool { return k.Contexts[context] != nil }

// Guarded reports whether every exec user runs kguard's plugin, and only once.
func (k Kubeconfig) Guarded() bool {
	isKguard := func(word string) bool { return filepath.Base(word) == "kguard" }
	for _, user := range k.AuthInfos {
		if user.Exec != nil && (!isKguard(user.Exec.Command) || slices.ContainsFunc(user.Exec.Args, isKguard)) {
			return false
		}
	}
	return true
}

// HasOnly asserts that all entries are the context, cluster and user of one of
// these clusters, and that none of those is missing.
func (k Kubeconfig) HasOnly(clusters ...*Cluster) {
	k.s.t.Helper()
	var names, arns []string
	for _, c := range clusters {
		names, arns = append(names, c.Name), append(arns, c.ARN())
	}
	k.HasEntries(names, arns, arns)
}

// HasEntries asserts that these are all the names, in any order.
func (k Kubeconfig) HasEntries(contexts, clusters, users []string) {
	k.s.t.Helper()
	k.s.same("the kubeconfig's contexts", slices.Collect(maps.Keys(k.Contexts)), contexts)
	k.s.same("the kubeconfig's clusters", slices.Collect(maps.Keys(k.Clusters)), clusters)
	k.s.same("the kubeconfig's users", slices.Collect(maps.Keys(k.AuthInfos)), users)
}

// KubectlConfig runs kubectl config, and asserts success. kubectl does not wait
// for the kubeconfig's lock, so it is run again if the daemon had that.
func (s *Scenario) KubectlConfig(args ...string) {
	s.t.Helper()
	for deadline := time.Now().Add(patience); ; time.Sleep(s.poll) {
		r := s.Run(append([]string{"kubectl", "config"}, args...)...)
		if r.err == nil || !strings.Contains(r.output, "config.lock: file exists") || time.Now().After(deadline) {
			r.Succeeds()
			return
		}
	}
}
