package evidence

import (
	"cmp"
	"fmt"
	"strings"

	"kguard/internal/cluster"
)

// Lookup returns the cluster that a user means by a context name, an EKS name,
// an ARN or a URL.
func (k *Kubeconfigs) Lookup(name string) (cluster.Cluster, error) {
	if _, err := k.Lists(); err != nil {
		return cluster.Cluster{}, err
	}
	fits := k.resolve(name)
	if len(fits) == 0 {
		return cluster.Cluster{}, fmt.Errorf("%q names no context or cluster in any kubeconfig; give its ARN or URL", name)
	}
	return One(name, fits)
}

// Knows reports whether a name fits any cluster.
func (k *Kubeconfigs) Knows(name string) bool { return len(k.resolve(name)) > 0 }

// One returns the only cluster of those that fit a name, or an error that lists them.
func One(name string, fits []cluster.Cluster) (cluster.Cluster, error) {
	if len(fits) == 1 {
		return fits[0], nil
	}
	var list []string
	for _, c := range fits {
		list = append(list, fmt.Sprintf("%s (%s)", cmp.Or(c.ARN, c.Label()), c.Locator()))
	}
	return cluster.Cluster{}, fmt.Errorf("%q fits %s; give an ARN or a URL", name, strings.Join(list, " and "))
}

// resolve returns the clusters that a name fits. An ARN or a URL that no
// kubeconfig has stands for itself.
func (k *Kubeconfigs) resolve(name string) []cluster.Cluster {

	byURL, isURL := cluster.FromURL(name)
	var fits []cluster.Cluster
	for _, context := range k.Contexts() {
		// For a URL the entry adds the CA, by which a tunnel to it is known too.
		if c := context.Cluster; c.Server != "" && (c.Called(name) || isURL && cluster.Same(c, byURL)) {
			fits = append(fits, c)
		}
	}
	fits = cluster.Distinct(fits)
	if byARN, isARN := cluster.FromARN(name); isARN && len(fits) == 0 {
		return []cluster.Cluster{byARN}
	}
	if isURL && len(fits) != 1 {
		return []cluster.Cluster{byURL}
	}
	return fits
}
