package verdict

import (
	"cmp"
	"time"

	"kguard/internal/cluster"
	"kguard/internal/route"
)

// Facts are all that routes are judged on.
type Facts struct {
	Run Run
	// Limit are the clusters of KGUARD_CLUSTER, and LimitFrom is what has set that.
	Limit     []cluster.Cluster
	LimitFrom string
	// Root is nil when no root binds the caller. RootErr then says why, if one must be there.
	Root    *Root
	RootErr error
	// Bound are the clusters of a pin that binds the directory of a caller with no root.
	Bound []cluster.Cluster
	// Protects is set if any cluster is protected.
	Protects bool
	Contexts []Context
	Answers
}

// Gap says why the root's code or state is not known, if one is not.
func (f *Facts) Gap() error {
	switch {
	case f.Root == nil:
		return f.RootErr
	case f.Root.State == Unread:
		return cmp.Or(f.Root.CodeErr, f.Root.StateErr)
	}
	return f.Root.CodeErr
}

// binds reports whether anything says which cluster the caller is meant to reach.
func (f *Facts) binds() bool { return len(f.Limit)+len(f.Bound) > 0 || f.Root != nil }

// Run is what the caller is about to do. The zero Run is a write that has yet to be typed.
type Run struct {
	// ID identifies the run or, with no run, the client.
	ID string
	// Started is set once a request for a token is being judged, and no longer the code.
	Started bool
	// Person is set for a client outside any run.
	Person bool
	// Reads is set if the caller can change nothing, so that what was found before may stand for what is now.
	Reads bool
	// Harmless is set if protection does not hold it back: it only reads, or only reaches its state.
	Harmless bool
	// Looks is set for a plan whose request is being judged.
	Looks bool
	// Plans is set for a plan at the gate, which only refuses what it can show to be wrong.
	Plans bool
	// Tests is set for terraform test, Destroys for a destroy, and Applies if the run can create things.
	Tests, Destroys, Applies bool
	// Partial is set if the run may leave routes unused.
	Partial bool
	// Preflights is set if a pass takes a preflight.
	Preflights bool
	// Move is the cluster that --move names, if it is given.
	Move cluster.Cluster
	// Typed are the protected clusters whose names a person has typed for this run.
	Typed []cluster.Cluster
	// SwitchedFrom is the context that kguard exec has replaced, for a run that was started past the shims.
	SwitchedFrom string
	// Passed has what the gate has found for each route, by its name.
	Passed map[string]Pass
}

// Pass is what the gate has found for a route.
type Pass struct {
	Target cluster.Cluster `json:"target,omitzero"`
	// Confirmed is set if a person has let the route go on, although its verdict was unknown.
	Confirmed bool `json:"confirmed,omitempty"`
}

// Root is what is known of a Terraform root.
type Root struct {
	Dir, Workspace string
	// Shell holds the variables with which a command typed now finds this root, and Terraform is the command line that runs its program.
	Shell, Terraform string
	// BackendAtInit is set if init chooses which state the root has.
	BackendAtInit bool

	Pins []cluster.Cluster
	// OwnPins is set if those are for this very state, and ExactPin if they are then one cluster.
	OwnPins, ExactPin bool
	// NeedsPin is the setting first_use: refuse.
	NeedsPin   bool
	Remembered []cluster.Memory
	// RequiresPin is where require_pins is set, if it is.
	RequiresPin string
	// StateCluster is where a kubernetes backend was last found to have the state.
	StateCluster cluster.Cluster

	Routes []route.Route
	// Kubectl is where kubectl goes in the run's shell.
	Kubectl cluster.Cluster
	// Switches is set if one of its scripts changes the current context.
	Switches bool
	// Declares are the clusters of its code, and Creates those of them that it has yet to create.
	Declares, Creates []cluster.Cluster
	// Managed are the clusters of its state, Reads those of its data sources, and Stored all that the last apply left in state.
	Managed, Reads, Stored []cluster.Cluster

	State StateAge
	// StateErr says why the state is not fresh, and CodeErr why the code cannot be read.
	StateErr, CodeErr error
}

// PinnedIn begins the Source of a pin. Its file and line follow.
const PinnedIn = "pinned in "

// StateAge says how well the facts know the root's state.
type StateAge int

// The ages.
const (
	Fresh StateAge = iota
	AsLastRead
	Unread
)

// Context is a kubeconfig context.
type Context struct {
	Name    string
	Cluster cluster.Cluster
	Current bool
	// Kubeconfig is the file that it is in, if kubectl does not read that by default.
	Kubeconfig string
}

// Protection is how a cluster is protected.
type Protection struct {
	Protected bool `json:"protected,omitempty"`
	// As is the name under which it is protected, if only EKS could tell that.
	As cluster.Cluster `json:"-"`
	// Unsure is set if it could be a protected cluster under a name that is not known.
	Unsure bool `json:"-"`
	// UnlockedUntil is set while an unlock lasts.
	UnlockedUntil time.Time `json:"unlocked_until,omitzero"`
}
