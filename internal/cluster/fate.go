package cluster

// Fate is what EKS knows of the cluster at an endpoint.
type Fate string

// The fates.
const (
	FateUnknown Fate = ""
	Lives       Fate = "alive"      // EKS has it at that endpoint
	Recreated   Fate = "re-created" // its ARN now has another endpoint
	Destroyed   Fate = "destroyed"  // its own account and region have no such cluster
)
