package terraform

import (
	"bytes"
	"encoding/json"
	"io"
	"slices"
	"time"

	"kguard/internal/route"
)

// State is all that kguard keeps of a state: which clusters it holds, and
// references to a few of its Kubernetes objects.
type State struct {
	Lineage string `json:"lineage,omitempty"`
	Serial  uint64 `json:"serial,omitempty"`
	route.Stored

	// Code is the version of the code by which Hosts was worked out.
	Code string `json:"code,omitempty"`
	// Missing is set if its workspace does not exist.
	Missing bool `json:"missing,omitempty"`
	// Stamp stands for the local file that it was read from, and for the kguard that read it.
	Stamp string `json:"stamp,omitempty"`
	// PulledAt is when its pull began, if it took one. A process is given the same pull for as long as it lives.
	PulledAt time.Time `json:"-"`
	// Listed are the addresses of its Kubernetes objects, node groups and Fargate
	// profiles, without their own keys. They are for check, and are never recorded.
	Listed []string `json:"-"`
	// instances are there only in a state that has just been parsed.
	instances []instance
}

// Equal reports whether two states would be recorded alike.
func (s State) Equal(other State) bool {
	a, _ := json.Marshal(s) // nothing in a State fails to encode
	b, _ := json.Marshal(other)
	return bytes.Equal(a, b)
}

// ParseState reads a state. Its errors follow the state's name in a sentence, and never quote the state.
func ParseState(r io.Reader) (State, error) {
	whole, err := parseSnapshot(r)
	if err != nil {
		return State{}, err
	}
	return whole.state(), nil
}

func (whole snapshot) state() State {
	s := State{Lineage: whole.lineage, Serial: whole.serial, instances: whole.instances}
	var gke fleet
	sampled := samples{}
	for _, i := range whole.instances {
		gke.note(i)
		if isListed(i) && (len(s.Listed) == 0 || s.Listed[len(s.Listed)-1] != i.resource) {
			s.Listed = append(s.Listed, i.resource)
		}
		if isObject(i) {
			s.hold(i)
			sampled.offer(i)
		} else {
			s.addCluster(i)
		}
	}
	gke.join(s.Managed, s.Read)
	s.Objects = sampled.objects()
	return s
}

func (s *State) addCluster(i instance) {
	t, isCluster := clusterTypes[i.kind]
	switch {
	case isCluster && (i.data || t.reads):
		s.Read = append(s.Read, t.read(i.attributes(), i.address()))
	case isCluster:
		s.Managed = append(s.Managed, t.read(i.attributes(), i.address()))
	case isUnlisted(i.kind) && mayGiveAccess(i.values):
		// State does not show whether it made that cluster or was told of it, so it only counts as read.
		if c, ok := readUnlisted(i.attributes(), i.address()); ok {
			s.Read = append(s.Read, c)
		}
	}
}

// hold notes that a provider configuration has a resource.
func (s *State) hold(i instance) {
	if s.Holders == nil {
		s.HasObjects, s.Holders = true, map[string][]string{}
	}
	held := s.Holders[i.provider]
	if len(held) < route.MaxAddresses && !slices.Contains(held, i.resource) {
		s.Holders[i.provider] = append(held, i.resource)
	}
}

func isListed(i instance) bool {
	return isObject(i) || !i.data && (i.kind == "aws_eks_node_group" || i.kind == "aws_eks_fargate_profile")
}
