// Package prune owns the signs that a cluster is gone. It removes or refreshes
// kubeconfig entries on those signs alone, and keeps what it removes in the trash.
package prune

import (
	"strings"

	"kguard/internal/cluster"
	"kguard/internal/eks"
	"kguard/internal/probe"
)

// Action is what the signs call for.
type Action string

// The actions.
const (
	Keep    Action = "keep"
	Suspect Action = "suspect"
	Refresh Action = "refresh"
	Remove  Action = "remove"
)

// Signs is what is known of whether a cluster exists.
type Signs struct {
	EKS eks.Fate
	// State is a root that managed the cluster and no longer does.
	State string
	// Endpoint is set when the endpoint's answer is one that a live cluster would not give.
	Endpoint bool

	Answer probe.Endpoint
	// Private is set when a VPN can explain a name that is not found.
	Private bool
	// Busy is a root of the cluster in which a run is at work. It may be replacing it.
	Busy string
	// Successor is the endpoint and CA that the entry should have in place of its own.
	Successor cluster.Cluster
}

func (s Signs) lives() bool { return s.Answer == probe.Alive || s.EKS.Kind == cluster.Lives }

// Action is the rule of pruning.
func (s Signs) Action() Action {
	switch {
	case s.Successor.Server != "":
		return Refresh
	case s.lives(), s.Busy != "":
		return Keep
	case s.EKS.Kind == cluster.Destroyed:
		return Remove
	case s.EKS.Kind.Ending():
		return Suspect // it is removed once EKS has it no more
	case s.EKS.Kind == cluster.Recreated:
		return Suspect // it is reached through a tunnel, which only its owner can move
	case s.State != "" && s.Endpoint && !s.Private:
		return Remove
	case s.State != "" || s.Endpoint:
		return Suspect
	}
	return Keep
}

// named is the action for a cluster that the user asked to have removed. Their
// word stands in for the signs that are lacking, but not against a sign of life.
func (s Signs) named() Action {
	dead := !s.lives() && s.Busy == "" && (s.Answer == probe.NoSuchHost || s.Answer == probe.Refused)
	if action := s.Action(); action == Refresh || action == Keep && !dead {
		return action
	}
	return Remove
}

func (s Signs) String() string {
	var parts []string
	switch {
	case s.EKS.Kind != cluster.FateUnknown:
		parts = append(parts, "EKS: "+string(s.EKS.Kind))
	case s.EKS.Why != "":
		parts = append(parts, "EKS: no sign ("+s.EKS.Why+")")
	}
	if s.State != "" {
		parts = append(parts, "state: gone from "+s.State)
	}
	parts = append(parts, "endpoint: "+s.endpointText())
	if s.Successor.Server != "" && s.EKS.Kind != cluster.Recreated {
		parts = append(parts, s.Successor.Source)
	}
	if s.Busy != "" {
		parts = append(parts, "a run is at work in "+s.Busy)
	}
	return strings.Join(parts, "; ")
}

func (s Signs) endpointText() string {
	switch s.Answer {
	case probe.Alive:
		return "alive"
	case probe.NoSuchHost:
		if !s.Endpoint {
			return "no such host, but DNS may be at fault"
		} else if s.Private {
			return "no such host, but it is private"
		}
		return "no such host"
	case probe.Offline:
		return "DNS does not work"
	case probe.Refused:
		return "connection refused"
	case probe.Untrusted:
		return "answers under another CA"
	case probe.ViaProxy:
		return "behind a proxy"
	default:
		return "no answer"
	}
}
