// Package route owns the ways in which a root reaches Kubernetes. It works out where each provider
// and the root's scripts really go, from what others have read, and does no I/O of its own.
package route

import (
	"fmt"
	"strings"

	"kguard/internal/cluster"
)

// The kinds of route that are no Kubernetes provider.
const (
	Scripts = "scripts" // local-exec and external
	Backend = "backend" // a state that is kept in a cluster
	Account = "aws"     // the provider that finds EKS clusters by their names
	Cluster = "cluster" // a cluster that the root manages, and that its run could delete
	Code    = "code"    // stands for all, in a root whose code or state cannot be read
)

// Route is one way in which a root reaches Kubernetes.
type Route struct {
	// Name is as the code refers to it, such as helm.blue. Kind is the provider's type.
	Name, Address, Kind string
	// Key is how state refers to its provider.
	Key string
	// User is a resource that certainly takes this route, if one does.
	User string

	// Target is where it leads now. It may be no more than a name and a region, or empty.
	Target cluster.Cluster
	// Tentative is set if that is only what a data source is expected to find. Terraform will read it again.
	Tentative bool
	// Frozen is set if Terraform will not, so that the route leads where it did at the last apply.
	Frozen bool
	// Withheld is set if it follows a current context that the caller does not go by.
	Withheld bool
	// Pending is the address of the cluster that it leads to, if the root has yet to create that.
	Pending string
	// Previous is where it led at the last apply, if stored state says.
	Previous cluster.Cluster
	// Sources are the resources and data sources that decide its target.
	Sources []Source

	Through Through
	Choice  Choice
	// Context is the entry that it goes through or takes its credential from, and Kubeconfigs the files that it reads.
	Context     Context
	Kubeconfigs []string
	// KubeconfigFlag is what --kubeconfig must say for those, if kubectl reads others.
	KubeconfigFlag string
	// Inputs are the variables that decide its target.
	Inputs []Input
	// LookedUp is set if the value of a resource or data source says which cluster it is.
	LookedUp bool

	Credential Credential
	// Guarded is set if kguard's plugin will be asked.
	Guarded bool
	// Signs is the EKS name that its token is for, if that is known.
	Signs   string
	Proxied bool

	// HasObjects is set if state holds anything for it. Objects are a few of those, the most telling first.
	HasObjects bool
	Objects    []Object
	// Addresses are those of its resources in state, up to MaxAddresses.
	Addresses []string

	// Renamed is for a Cluster: the other name that its code now gives it.
	Renamed string
	// RunsInPlan is set for scripts of which one is a data source.
	RunsInPlan bool

	// SignIn and Seeks are for an Account: who it is, and the clusters that it finds.
	SignIn SignIn
	Seeks  []Sought
}

// Unseen returns the route that stands for those which a root's code or state may have, where that cannot be read.
func Unseen() Route { return Route{Name: Code, Kind: Code, Through: Unknown, Credential: NotShown} }

// Sought is a cluster that the aws provider finds by its name.
type Sought struct {
	Address string
	// Named is what the code says of it. Stored is what state has, if the root's objects or the cluster itself depend on that.
	Named, Stored cluster.Cluster
	Data          bool
}

// IsProvider reports whether the route is one of a Kubernetes provider.
func (r Route) IsProvider() bool {
	return r.Kind != Scripts && r.Kind != Backend && r.Kind != Account && r.Kind != Cluster && r.Kind != Code
}

// Listed names the resources that state has for the route.
func (r Route) Listed() string {
	if len(r.Addresses) < MaxAddresses {
		return strings.Join(r.Addresses, ", ")
	}
	return strings.Join(r.Addresses, ", ") + " and perhaps more"
}

// FollowsContext reports whether a switch of context would move the route.
func (r Route) FollowsContext() bool {
	return r.Through == CurrentContext || r.Through == Nothing && len(r.Kubeconfigs) > 0
}

// Through is what takes a route to its target.
type Through string

// These are the words that status shows.
const (
	CurrentContext Through = "current context"
	NamedContext   Through = "named context"
	OwnHost        Through = "its own host"
	OwnKubeconfig  Through = "its own kubeconfig"
	ServiceAccount Through = "service account"
	Nothing        Through = "nothing" // so it dials localhost
	SignedIn       Through = "its AWS account"
	Managed        Through = "its resource"
	Unknown        Through = "unknown"
)

// Choice is who chooses a route's target.
type Choice int

// The choices.
const (
	Uncertain     Choice = iota // a setting is not known, and may turn out to be null
	Ambient                     // whoever last switched context
	ByEnvironment               // a variable such as KUBE_CTX, which may be left over
	ByCode                      // the root names it
)

// Credential is what a route shows a cluster.
type Credential string

// The credentials.
const (
	Kguard       Credential = "kguard"
	Command      Credential = "command"
	Token        Credential = "token"
	Certificate  Credential = "certificate"
	NoCredential Credential = "none"
	NotShown     Credential = "unknown"
)

// Context is what a route needs to know of a kubeconfig context.
type Context struct {
	Name, ClusterEntry, UserEntry string
	Cluster                       cluster.Cluster
	Credential                    Credential
	Guarded, Proxied              bool
	Signs                         string
	// Pruned is the context that it stands in for, if it is the placeholder.
	Pruned string
}

// Kubeconfig is a list of files, merged.
type Kubeconfig struct {
	Current  string
	Contexts []Context
}

// Object is a reference to something that a state has in a cluster.
type Object struct {
	Provider string `json:"provider"`
	Address  string `json:"address"`

	// Path and UID identify an object of the Kubernetes API.
	Path string `json:"path,omitempty"`
	UID  string `json:"uid,omitempty"`

	// These identify a Helm release, whose state has no UID.
	Namespace     string `json:"namespace,omitempty"`
	Release       string `json:"release,omitempty"`
	FirstDeployed int64  `json:"first_deployed,omitempty"`
	// Fleeting is set for what comes and goes, such as a job. That it is gone tells nothing.
	Fleeting bool `json:"fleeting,omitempty"`
}

// HasIdentity reports whether the object can be told from another of its name.
func (o Object) HasIdentity() bool { return o.UID != "" || o.FirstDeployed != 0 }

// CanBeAsked reports whether kguard itself can ask a cluster for the object.
func (o Object) CanBeAsked() bool { return o.HasIdentity() && o.Path+o.Release != "" }

// ID tells the object from any other or, if it has no identity, from the others in its state.
func (o Object) ID() string {
	switch {
	case o.UID != "":
		return o.UID
	case o.FirstDeployed != 0:
		return fmt.Sprintf("%s/%s@%d", o.Namespace, o.Release, o.FirstDeployed)
	}
	return o.Address
}

// Constant reports whether the code alone, with no variable, names the target.
func (r Route) Constant() bool { return r.Choice == ByCode && len(r.Inputs) == 0 && !r.LookedUp }

// Unset returns a variable that decides the target and has no value here, or "".
func (r Route) Unset() string {
	for _, input := range r.Inputs {
		if input.Unset {
			return input.Name
		}
	}
	return ""
}

// HasNoTarget reports whether the route has Helm releases and no cluster to find them on.
// That provider then asks no plugin, and takes them for gone.
func (r Route) HasNoTarget() bool {
	return r.Kind == "helm" && r.Through == Nothing && r.Choice == Ambient
}
