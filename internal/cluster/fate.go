package cluster

// Fate is what EKS knows of the cluster at an endpoint.
type Fate string

// The fates.
const (
	FateUnknown Fate = ""
	Lives       Fate = "alive"         // EKS has it at that endpoint
	Recreated   Fate = "re-created"    // its ARN now has another endpoint
	Deleting    Fate = "being deleted" // EKS still describes it, and its endpoint may still answer
	Failed      Fate = "failed"        // EKS has it, but not in working order
	Destroyed   Fate = "destroyed"     // its own account and region have no such cluster
)

// Ending reports whether EKS still has the cluster, but not as one to use.
func (f Fate) Ending() bool { return f == Deleting || f == Failed }
