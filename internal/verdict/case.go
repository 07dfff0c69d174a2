package verdict

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"kguard/internal/cluster"
	"kguard/internal/route"
)

// Case is all that routes are judged on.
type Case struct {
	// Named are the clusters of KGUARD_CLUSTER, and NamedBy is that variable or the settings file.
	Named   []cluster.Cluster
	NamedBy string
	// Root is nil when no root binds the caller. Unknown then says why, if one must be there.
	Root    *RootFacts
	Unknown error
	// Bound are the clusters of a pin that binds the directory of a caller with no root.
	Bound []cluster.Cluster
	// Protection is nil if no cluster is protected. Harmless then is too; it reports whether the caller only reads.
	Protection func(cluster.Cluster) Protection
	Harmless   func() bool
	// Contexts returns the contexts of the user's kubeconfigs.
	Contexts func() []Context
	Network  Network
	Clusters Clusters
	// EntryTool says what gives a kubeconfig entry for a cluster.
	EntryTool func(cluster.Cluster) string
	// Log is told each step, if it is set.
	Log func(step string)
}

func (c Case) log(format string, args ...any) {
	if c.Log != nil {
		c.Log(fmt.Sprintf(format, args...))
	}
}

// RootFacts is what is known of a Terraform root. What is slow to find out is a function.
type RootFacts struct {
	Dir, Workspace string
	// Shell holds the variables with which a command typed now finds this root.
	Shell string
	// Terraform returns a command line that runs the root's own program there, and
	// Shown what --kubeconfig must say for a file that a route reads, if anything.
	Terraform func(args ...string) string
	Shown     func(kubeconfig string) string
	// Run identifies the calling run or, with no run, the client.
	Run string
	// Running is set when that run is in this root, and Applying when it can create things.
	Running, Applying bool
	// ForRun is false for a person's client that KGUARD_TF_DIR binds to the root.
	ForRun  bool
	Started time.Time

	Pins []cluster.Cluster
	// OwnPins is set if those are for this very state, and ExactPin if they are then one cluster.
	OwnPins, ExactPin bool
	// BackendAtInit reports whether init chooses which state the root has.
	BackendAtInit func() bool
	// NeedsPin is the setting first_use: refuse.
	NeedsPin   bool
	Remembered []cluster.Memory

	// Managed are the clusters of its state, Creates those that its code declares, and Reads those of its data sources.
	Managed, Creates, Reads []cluster.Cluster
	// Stored are all the clusters that the last apply left in state.
	Stored []cluster.Cluster
	Routes func() []route.Route
	// ManagedElsewhere reports whether another state manages a cluster.
	ManagedElsewhere func(cluster.Cluster) bool

	// Unreadable says why the state cannot be read. The facts are then from when it last could be.
	Unreadable error
	// Unread says why there is no copy of a state that only a run or a pull can give.
	Unread error
	// Unsure says why the code, or a remote state that it reads, cannot be read.
	Unsure error

	index *cluster.Index
}

// Gap says why the facts may be incomplete, if they may.
func (f *RootFacts) Gap() error { return cmp.Or(f.Unreadable, f.Unsure) }

// find returns the cluster that the root manages or reads, if c is one.
func (f *RootFacts) find(c cluster.Cluster) (cluster.Cluster, bool) {
	if f.index == nil {
		f.index = cluster.NewIndex(slices.Concat(f.Managed, f.Reads))
	}
	return f.index.Find(c)
}

// binds reports whether anything says which cluster the caller is meant to reach.
func (c Case) binds() bool { return len(c.Named)+len(c.Bound) > 0 || c.Root != nil }

// Context is a kubeconfig context.
type Context struct {
	Name    string
	Cluster cluster.Cluster
	Current bool
	// Kubeconfig is the file that it is in, if kubectl does not read that by default.
	Kubeconfig string
}

// Network answers what needs no cluster's credential.
type Network interface {
	// NotFound reports whether the resolver finds no such host.
	NotFound(host string) bool
	// Serves reports whether the target's certificate is valid for another host too.
	Serves(target cluster.Cluster, host string) bool
	// Namesake returns the cluster that EKS now has under the target's name and when that was
	// created, if EKS says. It is the target, unless that is stale or in another account.
	Namesake(target cluster.Cluster) (cluster.Cluster, time.Time)
	// Gone reports whether a cluster is known to be no more.
	Gone(c cluster.Cluster) bool
	// Fate returns what EKS knows of a cluster. It only words a refusal.
	Fate(c cluster.Cluster) cluster.Fate
}

// Offline is the Network that knows nothing.
type Offline struct{}

func (Offline) NotFound(string) bool                { return false }
func (Offline) Serves(cluster.Cluster, string) bool { return false }
func (Offline) Gone(cluster.Cluster) bool           { return false }
func (Offline) Fate(cluster.Cluster) cluster.Fate   { return cluster.FateUnknown }
func (Offline) Namesake(cluster.Cluster) (c cluster.Cluster, born time.Time) {
	return c, born
}

// Clusters answers what takes a credential. It only reads.
type Clusters interface {
	// Prove asks the target for objects, with the credential of the request.
	Prove(target cluster.Cluster, objects []route.Object) Proof
	// Born returns when the target was created, or the zero time.
	Born(target cluster.Cluster) time.Time
	// Search looks for objects in a few clusters, the likely ones first, and not in
	// the one that is known to be lacking. It returns the one that has some, and their IDs.
	Search(objects []route.Object, likely []cluster.Cluster, lacking cluster.Cluster) (found cluster.Cluster, held []string)
}

// NoCredential is the Clusters that can ask none.
type NoCredential struct{}

func (NoCredential) Prove(cluster.Cluster, []route.Object) Proof { return Proof{} }
func (NoCredential) Born(cluster.Cluster) time.Time              { return time.Time{} }
func (NoCredential) Search([]route.Object, []cluster.Cluster, cluster.Cluster) (c cluster.Cluster, held []string) {
	return c, nil
}

// Proof is what came of asking a cluster for a route's objects.
type Proof struct {
	Outcome Outcome
	// Held are the IDs of those that it has. Detail names one that it lacks, or says why there was no answer.
	Held   []string
	Detail string
}

// Outcome is the outcome of a proof.
type Outcome int

// The outcomes.
const (
	NotAsked Outcome = iota
	NoAnswer
	Holds
	Lacks
)
