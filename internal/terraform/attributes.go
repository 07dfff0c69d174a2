package terraform

import (
	"slices"
	"strings"
	"sync"
)

// attributes holds an instance's attributes under flat keys, such as
// "certificate_authority.0.data", as state version 3 does.
type attributes map[string]string

// attributePaths holds each attribute that is read, and each path that leads to one.
var attributePaths = sync.OnceValue(func() map[string]bool {
	keys := slices.Concat([]string{"name", "arn"}, objectAttributes)
	for _, t := range clusterTypes {
		keys = append(append(keys, t.endpoints...), t.ca, t.private[0])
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

// wants reports whether there is a use for another instance of r, of which
// pending have been read already.
func (s *State) wants(r stateResource, pending int) bool {
	return IsCluster(r.kind) || isObject(r) && s.objectsOf(r.provider)+pending < objectsPerProvider
}

func (s *State) add(r stateResource, i instance) {
	t, isCluster := clusterTypes[r.kind]
	switch {
	case isCluster && r.mode == "data":
		s.Read = append(s.Read, t.read(i.attributes, r.address(i))...)
	case isCluster:
		s.Managed = append(s.Managed, t.read(i.attributes, r.address(i))...)
	case isObject(r):
		s.HasObjects = true
		if o, ok := readObject(r.kind, i.attributes); ok && s.objectsOf(r.provider) < objectsPerProvider {
			o.Provider, o.Address = r.provider, r.address(i)
			s.Objects = append(s.Objects, o)
		}
	}
}

func isListed(r stateResource) bool {
	return isObject(r) || r.mode != "data" && (r.kind == "aws_eks_node_group" || r.kind == "aws_eks_fargate_profile")
}
