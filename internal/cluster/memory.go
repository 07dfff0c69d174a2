package cluster

// Memory is a cluster that has passed for a root.
type Memory struct {
	Cluster Cluster `json:"cluster"`
	Basis   Basis   `json:"basis"`
	// Run is the run in which it first passed.
	Run string `json:"run"`
	// Holds are the objects of the state that it was found to have.
	Holds []string `json:"holds,omitempty"`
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
