package verdict

import "kguard/internal/cluster"

// Evidence answers what the rules ask. An answer may be slow to get, so the
// rules ask only for what they need.
type Evidence interface {
	// NotFound reports whether the resolver finds no such host.
	NotFound(host string) bool
	// Named returns the clusters of KGUARD_CLUSTER.
	Named() ([]cluster.Cluster, error)
	// Root returns the root that binds the caller, or nil if none does.
	Root() (*Root, error)
	// Contexts returns the contexts of the user's kubeconfigs.
	Contexts() []Context
}

// Root is what is known of a Terraform root.
type Root struct {
	Dir, Workspace string
	// Running is set when the caller is bound to a run in this root.
	Running bool
	// Managed are the clusters in its state.
	Managed []cluster.Cluster
}

// Context is a kubeconfig context.
type Context struct {
	Name    string
	Cluster cluster.Cluster
	Current bool
	// Kubeconfig is the file that it is in, if kubectl does not read that by default.
	Kubeconfig string
}

// UnknownError says that the run or its state cannot be made out.
type UnknownError struct {
	Err error
}

func (e *UnknownError) Error() string { return e.Err.Error() }
func (e *UnknownError) Unwrap() error { return e.Err }
