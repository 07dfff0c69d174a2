package terraform

import (
	"slices"
	"strings"
	"sync"

	"kguard/internal/route"
)

// attributes holds an instance's attributes under flat keys, such as
// "certificate_authority.0.data", as state version 3 does.
type attributes map[string]string

// attributePaths holds each attribute that is read, and each path that leads to one.
var attributePaths = sync.OnceValue(func() map[string]bool {
	keys := slices.Concat([]string{"arn", "id", "cluster_id", memberLink}, objectAttributes, kubeconfigAttributes())
	for _, t := range clusterTypes {
		keys = append(append(keys, t.endpoints...), t.nameAttribute(), t.ca, t.private[0])
	}
	for _, block := range usualBlocks {
		for _, name := range usualAccess {
			keys = append(keys, block+name)
		}
	}
	for _, path := range remoteSettings() {
		keys = append(keys, storedSetting(path))
	}
	return withParents(keys)
})

func kubeconfigAttributes() []string {
	keys := slices.Clone(usualKubeconfigs)
	for _, t := range clusterTypes {
		keys = append(keys, t.kubeconfigs...)
	}
	return keys
}

// outputPaths is attributePaths for outputs, which only the code can say are no secrets.
func outputPaths(wanted []string) map[string]bool {
	var keys []string
	for _, output := range wanted {
		keys = append(keys, "outputs.value."+output, ownOutput(output))
	}
	return withParents(keys)
}

// ownOutput is where a state has one of its own outputs.
func ownOutput(path string) string {
	name, below, _ := strings.Cut(path, ".")
	return strings.TrimSuffix("own."+name+".value."+below, ".")
}

func withParents(keys []string) map[string]bool {
	paths := map[string]bool{}
	for _, key := range keys {
		steps := strings.Split(key, ".")
		for i := range steps {
			paths[strings.Join(steps[:i+1], ".")] = true
		}
	}
	return paths
}

func leadsToAttribute(path string) bool { return attributePaths()[path] }

// wants reports whether there is a use for another instance of r, of which
// pending have been read already.
func (s *State) wants(r stateResource, pending int) bool {
	return hasRow(r.kind) || r.kind == gkeMembership || r.kind == remoteState && len(s.Wanted) > 0 ||
		isObject(r) && (r.provider == "" || s.objectsOf(r.provider)+pending < objectsPerProvider)
}

func (s *State) add(r stateResource, i instance) {
	t, isCluster := clusterTypes[r.kind]
	s.fleet.note(r.kind, r.address(i), i.attributes)
	switch {
	case isCluster && (r.mode == "data" || t.reads):
		s.Read = append(s.Read, t.read(i.attributes, r.address(i)))
	case isCluster:
		s.Managed = append(s.Managed, t.read(i.attributes, r.address(i)))
	case isUnlisted(r.kind):
		// State does not show whether it made that cluster or was told of it, so it only counts as read.
		if c, ok := readUnlisted(i.attributes, r.address(i)); ok {
			s.Read = append(s.Read, c)
		}
	case r.kind == remoteState && len(s.Wanted) > 0:
		s.Remotes = append(s.Remotes, storedRemote(r.address(i), i.attributes, s.Wanted))
	case isObject(r):
		if i.provider != "" {
			r.provider = i.provider
			s.hold(r)
		}
		if o, ok := readObject(r.kind, i); ok && s.objectsOf(r.provider) < objectsPerProvider {
			o.Provider, o.Address = r.provider, r.address(i)
			s.Objects = append(s.Objects, o)
		}
	}
}

// hold notes that a provider configuration has a resource.
func (s *State) hold(r stateResource) {
	if s.HasObjects = true; s.Holders == nil {
		s.Holders = map[string][]string{}
	}
	if held, address := s.Holders[r.provider], r.address(instance{}); len(held) < route.MaxAddresses && !slices.Contains(held, address) {
		s.Holders[r.provider] = append(held, address)
	}
}

func isListed(r stateResource) bool {
	return isObject(r) || r.mode != "data" && (r.kind == "aws_eks_node_group" || r.kind == "aws_eks_fargate_profile")
}
