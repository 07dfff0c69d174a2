package cluster

import "slices"

// Memory is a cluster that has passed for a root.
type Memory struct {
	Cluster Cluster `json:"cluster"`
	Basis   Basis   `json:"basis"`
	// Run is the run in which it first passed.
	Run string `json:"run"`
	// Holds are the objects of the state that it was found to have.
	Holds []string `json:"holds,omitempty"`
	// FromSerial is set for what was learned before a run began. It counts once the state has that serial, since the run may never write.
	FromSerial uint64 `json:"from_serial,omitempty"`
}

// Basis is the evidence on which a cluster was remembered.
type Basis string

// The bases, strongest first.
const (
	Proved   Basis = "proved"     // it holds objects of the state
	Declares Basis = "declared"   // a data source or a provider block names it
	Succeeds Basis = "re-created" // it has the ARN of such a cluster
	FirstUse Basis = "first-use"  // it came first, and is unverified
)

// InForce returns the memories that count for a state of this serial. Objects that were moved are no longer where they were found before.
func InForce(all []Memory, serial uint64) (kept []Memory) {
	for _, m := range all {
		if m.FromSerial > serial {
			continue
		}
		for i := range kept {
			moved := func(id string) bool { return m.FromSerial > 0 && slices.Contains(m.Holds, id) }
			kept[i].Holds = slices.DeleteFunc(slices.Clone(kept[i].Holds), moved)
		}
		kept = append(kept, m)
	}
	return kept
}
