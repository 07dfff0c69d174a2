package terraform

import (
	"cmp"
	"encoding/base64"
	"iter"
	"maps"
	"slices"
	"strings"
	"sync"

	"kguard/internal/cluster"
)

// attributes holds an instance's attributes under flat keys, such as
// "certificate_authority.0.data", as state version 3 does.
type attributes map[string]string

// clusterType says where a resource type keeps a cluster's identity.
type clusterType struct {
	endpoint, ca string
}

var clusterTypes = map[string]clusterType{
	"aws_eks_cluster": {endpoint: "endpoint", ca: "certificate_authority.0.data"},
}

func isRead(kind string) bool {
	_, ok := clusterTypes[kind]
	return ok
}

// attributePaths holds each attribute that is read, and each path that leads to one.
var attributePaths = sync.OnceValue(func() map[string]bool {
	keys := []string{"name", "arn"}
	for _, t := range clusterTypes {
		keys = append(keys, t.endpoint, t.ca)
	}
	paths := map[string]bool{}
	for _, key := range keys {
		steps := strings.Split(key, ".")
		for i := range steps {
			paths[strings.Join(steps[:i+1], ".")] = true
		}
	}
	return paths
})

func leadsToAttribute(path string) bool { return attributePaths()[path] }

func (s *State) add(r stateResource, i instance) {
	if t, ok := clusterTypes[r.kind]; ok && r.mode == "managed" {
		c := t.read(i.attributes)
		c.Source = r.address(i)
		s.Managed = append(s.Managed, c)
	}
}

func (t clusterType) read(a attributes) cluster.Cluster {
	c, _ := cluster.FromARN(a["arn"])
	c.Name = cmp.Or(c.Name, a["name"])
	c.Server = a[t.endpoint]
	// A CA that does not decode leaves the endpoint to decide.
	c.CA, _ = base64.StdEncoding.DecodeString(a[t.ca])
	return c
}

func sorted[V any](m map[string]V) iter.Seq2[string, V] {
	return func(yield func(string, V) bool) {
		for _, key := range slices.Sorted(maps.Keys(m)) {
			if !yield(key, m[key]) {
				return
			}
		}
	}
}
