package verdict

import (
	"time"

	"kguard/internal/cluster"
)

// IntentEvidence answers what the rules ask to work out an intent. An answer
// may be slow to get, so the rules ask only for what they need.
type IntentEvidence interface {
	// Named returns the clusters of KGUARD_CLUSTER.
	Named() ([]cluster.Cluster, error)
	// Root returns the root that binds the caller, or nil if none does.
	Root() (*RootFacts, error)
	// Declared returns what that root's configuration says.
	Declared() (Declared, error)
}

// Evidence also answers what the rules ask about one request.
type Evidence interface {
	IntentEvidence
	// Contexts returns the contexts of the user's kubeconfigs.
	Contexts() []Context
	// NotFound reports whether the resolver finds no such host.
	NotFound(host string) bool
	// Namesake returns the cluster that EKS now has under the target's name, if
	// EKS says. It is the target, unless that is stale or in another account.
	Namesake(target cluster.Cluster) (cluster.Cluster, bool)
	// Born returns when the target was created, or the zero time if that is not known.
	Born(target cluster.Cluster) time.Time
	// ManagedElsewhere reports whether another root's state has the target.
	ManagedElsewhere(target cluster.Cluster) bool
	// Prove asks the target for the Kubernetes objects in the root's state.
	Prove(target cluster.Cluster) Proof
	// Gone reports whether a cluster is known to be no more.
	Gone(c cluster.Cluster) bool
	// Fate returns what EKS knows of a target whose name is not found.
	Fate(target cluster.Cluster) cluster.Fate
}

// RootFacts is what is known of a Terraform root.
type RootFacts struct {
	Dir, Workspace string
	// Shell holds the variables with which a command typed now finds this root.
	Shell string

	// Run identifies the calling run or, with no run, the client.
	Run string
	// Running is set when that run is in this root, and Applying when it can create things.
	Running, Applying bool
	Started           time.Time

	Pins       []cluster.Cluster
	Remembered []cluster.Memory
	// NeedsPin is the setting first_use: refuse.
	NeedsPin bool

	// Managed and Read are the clusters of the state's resources and data sources.
	Managed, Read []cluster.Cluster
	// HasObjects is set when the state holds Kubernetes objects, and Provable when
	// a cluster can be asked for some of them.
	HasObjects, Provable bool
	// Unreadable says why the state cannot be read. The four fields above are then
	// what it held when it last could be.
	Unreadable error
	// Unread is set when status has no copy of a state that only a pull can give.
	Unread bool
}

// Declared is what a root's configuration says of clusters.
type Declared struct {
	// Creates are the clusters that it will create, and Reads those of its data
	// sources. One whose EKS name is not certain has none.
	Creates, Reads []cluster.Cluster
	// Providers are the configurations that Kubernetes resources use.
	Providers []Provider
}

// Provider is one configuration of a provider that talks to Kubernetes.
type Provider struct {
	Type, Address string
	// User is a resource that certainly uses it, if one does.
	User string
	// Names is set when it chooses its own cluster, and Ambient when it certainly
	// follows the current context. Neither is set when that is not certain.
	Names, Ambient bool
	// Cluster is the cluster that it names, if that can be worked out.
	Cluster cluster.Cluster
	Proxied bool
}

// Proof is what came of asking a cluster for a state's objects.
type Proof struct {
	Outcome Outcome
	// Detail names an object that is not there, or says why there was no answer.
	Detail string
}

// Outcome is the outcome of a proof.
type Outcome int

// The outcomes.
const (
	NoAnswer Outcome = iota
	Holds
	Lacks
	NotAsked // status gets no token, so it cannot ask
)

// Context is a kubeconfig context.
type Context struct {
	Name    string
	Cluster cluster.Cluster
	Current bool
	// Kubeconfig is the file that it is in, if kubectl does not read that by default.
	Kubeconfig string
}

// UnknownError says that the run, its state or its configuration cannot be made out.
type UnknownError struct {
	Err error
}

func (e *UnknownError) Error() string { return e.Err.Error() }
func (e *UnknownError) Unwrap() error { return e.Err }
