package prune

import (
	"testing"

	"kguard/internal/cluster"
	"kguard/internal/eks"
	"kguard/internal/probe"
)

// allSigns yields every mix of signs that calls for no refresh.
func allSigns(yield func(Signs) bool) {
	for _, fate := range []cluster.Fate{cluster.FateUnknown, cluster.Lives, cluster.Recreated, cluster.Destroyed} {
		for _, answer := range []probe.Endpoint{probe.Alive, probe.NoSuchHost, probe.Offline, probe.Refused, probe.Untrusted, probe.Silent, probe.ViaProxy} {
			for bits := range 16 {
				s := Signs{EKS: eks.Fate{Kind: fate}, Answer: answer, Endpoint: bits&1 != 0, Private: bits&2 != 0}
				if bits&4 != 0 {
					s.State = "root"
				}
				if bits&8 != 0 {
					s.Busy = "root"
				}
				if !yield(s) {
					return
				}
			}
		}
	}
}

func TestRemovalTakesEvidenceAndNoSignOfLife(t *testing.T) {
	for s := range allSigns {
		alive := s.Answer == probe.Alive || s.EKS.Kind == cluster.Lives
		gone := s.EKS.Kind == cluster.Destroyed || s.EKS.Kind == cluster.FateUnknown && s.State != "" && s.Endpoint && !s.Private
		if removes := s.Action() == Remove; removes != (gone && !alive && s.Busy == "") {
			t.Errorf("%+v: %s", s, s.Action())
		}
		if alive && s.named() != Keep {
			t.Errorf("%+v, named: %s", s, s.named())
		}
		if s.Action() == Suspect && s.named() != Remove {
			t.Errorf("%+v, a named suspect: %s", s, s.named())
		}
	}
}
