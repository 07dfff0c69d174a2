package evidence

import (
	"cmp"
	"fmt"
	"strings"

	"kguard/internal/cluster"
	"kguard/internal/verdict"
)

// Named implements verdict.Evidence.
func (e *Evidence) Named() ([]cluster.Cluster, error) {
	var named []cluster.Cluster
	for _, name := range e.Settings.Clusters {
		c, err := e.Lookup(name)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", e.NamedBy(), err)
		}
		c.Source = e.NamedBy()
		named = append(named, c)
	}
	return named, nil
}

// NamedBy returns the variable or the file that gave Named its clusters.
func (e *Evidence) NamedBy() string { return e.Settings.ClustersFrom }

// Lookup returns the cluster that a user means by a context name, an EKS name,
// an ARN or a URL.
func (e *Evidence) Lookup(name string) (cluster.Cluster, error) {
	all, err := e.kubeconfigs()
	if err != nil {
		return cluster.Cluster{}, err
	}
	if c, ok := cluster.FromURL(name); ok {
		// The entry adds the CA, by which a tunnel to that URL is known too.
		if fits := matching(all.contexts, func(known verdict.Context) bool { return cluster.Same(known.Cluster, c) }); len(fits) == 1 {
			return fits[0], nil
		}
		return c, nil
	}
	fits := matching(all.contexts, func(known verdict.Context) bool {
		return known.Name == name || known.Cluster.Name == name || known.Cluster.ARN == name
	})
	arn, isARN := cluster.FromARN(name)
	if isARN && len(fits) == 0 {
		// eksctl's entries name no account.
		fits = matching(all.contexts, func(known verdict.Context) bool {
			return known.Cluster.ARN == "" && known.Cluster.Name == arn.Name && known.Cluster.EKSRegion() == arn.Region
		})
	}
	switch {
	case len(fits) == 1:
		return fits[0], nil
	case len(fits) > 1:
		return cluster.Cluster{}, ambiguous(name, fits)
	case isARN:
		return arn, nil
	}
	return cluster.Cluster{}, fmt.Errorf("%q names no context or cluster in any kubeconfig; give its ARN or URL", name)
}

func matching(contexts []verdict.Context, match func(verdict.Context) bool) []cluster.Cluster {
	var fits []cluster.Cluster
	for _, context := range contexts {
		if context.Cluster.Server != "" && match(context) {
			fits = append(fits, context.Cluster)
		}
	}
	return cluster.Distinct(fits)
}

func ambiguous(name string, fits []cluster.Cluster) error {
	var list []string
	for _, c := range fits {
		list = append(list, fmt.Sprintf("%s (%s)", cmp.Or(c.ARN, c.Alias), c.Server))
	}
	return fmt.Errorf("%q fits %s; give an ARN or a URL", name, strings.Join(list, " and "))
}
