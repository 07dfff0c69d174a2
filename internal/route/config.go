package route

import (
	"path"
	"strings"

	"kguard/internal/cluster"
)

// Config is what a root's code says of clusters, with one run's variables. It holds no credential.
type Config struct {
	// Version changes with any of its files or variables. It is empty if that is not known.
	Version string `json:",omitempty"`
	// Clusters are its cluster resources and data sources.
	Clusters []Declared
	Remotes  []Remote
	// Providers are the configurations that could be routes.
	Providers []Settings
	// Scripts is who chooses the context of its scripts, if it has any that may reach a cluster.
	Scripts *Choice
	// Sensitive is set if one of its texts is made from a sensitive variable.
	Sensitive bool `json:",omitempty"`
}

// Value is what is certain of an argument.
type Value struct {
	// Set is false if it is absent, null or empty.
	Set bool `json:",omitempty"`
	// Empty is set for "", which unlike null keeps a provider from falling back on a variable.
	Empty bool `json:",omitempty"`
	// Texts is empty if the code alone does not give the value. It then comes From
	// a cluster or a remote state, or else is unknown.
	Texts  []string `json:",omitempty"`
	From   *Source  `json:",omitempty"`
	Inputs []Input  `json:",omitempty"`
}

// Text returns the one value, or "" if that is not certain.
func (v Value) Text() string {
	if len(v.Texts) == 0 {
		return ""
	}
	return v.Texts[0]
}

// Source is the one resource or data source that a value is made from.
type Source struct {
	Address string
	// Attribute is a cluster's, and Output a path among a remote state's outputs.
	Attribute, Output string
	// Altered is set if the value is more than that alone.
	Altered bool
}

// Input is a variable of the root, or its workspace.
type Input struct {
	Name string
	// Value is empty unless it is a short word that could be no secret.
	Value string
	// Unset is set if it has no value here, and Default if nobody gave it one.
	Unset, Default bool
}

// Declared is a cluster that a root manages or reads.
type Declared struct {
	Address        string
	Cloud          cluster.Cloud
	Data, Imported bool
	Name, Region   Value
	// SignIn is nil unless the aws provider has it.
	SignIn *SignIn `json:",omitempty"`
}

// SignIn is what the configuration of an aws provider says of who it is.
type SignIn struct {
	Provider      string
	Profile, Role Value
	// Witnesses are resources and data sources of its own, whose ARNs in a plan show its account.
	Witnesses []string `json:",omitempty"`
	// Unsure is the argument that keeps its account from being known, if one does.
	Unsure string `json:",omitempty"`
}

// Remote is a terraform_remote_state.
type Remote struct {
	Address string `json:"address"`
	// Location stands for where that state is. It is empty if that is not certain.
	Location string `json:"location"`
	// File is that state, if the backend is local.
	File string `json:"file,omitempty"`
	// Outputs has, by their paths, those that lead a route to its cluster. In a Config they have no values.
	Outputs map[string]string `json:"outputs,omitempty"`
}

// Settings are the arguments of one provider configuration.
type Settings struct {
	// Key is how state refers to it, as ProviderKey gives that.
	Key, Address, Name, Type string
	// Major is the provider's version, or 0 for the latest.
	Major int
	// Used is set if a resource may use it, and User is one that certainly does.
	Used bool
	User string

	Host, Context, ContextCluster, ContextUser Value
	Path, Paths, Load, Raw, InCluster          Value
	Token, Certificate, Proxy                  bool
	Exec                                       *Exec
}

// Exec is a provider's own token command.
type Exec struct {
	Credential Credential
	// Cluster and Region are those that it signs for.
	Cluster, Region Value
}

// MaxAddresses is how many addresses of resources are kept for a route, to name them in a remedy.
const MaxAddresses = 50

// Stored is what a state says of clusters.
type Stored struct {
	// Managed are the clusters that the root manages, deposed ones included.
	Managed []cluster.Cluster `json:"managed,omitempty"`
	// Read are the clusters of its data sources.
	Read    []cluster.Cluster `json:"read,omitempty"`
	Remotes []Remote          `json:"remotes,omitempty"`
	// HasObjects is set when it holds any Kubernetes object. Holders has their addresses, by provider configuration.
	HasObjects bool                `json:"has_objects,omitempty"`
	Holders    map[string][]string `json:"holders,omitempty"`
	// Objects are a few for each of them.
	Objects []Object `json:"objects,omitempty"`
}

// ProviderKey reduces the address of a provider configuration in a state, such as
// module.a.provider["host/hashicorp/helm"].blue, to module.a.helm.blue. It also returns the provider's type.
func ProviderKey(address string) (key, kind string) {
	if module, rest, ok := strings.Cut(address, `provider["`); ok {
		source, alias, _ := strings.Cut(rest, `"]`)
		return module + path.Base(source) + alias, path.Base(source)
	}
	module, rest, _ := strings.Cut(address, "provider.") // before Terraform 0.13
	kind, _, _ = strings.Cut(rest, ".")
	return module + rest, kind
}
