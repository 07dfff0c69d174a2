// Package route owns the ways in which a root reaches Kubernetes. It works out where each provider
// and the root's scripts really go, from what others have read, and does no I/O of its own.
package route

import (
	"cmp"
	"fmt"

	"kguard/internal/cluster"
)

// Scripts is the name and the kind of the route of local-exec and external.
const Scripts = "scripts"

// Route is one way in which a root reaches Kubernetes: a provider configuration, or its scripts.
type Route struct {
	// Name is as the code refers to it, such as helm.blue. Kind is the provider's type.
	Name, Address, Kind string
	// User is a resource that certainly takes this route, if one does.
	User string

	// Target is where it leads now. It may be no more than a name and a region, or empty.
	Target cluster.Cluster
	// Pending is the address of the cluster that it leads to, if the root has yet to create that.
	Pending string
	// Led is where it led at the last apply, if stored state says.
	Led cluster.Cluster

	Through Through
	Choice  Choice
	// Context is the entry that it goes through or takes its credential from, and Kubeconfigs the files that it reads.
	Context     Context
	Kubeconfigs []string
	// Inputs are the variables that decide its target.
	Inputs []Input

	Credential Credential
	// Guarded is set if kguard's plugin will be asked.
	Guarded bool
	// Signs is the EKS name that its token is for, if that is known.
	Signs   string
	Proxied bool

	// HasObjects is set if state holds anything for it. Objects are a few of those that a cluster can be asked for.
	HasObjects bool
	Objects    []Object
	// Addresses are those of its resources in state, up to MaxAddresses.
	Addresses []string
}

// Home is where the route belongs: where state has its objects, or else where it leads.
func (r Route) Home() cluster.Cluster {
	if r.HasObjects && r.Led.Known() {
		return r.Led
	}
	return r.Target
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
	Unseen       Credential = "unknown"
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

// Object is a reference to something in a state that only one cluster can have.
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
}

// ID tells the object from any other, also from a later one of its name.
func (o Object) ID() string {
	return cmp.Or(o.UID, fmt.Sprintf("%s/%s@%d", o.Namespace, o.Release, o.FirstDeployed))
}

// Constant reports whether the code alone, with no variable, names the target.
func (r Route) Constant() bool { return r.Choice == ByCode && len(r.Inputs) == 0 }

// Unset returns a variable that decides the target and has no value here, or "".
func (r Route) Unset() string {
	for _, input := range r.Inputs {
		if input.Unset {
			return input.Name
		}
	}
	return ""
}

// Adrift reports whether the route has Helm releases and no cluster to find them on.
// That provider then asks no plugin, and takes them for gone.
func (r Route) Adrift() bool { return r.Kind == "helm" && r.Through == Nothing && r.Choice == Ambient }
